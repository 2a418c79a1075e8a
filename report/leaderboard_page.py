"""The report's leaderboard of idea sets."""

from .layout import Finding, Section
from .study_view import StudyView


def sections(view: StudyView) -> list[Section]:
    return []


def findings(view: StudyView) -> list[Finding]:
    return []
