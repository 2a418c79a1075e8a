"""Statistics in SQL: one SELECT for each table, by subject, and the macros that they share."""

from pathlib import Path

import duckdb

FOLDER = Path(__file__).parent
MACROS = FOLDER / "macros.sql"


def define_macros(connection: duckdb.DuckDBPyConnection) -> None:
    connection.execute(MACROS.read_text(encoding="utf-8"))
