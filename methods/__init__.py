"""Pure computation, with no input or output."""
