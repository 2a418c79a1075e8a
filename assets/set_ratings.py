"""People's ratings of idea sets."""

RECIPES = ()
