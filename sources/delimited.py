"""CSV and TSV files.

The standard library splits the rows because, unlike Polars, it knows their line numbers and refuses broken quoting.
"""

import csv
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import TextIO

import polars as pl

from ..studies.errors import IdeatraceError
from .sheet import BATCH, LONGEST_CELL, Layout, Sheet

_DELIMITERS = ",;\t|"
_LINES_SEARCHED = 100


def read_delimited(path: Path, text: TextIO, layout: Layout) -> Sheet:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    above, delimiter = _find_header(list(islice(text, _LINES_SEARCHED)), layout)
    scan = pl.scan_csv(path, glob=False, skip_lines=above, schema={"row": pl.String}, raise_if_empty=False)
    layout.require_within_limit(path, scan)
    text.seek(0)
    rows = _rows(path, text, above, delimiter)
    header = next(rows, (0, []))[1]
    places = layout.places(path, header)
    schema = dict.fromkeys(places, pl.String)
    frames = [pl.DataFrame(schema={"line": pl.Int64, **schema})]
    records = _records(path, rows, header)
    while batch := list(islice(records, BATCH)):
        lines, cells = zip(*batch, strict=True)
        columns = {column: list(map(itemgetter(place), cells)) for column, place in places.items()}
        frames.append(pl.DataFrame({"line": lines, **columns}, schema=frames[0].schema))
    return Sheet(path, pl.concat(frames))


def _find_header(lines: list[str], layout: Layout) -> tuple[int, str]:
    """The number of lines above the header, and its delimiter: the first reading that names the most columns."""

    def fit(reading: tuple[int, str]) -> tuple[bool, int, int]:
        cells = next(csv.reader([lines[reading[0]][:100_000]], delimiter=reading[1], skipinitialspace=True), [])
        found = layout.find(cells)
        return all(column in found for column in layout.required), len(found), -reading[0]

    readings = [(above, delimiter) for above, line in enumerate(lines) if line.strip() for delimiter in _DELIMITERS]
    return max(readings, key=fit, default=(0, ","))


def _rows(path: Path, text: TextIO, above: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds something, with the line on which it starts."""
    reader = csv.reader(islice(text, above, None), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise IdeatraceError(
            f"{path}, line {line}: the row's quotation marks do not pair up ({error}); put a cell that holds one "
            'in quotation marks and write it twice, as in "the ""best"" model"'
        ) from None


def _records(path: Path, rows: Iterator[tuple[int, list[str]]], header: list[str]) -> Iterator[tuple[int, list[str]]]:
    """The rows of data. Only empty cells at the end may differ from the header, and then in every row alike."""
    named = max(place for place, heading in enumerate(header, 1) if heading.strip())
    width = None
    for line, cells in rows:
        # Files that were joined end to end repeat their header.
        if cells == header:
            continue
        if width is None:
            width = len(cells) if len(cells) >= named and not any(cells[named:]) else len(header)
        if len(cells) != width:
            raise IdeatraceError(
                f"{path}, line {line}: expected {width} cells and found {len(cells)}; complete or delete the row, "
                "or put quotation marks around a cell that holds the delimiter or a line break"
            )
        yield line, cells
