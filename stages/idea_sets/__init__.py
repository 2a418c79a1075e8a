"""Idea sets: instances, cards, their evaluation and their execution."""
