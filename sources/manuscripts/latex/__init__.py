"""A paper out of its LaTeX source, with no TeX installation."""
