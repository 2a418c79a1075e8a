"""How two lists of generators compare."""
