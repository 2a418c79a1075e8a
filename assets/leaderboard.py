"""The statistics of idea sets."""

RECIPES = ()
