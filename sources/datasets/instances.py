"""JSON Lines of instances made elsewhere, such as a published benchmark's."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

import polars as pl
from pydantic import BeforeValidator, Field, ValidationError, model_validator

from ...studies.errors import IdeatraceError
from ...studies.loading import explain
from ...studies.section import one_of
from ...studies.sections.idea_sets import MOST_SOURCES, SPLITS
from ..fields.dates import read_dates
from ..fields.identifiers import canonical, read_ids
from ..files.formats import opened
from ..files.json_lines import objects
from ..files.sheet import Sheet
from .ideas import Name, _Object, _one_of

MOST_INSTANCES = 200_000
LONGEST_TEXT = 100_000
_SPLIT_NAMES = {"training": "train", "dev": "validation", "val": "validation", "valid": "validation"}


def _on_one_line(value: Any) -> Any:
    return " ".join(value.split()) or None if isinstance(value, str) else value


def _split(value: Any) -> Any:
    name = str(value).strip().lower()
    return _SPLIT_NAMES.get(name, name)


def _or_text(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


def _date() -> Any:
    return _one_of("published", "date", "year")


_Text = Annotated[Annotated[str, Field(max_length=LONGEST_TEXT)] | None, BeforeValidator(_on_one_line)]


class SourceRecord(_Object):
    id: Name = _one_of("id", "paper_id", "arxiv_id")
    title: _Text = None
    abstract: _Text = _one_of("abstract", "text", "summary")
    published: Name = _date()

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.id or self.title or self.abstract):
            raise ValueError("needs a `title`, an `abstract`, or the `id` of a paper in the corpus")
        return self


class GoldRecord(_Object):
    gap: _Text = _one_of("gap", "problem_gap")
    claim: _Text = _one_of("claim", "core_claim")
    method: _Text = None

    @model_validator(mode="after")
    def _has_a_claim(self) -> Self:
        if self.claim is None:
            raise ValueError("give one text, or an object with `gap`, `claim` and `method`; or leave it out")
        return self


class InstanceRecord(_Object):
    id: Name = _one_of("id", "instance_id")
    target_id: Name = _one_of("target_id", "paper_id", "arxiv_id")
    title: _Text = _one_of("title", "target_title")
    published: Name = _date()
    split: Annotated[str, one_of(*SPLITS), BeforeValidator(_split)] = "test"
    domain: Name = _one_of("domain", "category")
    sources: tuple[Annotated[SourceRecord, _or_text("abstract")], ...] = Field(max_length=MOST_SOURCES)
    gold: Annotated[GoldRecord | None, _or_text("claim"), BeforeValidator(_on_one_line)] = _one_of("gold", "insight")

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
    records: dict[int, InstanceRecord] = {}
    with opened(path) as text:
        if sum(not line.isspace() for line in text) > MOST_INSTANCES:
            raise IdeatraceError(f"{path}: holds more than {MOST_INSTANCES:,} instances, the limit; split it")
        text.seek(0)
        for line, record in objects(path, text):
            try:
                records[line] = InstanceRecord.model_validate(record)
            except ValidationError as error:
                raise IdeatraceError(f"{path}, line {line}: {explain(error.errors()[0])}") from None
    if not records:
        raise IdeatraceError(f"{path}: holds no instance; write one JSON object a line, each with its `sources`")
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
