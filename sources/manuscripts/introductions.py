"""JSON Lines of papers whose introductions already cite by number."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ...studies.errors import IdeatraceError
from ..fields.authors import read_authors
from ..files.formats import opened
from ..files.json_lines import numbered_lines
from ..files.sheet import Sheet
from ..papers.entries import loose_date
from .focal import CitedWork, FocalPaper
from .latex.citing import without_citations
from .numbered_citations import expanded
from .written_references import parse_reference


def _day(written: Any) -> str | None:
    if not written or written != written:
        return None
    day = loose_date(str(written)) or ""
    if not re.fullmatch(r"\d{4}(-\d\d-\d\d)?", day):
        raise ValueError(f'"{written}" is no day that can be read in one way only; write it as 2026-07-23')
    return f"{day}-01-01" if day.isdigit() else day


def _year(written: Any) -> int | None:
    """None for such as "in press"."""
    found = re.search(r"(?<!\d)\d{4}(?!\d)", str(written))
    return int(found[0]) if found else None


_Text = Annotated[str | None, BeforeValidator(lambda value: value if value == value and value != "" else None)]
_Day = Annotated[date | None, BeforeValidator(_day)]


class _Described(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    title: _Text = None
    authors: list[str] | _Text = None
    venue: _Text = None
    doi: _Text = None
    arxiv_id: _Text = None


class _Reference(_Described):
    year: Annotated[int | None, BeforeValidator(_year)] = None
    number: int | None = Field(default=None, ge=1, le=9999)
    raw: _Text = None
    cited_in_introduction: bool | None = None


class _Paper(_Described):
    published: _Day = Field(default=None, validation_alias=AliasChoices("published", "date", "year"))
    id: int | _Text = Field(default=None, union_mode="smart")
    abstract: _Text = None
    introduction: str = Field(min_length=1)
    references: list[Annotated[_Reference, BeforeValidator(lambda v: {"raw": v} if isinstance(v, str) else v)]]


def read_introductions(path: Path, name: str) -> Iterator[FocalPaper]:
    """A line that cannot be read is a paper that says why."""
    with opened(path) as text:
        for line, content in numbered_lines(name, text, "give each paper a line"):
            place = f"{name}, line {line}"
            try:
                if content := unicodedata.normalize("NFC", content.strip().lstrip("\ufeff")):
                    yield _paper(_Paper.model_validate_json(content), path, place)
            except ValidationError as error:
                fault = error.errors()[0]
                cause = ": ".join(filter(None, (".".join(map(str, fault["loc"])), fault["msg"])))
                advice = "write one JSON object on each line, with `title`, `introduction` and `references`"
                cause = cause.replace("Value error, ", "") if fault["type"] == "value_error" else f"{cause}; {advice}"
                yield FocalPaper(place, place, "unreadable", f"{place}: {cause}")
            except IdeatraceError as error:
                yield FocalPaper(place, place, "unreadable", str(error))


def _paper(given: _Paper, path: Path, place: str) -> FocalPaper:
    numbered = {reference.number or at: reference for at, reference in enumerate(given.references, 1)}
    if len(numbered) < len(given.references):
        raise IdeatraceError(f"{place}: two references have the same number; give each its own")
    flagged = {number for number, reference in numbered.items() if reference.cited_in_introduction}
    text, groups = expanded(without_citations(given.introduction), max(numbered, default=0), flagged)
    works = {number: _work(reference, path) for number, reference in numbered.items()}
    cited = {number for group in groups for number in group}
    notes = [
        f"{what}: {', '.join(map(str, sorted(numbers)))}."
        for what, numbers in (
            ("Cited, but not among the references", cited - works.keys()),
            ("Marked as cited in the introduction, but not found in it", flagged - cited),
        )
        if numbers
    ]
    own = str(given.id) if given.id is not None else None
    return FocalPaper(
        own or place,
        place,
        detail=" ".join(notes) or None,
        title=given.title and " ".join(given.title.split()),
        authors=_names(given.authors, path),
        abstract=given.abstract and without_citations(given.abstract),
        section="Introduction",
        introduction=text,
        published=given.published,
        venue=given.venue,
        arxiv_id=given.arxiv_id or own,
        doi=given.doi or own,
        works=tuple(sorted((dict.fromkeys(cited, CitedWork()) | works).items())),
        groups=tuple(groups),
    )


def _work(given: _Reference, path: Path) -> CitedWork:
    parsed = parse_reference(given.raw or "", title=given.title)
    return replace(
        parsed,
        title=re.sub(r"\s*\.$", "", " ".join(given.title.split())) if given.title else parsed.title,
        authors=_names(given.authors, path) or parsed.authors,
        year=given.year or parsed.year,
        venue=given.venue or parsed.venue,
        doi=given.doi or parsed.doi,
        mentions=f"arxiv:{given.arxiv_id}" if given.arxiv_id else parsed.mentions,
        raw=parsed.raw or None,
    )


def _names(written: list[str] | str | None, path: Path) -> tuple[str, ...]:
    if not written:
        return ()
    return tuple(read_authors(Sheet(path, pl.DataFrame({"line": [1], "authors": [written]}), "line"))[0])
