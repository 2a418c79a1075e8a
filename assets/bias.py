"""The audit's statistics that SQL cannot express."""

RECIPES = ()
