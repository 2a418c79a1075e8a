"""What the stores have in common: their files, their format version, and their migration."""
