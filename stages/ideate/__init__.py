"""What `ideatrace ideate` does beside the run of its study."""
