"""The `rating` section of the study file."""

from .section import Count, Section


class Rating(Section):
    ideas: Count = 20
