"""What training left behind."""

RECIPES = ()
