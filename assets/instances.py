"""Instances, and the check for leakage."""

RECIPES = ()
