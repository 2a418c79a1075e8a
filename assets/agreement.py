"""Agreement among judges and people, and the judges' calibration."""

RECIPES = ()
