"""A file of card pairs that people have rated for similarity."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import fmean

import polars as pl

from ...studies.errors import IdeatraceError
from ..files.formats import read_sheet
from ..files.sheet import Layout, Sheet

MOST_ROWS = 100_000
_FIELDS = ("gap", "claim", "method")
_TEXTS = {
    f"{side}_{field}": (f"{side}_{field}", f"{field}_{number}", f"{field}_{letter}")
    for (side, number, letter), field in product((("first", 1, "a"), ("second", 2, "b")), _FIELDS)
}
_BY_FIELD = tuple(f"{field}_similarity" for field in _FIELDS)
_LAYOUT = Layout(
    "rated pairs",
    _TEXTS | {name: (name,) for name in ("similarity", *_BY_FIELD)} | {"instance": ("instance", "instance_id")},
    required=tuple(_TEXTS),
    identifiers=(),
    most_rows=MOST_ROWS,
)


@dataclass(frozen=True)
class RatedPair:
    """A card is its gap, claim and method. `similarity` is the mean of the pair's `ratings` rows."""

    line: int
    instance: str | None
    cards: tuple[tuple[str, str, str], ...]
    similarity: float
    ratings: int


def read_rated_pairs(path: Path) -> list[RatedPair]:
    """Rows with the same two cards, in either order, are ratings of one pair."""
    sheet = read_sheet(path, _LAYOUT)
    if sheet.rows.is_empty():
        raise IdeatraceError(f"{path}: holds no pair; give one a row, under {', '.join(_TEXTS)} and similarity")
    rows = pl.DataFrame([sheet.rows["line"], sheet.text("instance"), _similarity(sheet), *map(sheet.text, _TEXTS)])
    pairs: dict[tuple[tuple[str, str, str], ...], list[tuple[int, str | None, float]]] = {}
    for line, instance, similarity, *texts in rows.iter_rows():
        if None in texts:
            lacking = list(_TEXTS)[texts.index(None)]
            raise IdeatraceError(f"{path}, {sheet.unit} {line}: has no {lacking}; fill it in, or delete the row")
        if similarity is None:
            raise IdeatraceError(
                f"{path}, {sheet.unit} {line}: has no rating; give a number in the column similarity, higher for "
                f"cards more alike, or in all of {', '.join(_BY_FIELD)}"
            )
        pairs.setdefault(tuple(sorted((tuple(texts[:3]), tuple(texts[3:])))), []).append((line, instance, similarity))
    return [
        RatedPair(given[0][0], given[0][1], cards, fmean(rating for *_, rating in given), len(given))
        for cards, given in pairs.items()
    ]


def _similarity(sheet: Sheet) -> pl.Series:
    """One kind of rating serves the whole file, as two kinds may be on different scales."""
    names = _BY_FIELD if sheet.text("similarity").is_null().all() else ("similarity",)
    columns = []
    for cells in map(sheet.text, names):
        values = cells.str.replace(r"^(-?\d+),(\d\d?)$", "$1.$2").cast(pl.Float64, strict=False)
        wrong = cells.is_not_null() & ~(values.abs() <= 1000).fill_null(False)
        sheet.refuse(cells, wrong, f"is no {cells.name}; write a number within ±1000, such as 4 or 3.5")
        columns.append(values)
    return pl.DataFrame(columns).mean_horizontal(ignore_nulls=False)
