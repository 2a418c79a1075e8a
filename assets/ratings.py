"""People's ratings."""

RECIPES = ()
