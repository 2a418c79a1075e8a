"""Whether a reference is a work of an index."""
