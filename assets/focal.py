"""The audit's papers and their true references."""

RECIPES = ()
