"""A file's rows under our column names, each knowing where it came from."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TextIO

import polars as pl

from ...studies.errors import IdeatraceError

BATCH = 20_000
LONGEST_CELL = 10_000_000
# How R, pandas, databases and spreadsheets write a missing value.
_MISSING = ["", "-", "–", "—", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "<NA>", "NULL", "null", "None", "\\N"]


def plain_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading[:200]).casefold()


@dataclass(frozen=True)
class Layout:
    """A kind of file: each column's usual headings, the preferred one first, and its limit in rows."""

    kind: str
    headings: Mapping[str, tuple[str, ...]]
    required: tuple[str, ...]
    identifiers: tuple[str, ...]
    most_rows: int
    # Whether a tab-delimited file has quotation marks that are plain text.
    bare_tabs: bool = False

    @cached_property
    def _meanings(self) -> dict[str, tuple[str, int]]:
        return {
            plain_heading(heading): (column, preference)
            for column, headings in self.headings.items()
            for preference, heading in enumerate(headings)
        }

    def find(self, headings: Iterable[str]) -> dict[str, list[int]]:
        """For each column that is there, the places of its most preferred heading."""
        found: dict[str, dict[int, list[int]]] = {}
        for place, heading in enumerate(headings):
            if meaning := self._meanings.get(plain_heading(heading)):
                found.setdefault(meaning[0], {}).setdefault(meaning[1], []).append(place)
        return {column: places[min(places)] for column, places in found.items()}

    def places(self, path: Path, headings: list[str]) -> dict[str, int]:
        """The place of each column, once all that are required are there and none is there twice."""
        found = self.find(headings)
        for column in self.required:
            if column not in found:
                seen = ", ".join(f'"{shortened(heading)}"' for heading in headings[:12]) or "nothing"
                raise IdeatraceError(
                    f"{path}: a file of {self.kind} needs a column named {self.headings[column][0]}, and this one "
                    f"has {seen}; add or rename the column"
                )
        for places in found.values():
            if len(places) > 1:
                raise IdeatraceError(f'{path}: two columns are named "{headings[places[0]]}"; remove or rename one')
        return {column: places[0] for column, places in found.items()}

    def require_within_limit(self, path: Path, scan: pl.LazyFrame) -> None:
        """Counts the rows, empty ones included, without parsing them."""
        self.require_at_most(path, scan.select(pl.len()).collect().item())

    def require_at_most(self, path: Path, rows: int) -> None:
        if rows > self.most_rows:
            raise IdeatraceError(f"{path}: holds more than {self.most_rows:,} {self.kind}, the limit; select fewer")


def is_utf8(text: TextIO) -> bool:
    """Whether Polars, which knows no other encoding, can read the file itself."""
    return (text.encoding or "").lower().startswith("utf-8")


def shortened(value: object) -> str:
    text = " ".join(str(value).split())
    return text if len(text) <= 60 else text[:57] + "..."


def cleaned(text: pl.Expr) -> pl.Expr:
    """Text on one line with single spaces; null where it marks a missing value."""
    visible = text.str.replace_all(r"[\x00\x{200B}\x{FEFF}]", "").str.normalize("NFC")
    return visible.str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars().replace(_MISSING, None)


@dataclass(frozen=True)
class Sheet:
    """`rows` has each row's `line` and the columns that were found: text, except that authors may be lists."""

    path: Path
    rows: pl.DataFrame
    unit: str = "line"
    # What the reader had to repair.
    notes: tuple[str, ...] = ()
    # Whether `id` holds an exporter's numbers, of which one work may have several.
    accessions: bool = False
    # Whether the rows are the entries of a BibTeX file, which may go by any extension.
    is_bibtex: bool = False

    def text(self, column: str) -> pl.Series:
        """A cleaned column; all null if the file lacks it."""
        if column not in self.rows.columns:
            return pl.repeat(None, self.rows.height, dtype=pl.String, eager=True).alias(column)
        return self.rows.select(cleaned(pl.col(column))).to_series()

    def ids(self, column: str) -> pl.Series:
        """As `text`, and much faster where few cells have anything to clean."""
        if column not in self.rows.columns:
            return self.text(column)
        cells = self.rows[column]
        unclean = (cells.str.contains(r"[^!-~]") | cells.is_in(_MISSING)).arg_true()
        if unclean.is_empty():
            return cells
        return cells.clone().scatter(unclean, pl.select(cleaned(pl.lit(cells.gather(unclean)))).to_series())

    def refuse(self, values: pl.Series, wrong: pl.Series, problem: str) -> None:
        """Stops at the first wrong value, if any. `problem` goes on from the quoted value."""
        rows = wrong.fill_null(False).arg_true()
        if len(rows):
            others = f" ({len(rows):,} rows in all)" if len(rows) > 1 else ""
            place = f"{self.path}, {self.unit} {self.rows['line'][rows[0]]}"
            raise IdeatraceError(f'{place}: "{shortened(values[rows[0]])}" {problem}{others}')


def id_as_number(place: str, heading: str) -> IdeatraceError:
    return IdeatraceError(
        f"{place}: {heading} is stored as a floating-point number, which loses the zeros of ids such as "
        "1706.10000 and 0704.0001; export the ids again as text"
    )
