"""The macros that a connection needs before it runs a model."""

from pathlib import Path

import duckdb


def define_macros(connection: duckdb.DuckDBPyConnection) -> None:
    connection.execute(Path(__file__).with_suffix(".sql").read_text(encoding="utf-8"))
