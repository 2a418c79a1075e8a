"""JSON Lines of instances made elsewhere, such as a published benchmark's."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

import polars as pl
from pydantic import BeforeValidator, Field, model_validator

from ...studies.errors import IdeatraceError
from ...studies.section import one_of
from ...studies.sections.idea_sets import MOST_SOURCES, SPLITS
from ..fields.dates import read_dates
from ..fields.identifiers import canonical, read_ids
from ..files.sheet import Sheet
from .ideas import LenientObject, Name, or_text, read_records, under_any

MOST_INSTANCES = 200_000
LONGEST_TEXT = 100_000
_SPLIT_NAMES = {"training": "train", "dev": "validation", "val": "validation", "valid": "validation"}


def _on_one_line(value: Any) -> Any:
    return " ".join(value.split()) or None if isinstance(value, str) else value


def _split(value: Any) -> Any:
    name = str(value).strip().lower()
    return _SPLIT_NAMES.get(name, name)


def _date() -> Any:
    return under_any("published", "date", "year")


_Text = Annotated[Annotated[str, Field(max_length=LONGEST_TEXT)] | None, BeforeValidator(_on_one_line)]


class SourceRecord(LenientObject):
    id: Name = under_any("id", "paper_id", "arxiv_id")
    title: _Text = None
    abstract: _Text = under_any("abstract", "text", "summary")
    published: Name = _date()

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.id or self.title or self.abstract):
            raise ValueError("needs a `title`, an `abstract`, or the `id` of a paper in the corpus")
        return self


class GoldRecord(LenientObject):
    gap: _Text = under_any("gap", "problem_gap")
    claim: _Text = under_any("claim", "core_claim")
    method: _Text = None

    @model_validator(mode="after")
    def _has_a_claim(self) -> Self:
        if self.claim is None:
            raise ValueError("give one text, or an object with `gap`, `claim` and `method`; or leave it out")
        return self


class InstanceRecord(LenientObject):
    id: Name = under_any("id", "instance_id")
    target_id: Name = under_any("target_id", "paper_id", "arxiv_id")
    title: _Text = under_any("title", "target_title")
    published: Name = _date()
    split: Annotated[str, one_of(*SPLITS), BeforeValidator(_split)] = "test"
    domain: Name = under_any("domain", "category")
    sources: tuple[Annotated[SourceRecord, or_text("abstract")], ...] = Field(max_length=MOST_SOURCES)
    gold: Annotated[GoldRecord | None, or_text("claim"), BeforeValidator(_on_one_line)] = under_any("gold", "insight")

    @model_validator(mode="before")
    @classmethod
    def _gold_is_in_its_place(cls, value: Any) -> Any:
        if isinstance(value, dict) and "claim" in value and not value.get("gold"):
            raise ValueError("claim: put it, with `gap` and `method`, inside an object named `gold`")
        return value

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.sources:
            raise ValueError("sources: needs at least one")
        return self


@dataclass(frozen=True)
class InstanceFile:
    """The records by line. `dates` and `ids` give the meaning of each date and paper id as it is written."""

    records: dict[int, InstanceRecord]
    dates: dict[str | None, date | None]
    ids: dict[str | None, str | None]


def read_instances(path: Path) -> InstanceFile:
    records = dict(read_records(path, InstanceRecord, "instance", MOST_INSTANCES, "each with its `sources`"))
    papers = [(line, one.target_id or one.id, one.published) for line, one in records.items()]
    papers += [(line, source.id, source.published) for line, one in records.items() for source in one.sources]
    rows = pl.DataFrame(papers, {"line": pl.Int64, "id": pl.String, "published": pl.String}, orient="row")
    sheet = Sheet(path, rows.sort("line", maintain_order=True))
    try:
        dates = read_dates(sheet, "published")
    except IdeatraceError as error:
        raise IdeatraceError(str(error).replace(': "', ': published: "', 1)) from None
    ids = read_ids(sheet, "id").to_frame().select(canonical(pl.col("id"))).to_series()
    return InstanceFile(
        records,
        {None: None} | dict(zip(sheet.rows["published"], dates, strict=True)),
        {None: None} | dict(zip(sheet.rows["id"], ids, strict=True)),
    )
