"""The report's sections on topics, components, distances and matched comparisons."""

from .comparison_page import comparison_blocks, comparison_findings
from .distance_page import distance_blocks, distance_findings
from .heat_maps import component_figures, topic_figures
from .layout import Block, Finding, Section
from .study_view import StudyView


def sections(view: StudyView) -> list[Section]:
    return [
        Section("topics", "Topics and components", [Block([*topic_figures(view), *component_figures(view)])]),
        Section("distances", "Ideas and their literature", list(distance_blocks(view))),
        Section("comparisons", "Matched comparisons", list(comparison_blocks(view))),
    ]


def findings(view: StudyView) -> list[Finding]:
    return [*distance_findings(view), *comparison_findings(view)]
