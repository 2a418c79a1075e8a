"""A table too large to load whole."""

from collections.abc import Sequence
from dataclasses import dataclass

import duckdb
import polars as pl

from .declaration import identifier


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

    def select(self, columns: Sequence[str], condition: str = "true", *parameters: object) -> pl.DataFrame:
        """As `where`, reading only these columns."""
        with self.connection.cursor() as cursor:
            query = f"select {', '.join(map(identifier, columns))} from {self.table} where {condition}"
            return cursor.sql(query, params=list(parameters)).pl()

    def numbered(self, columns: Sequence[str], names: pl.Series) -> pl.DataFrame:
        """These columns with each value as its index in `names`, without the rows that hold any other value.

        The names are matched inside DuckDB, so millions of them never reach Python as text.
        """
        numbers = pl.DataFrame({"name": names}).with_columns(number=pl.int_range(pl.len(), dtype=pl.Int32))
        chosen = ", ".join(f"n{at}.number as {identifier(column)}" for at, column in enumerate(columns))
        joins = " ".join(f"join numbers n{at} on n{at}.name = t.{identifier(c)}" for at, c in enumerate(columns))
        with self.connection.cursor() as cursor:
            cursor.register("given", numbers.to_arrow())
            # Only of a table does the planner know that it is the smaller side of the join.
            cursor.execute("create temporary table numbers as from given")
            return cursor.sql(f"select {chosen} from {self.table} t {joins}").pl()
