"""The report's sections on the audit's graphs, and on where popularity enters."""

from .layout import Finding, Section
from .study_view import StudyView


def sections(view: StudyView) -> list[Section]:
    return []


def findings(view: StudyView) -> list[Finding]:
    return []
