"""Which suggestions are one of the focal paper's true references by their title, whatever the index holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from ...methods.matching.names import first_surname, share_an_author
from ...methods.matching.titles import TELLING_WORDS, folded, title_key
from ...warehouse.tables.audit import TITLE_MATCHES

_SLOT = ("focal_id", "model", "variant", "run", "number")


@dataclass(frozen=True)
class _Reference:
    """`keys` are those of its title as written and as indexed. `entry` is the text of one that has no fields."""

    keys: frozenset[str]
    authors: list[str]
    entry: str


def match_titles(
    suggestions: pl.DataFrame, focal_references: pl.DataFrame, checks: pl.DataFrame, works: pl.DataFrame
) -> pl.DataFrame:
    """An equal title finds a true reference that the index lacks, or has twice. It is for rule `strict`."""
    indexed = works.select("work_id", indexed_title="title", indexed_authors="authors")
    checks = checks.filter(rule="strict").select(*_SLOT, "kind", "verdict", "work_id").join(indexed, "work_id", "left")
    true = focal_references.join(checks.filter(kind="true"), ["focal_id", "number"], "left")
    said = suggestions.filter(status="ok").join(checks.filter(pl.col("verdict") != "unchecked"), _SLOT)
    cited: dict[str, dict[int, _Reference]] = {}
    for row in true.iter_rows(named=True):
        cited.setdefault(row["focal_id"], {})[row["number"]] = _described(row)
    rows = [
        (*(row[name] for name in _SLOT), number, evidence)
        for row in said.iter_rows(named=True)
        for number, evidence in _matches(row, cited.get(row["focal_id"], {}))
    ]
    return pl.DataFrame(rows, TITLE_MATCHES.schema, orient="row").sort(TITLE_MATCHES.key)


def _described(row: dict[str, Any]) -> _Reference:
    keys = frozenset(title_key(title) for title in (row["title"], row["indexed_title"]) if title)
    entry = None if row["title"] or row["work_id"] else row.get("raw")
    return _Reference(keys, row["indexed_authors"] or row["authors"] or [], f" {folded(entry)} " if entry else "")


def _matches(row: dict[str, Any], cited: dict[int, _Reference]) -> Iterator[tuple[int, str]]:
    said, words = _described(row), folded(row["title"] or "")
    for number, true in cited.items():
        if not said.keys.isdisjoint(true.keys) and share_an_author(said.authors, true.authors) is not False:
            yield number, "title"
        elif f" {words} " in true.entry and len(words.split()) >= TELLING_WORDS:
            rest = true.entry.replace(f" {words} ", " ").split()
            if any(first_surname([author]) in rest for author in said.authors):
                yield number, "entry"
