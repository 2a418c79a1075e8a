"""What the generators wrote."""

from ..elements.layout import Subject
from .generation import extent, generation_methods, mixed_formats, outcomes_grid, unusable_ideas
from .shortlist import Entry, listed_entries

SUBJECT = Subject(
    sections={},
    findings={10: extent},
    caveats={40: mixed_formats, 70: unusable_ideas},
    methods={30: generation_methods},
)

__all__ = ["SUBJECT", "Entry", "listed_entries", "outcomes_grid"]
