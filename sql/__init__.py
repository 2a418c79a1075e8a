"""SQL models: one SELECT per file, described in its header."""
