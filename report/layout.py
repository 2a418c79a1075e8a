"""What a section of the report is made of."""

from dataclasses import dataclass, field

from .figures import Figure


@dataclass(frozen=True)
class Finding:
    heading: str
    text: str
    published: str | None = None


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


@dataclass(frozen=True)
class Section:
    anchor: str
    heading: str
    blocks: list[Block]
