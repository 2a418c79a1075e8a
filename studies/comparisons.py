"""The `comparisons` section of the study file."""

from .section import Section, Text


class Comparison(Section):
    name: Text
