"""Comparisons between generators, and where ideas lie against their literature."""

RECIPES = ()
