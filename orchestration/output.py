"""Rows on standard output, as a table, CSV or JSON."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from io import TextIOWrapper
from itertools import islice
from typing import Any

from ..studies.errors import IdeatraceError
from .terminal import show_table, tell

TABLE_ROWS = 1000
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def write_rows(names: Sequence[str], rows: Iterable[Sequence[Any]], format: str, most: int = TABLE_ROWS) -> None:
    """A table shows the first `most` rows."""
    if isinstance(sys.stdout, TextIOWrapper):
        # The locale's encoding may lack the letters of a title.
        sys.stdout.reconfigure(encoding="utf-8")
    if format == "table":
        _table(names, rows, most)
    else:
        {"csv": _csv, "json": _json}[format](names, rows)


def _table(names: Sequence[str], result: Iterable[Sequence[Any]], most: int) -> None:
    def cell(value: Any) -> str:
        return "NULL" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)

    rows = list(islice(result, most + 1))
    numeric = [any(type(row[at]) in (int, float, Decimal) for row in rows) for at in range(len(names))]
    show_table(names, ([cell(value) for value in row] for row in rows[:most]), numeric)
    if len(rows) > most:
        tell(f"These are the first {most:,} rows; --format csv or json gives all.")


def _csv(names: Sequence[str], result: Iterable[Sequence[Any]]) -> None:
    def cell(value: Any) -> Any:
        if isinstance(value, list | tuple | dict):
            return json.dumps(_plain(value), ensure_ascii=False)
        # A spreadsheet would run such text as a formula.
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(cell, names))
    writer.writerows(map(cell, row) for row in result)


def _json(names: Sequence[str], result: Iterable[Sequence[Any]]) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise IdeatraceError(f'two columns are called "{repeated[0]}", and a JSON object holds one; rename it with AS')
    sys.stdout.write("[")
    for number, row in enumerate(result):
        sys.stdout.write((",\n" if number else "") + json.dumps(_plain(dict(zip(names, row, strict=True)))))
    sys.stdout.write("]\n")


def _plain(value: Any) -> Any:
    """A value that JSON can hold, which has no NaN, infinity or dates."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
