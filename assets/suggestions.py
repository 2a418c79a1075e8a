"""The audit's suggested references, and whether they exist."""

RECIPES = ()
