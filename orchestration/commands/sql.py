"""`ideatrace sql`. It imports neither Dagster nor torch."""

import os
import re
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from ...studies.errors import IdeatraceError
from ...warehouse.home import Home
from ...warehouse.storage import duckdb_files
from ..terminal import write_rows

_EXPLAIN = re.compile(r"\A\s*explain(\s+analy[sz]e)?\s", re.IGNORECASE)


def run_query(home: Home, query: str, format: str) -> None:
    with duckdb_files.reading(home.warehouse) as warehouse:
        # A large query would spill beside the warehouse, where its reader may have no right to write.
        spill = Path(tempfile.gettempdir()) / f"ideatrace-{uuid.uuid4().hex}"
        if not os.access(home.root, os.W_OK):
            warehouse.execute("set temp_directory = ?", [str(spill)])
        warehouse.execute("set enable_progress_bar = false")
        try:
            # A read-only connection would still let COPY overwrite files, also under EXPLAIN ANALYZE.
            statements = warehouse.extract_statements(_EXPLAIN.sub("", query))
            if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
                raise IdeatraceError("`sql` is read-only: give it one query, such as SELECT, DESCRIBE or SHOW TABLES")
            warehouse.execute(query)
            names = [column[0] for column in warehouse.description]
            write_rows(names, _rows(warehouse), format)
        except duckdb.Error as error:
            raise IdeatraceError(str(error)) from None


def _rows(result: duckdb.DuckDBPyConnection) -> Iterator[tuple[Any, ...]]:
    while batch := result.fetchmany(2048):
        yield from batch
