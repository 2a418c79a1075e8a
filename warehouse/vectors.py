"""Tables of embeddings. A working file holds each vector's key and length, and the vector stays in the ledger."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa

from ..studies.errors import IdeatraceError
from .declaration import Column, Table
from .rows import Rows

_STAND_INS = (Column("call_key", "VARCHAR", "Its key in the ledger."), Column("length", "DOUBLE", "Its length."))
_PART = 2048


def holds_vectors(table: Table) -> bool:
    return "embedding" in table.schema


def as_stored(table: Table) -> Table:
    """The table as a working file has it."""
    if not holds_vectors(table):
        return table
    return replace(table, own_columns=(*(one for one in table.own_columns if one.name != "embedding"), *_STAND_INS))


def without_vectors(frame: pl.DataFrame) -> pl.DataFrame:
    """Of rows whose vectors have one size, and their `call_key`."""
    vectors = frame["embedding"].explode().to_numpy().reshape(len(frame), -1)
    return frame.drop("embedding").with_columns(length=np.sqrt(np.einsum("ij,ij->i", vectors, vectors)))


class VectorRows(Rows):
    """Its readers get `embedding`, as the table is declared. Any thread may read."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, table: str, ledger: Path) -> None:
        super().__init__(connection, table)
        self._ledger = ledger

    def whole(self) -> pl.DataFrame:
        return self._with_vectors(super().whole())

    def among(self, column: str, values: pl.Series, condition: str = "true", *parameters: object) -> pl.DataFrame:
        return self._with_vectors(super().among(column, values, condition, *parameters))

    def in_parts(self) -> Iterator[pl.DataFrame]:
        """It asks the working file for nothing more once it has returned."""
        return map(self._with_vectors, super().whole().iter_slices(_PART))

    def _with_vectors(self, rows: pl.DataFrame) -> pl.DataFrame:
        query = "select data from json_each(?) as wanted cross join results on results.key = wanted.value"
        data, ends = bytearray(), [0]
        with closing(sqlite3.connect(self._ledger, timeout=120)) as ledger:
            for (vector,) in ledger.execute(query, [json.dumps(rows["call_key"].to_list())]):
                data += vector
                ends.append(len(data) // 4)
        if len(ends) <= len(rows):
            raise IdeatraceError(f"the ledger has lost vectors of {self.table}; run the study again")
        vectors = pa.LargeListArray.from_arrays(
            *(pl.Series(part).to_arrow() for part in (ends, np.frombuffer(data, "<f4")))
        )
        return rows.drop("call_key", "length").with_columns(embedding=pl.Series(vectors))
