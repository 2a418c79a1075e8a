"""A table too large to load whole."""

from collections.abc import Iterator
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
            return cursor.execute(f"select * exclude (study) from {self.table} where {condition}", parameters).pl()

    def batches(self, rows: int = 2048) -> Iterator[pl.DataFrame]:
        """All rows in the order in which they were written."""
        with self.connection.cursor() as cursor:
            for batch in cursor.execute(f"select * exclude (study) from {self.table}").to_arrow_reader(rows):
                yield pl.DataFrame(batch)
