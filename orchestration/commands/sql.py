"""`ideatrace sql`. It imports neither Dagster nor torch."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import duckdb

from ...studies.errors import IdeatraceError
from ...warehouse import duckdb_files
from ...warehouse.home import Home
from ..terminal import show_table, tell

TABLE_ROWS = 1000
_EXPLAIN = re.compile(r"\A\s*explain(\s+analy[sz]e)?\s", re.IGNORECASE)
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def run_query(home: Home, query: str, format: str) -> None:
    with duckdb_files.reading(home.warehouse) as warehouse:
        warehouse.execute("set enable_progress_bar = false")
        try:
            # A read-only connection would still let COPY overwrite files, also under EXPLAIN ANALYZE.
            statements = warehouse.extract_statements(_EXPLAIN.sub("", query))
            if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
                raise IdeatraceError("`sql` is read-only: give it one query, such as SELECT, DESCRIBE or SHOW TABLES")
            warehouse.execute(query)
            names = [column[0] for column in warehouse.description]
            {"table": _table, "csv": _csv, "json": _json}[format](names, warehouse)
        except duckdb.Error as error:
            raise IdeatraceError(str(error)) from None


def _rows(result: duckdb.DuckDBPyConnection) -> Iterator[tuple[Any, ...]]:
    while batch := result.fetchmany(2048):
        yield from batch


def _table(names: Sequence[str], result: duckdb.DuckDBPyConnection) -> None:
    def cell(value: Any) -> str:
        return "NULL" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)

    rows = result.fetchmany(TABLE_ROWS + 1)
    numeric = [any(type(row[at]) in (int, float, Decimal) for row in rows) for at in range(len(names))]
    show_table(names, ([cell(value) for value in row] for row in rows[:TABLE_ROWS]), numeric)
    if len(rows) > TABLE_ROWS:
        tell(f"These are the first {TABLE_ROWS:,} rows; --format csv or json gives all.")


def _csv(names: Sequence[str], result: duckdb.DuckDBPyConnection) -> None:
    def cell(value: Any) -> Any:
        if isinstance(value, list | tuple | dict):
            return json.dumps(_plain(value), ensure_ascii=False)
        # A spreadsheet would run such text as a formula.
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(cell, names))
    writer.writerows(map(cell, row) for row in _rows(result))


def _json(names: Sequence[str], result: duckdb.DuckDBPyConnection) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise IdeatraceError(f'two columns are called "{repeated[0]}", and a JSON object holds one; rename it with AS')
    sys.stdout.write("[")
    for number, row in enumerate(_rows(result)):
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
