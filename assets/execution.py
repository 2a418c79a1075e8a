"""Ideas put to a coding agent."""

RECIPES = ()
