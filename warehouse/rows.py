"""A table too large to load whole."""

from dataclasses import dataclass

import duckdb
import polars as pl


@dataclass(frozen=True)
class Rows:
    """An asset that annotates an input with this reads it in parts, and never sees the `study` column."""

    connection: duckdb.DuckDBPyConnection
    table: str

    def where(self, condition: str, *parameters: object) -> pl.DataFrame:
        """The rows that meet a SQL condition with `?` placeholders."""
        with self.connection.cursor() as cursor:
            query = f"select * exclude (study) from {self.table} where {condition}"
            return cursor.sql(query, params=list(parameters)).pl()
