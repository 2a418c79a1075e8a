"""The library that all studies share, and the snapshot of it that each study keeps."""
