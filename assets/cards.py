"""Idea cards, and their judging."""

RECIPES = ()
