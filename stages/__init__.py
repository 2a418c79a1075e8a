"""Each stage's workflow, as plain functions."""
