"""What a subject gives to the report."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import polars as pl

from .figures import Figure
from .numbers import MISSING
from .study_view import StudyView, distinct


@dataclass(frozen=True)
class Finding:
    heading: str
    text: str
    published: str | None = None
    outdated: bool = False


@dataclass(frozen=True)
class Grid:
    """A table of text. The first `labels` columns are words, and the rest numbers."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    labels: int = 1


@dataclass(frozen=True)
class Block:
    figures: list[Figure] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    heading: str | None = None
    warning: str | None = None
    text: str | None = None
    outdated: bool = False


@dataclass(frozen=True)
class Section:
    anchor: str
    heading: str
    blocks: list[Block]


# Each is keyed by its place among those of all subjects, the lowest first.
Sections = Mapping[int, tuple[str, str, Callable[[StudyView], Iterable[Block]]]]
Findings = Mapping[int, Callable[[StudyView], Iterable[Finding]]]
Sentences = Mapping[int, Callable[[StudyView], Iterable[str]]]


@dataclass(frozen=True)
class Subject:
    """A section is its anchor, its heading and its blocks. `methods` are sentences of the methods paragraph."""

    sections: Sections
    findings: Findings = field(default_factory=dict)
    caveats: Sentences = field(default_factory=dict)
    methods: Sentences = field(default_factory=dict)


def with_reasons(caption: str, rows: pl.DataFrame, lacking: str = "interval") -> str:
    """A grid's caption, followed by the reasons for the dashes in it."""
    reasons = "; ".join(distinct(rows, "reason"))
    return f"{caption.rstrip('.')}. No {lacking} ({MISSING}): {reasons}." if reasons else caption
