"""What the generators wrote, how they compare, and which findings hold under every embedder or judge."""

from ..elements.layout import Subject
from .comparisons import comparison_blocks, comparison_findings, comparison_methods
from .generation import extent, generation_methods, mixed_formats, outcomes_grid, unusable_ideas
from .robustness import robustness_blocks, robustness_findings
from .shortlist import listed_entries

SUBJECT = Subject(
    sections={
        40: ("robustness", "Robustness", robustness_blocks),
        70: ("comparisons", "Matched comparisons", comparison_blocks),
    },
    findings={10: extent, 50: robustness_findings, 80: comparison_findings},
    caveats={40: mixed_formats, 70: unusable_ideas},
    methods={30: generation_methods, 100: comparison_methods},
)

__all__ = ["SUBJECT", "listed_entries", "outcomes_grid"]
