"""The product's SQL models over simulated rows of many studies at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import duckdb
import numpy as np
import polars as pl
from numpy.typing import NDArray

from ideatrace.assets.graph import recipes
from ideatrace.methods.statistics import inference
from ideatrace.sql import define_macros
from ideatrace.stages.running.building import call_with
from ideatrace.studies.schema import Study
from ideatrace.warehouse.rows import Rows

SIZES = (3, 5, 15)


class Warehouse:
    """A model is built when it is first read. A table that Python builds is empty unless it is given."""

    def __init__(self, **given: pl.DataFrame) -> None:
        self._connection, self._built = duckdb.connect(config={"threads": 1}), set[str]()
        self._recipes = {recipe.name: recipe for recipe in recipes()}
        define_macros(self._connection)
        for name, rows in given.items():
            self[name] = rows

    def __setitem__(self, name: str, rows: pl.DataFrame) -> None:
        """Columns that the rows lack are null, and they are of one study unless they have a `study`."""
        schema = {"study": pl.String, **self._recipes[name].table.schema}
        rows = rows if "study" in rows else rows.with_columns(study=pl.lit("0"))
        typed = rows.select((pl.col(n) if n in rows else pl.lit(None)).cast(schema[n]).alias(n) for n in schema)
        self._connection.from_arrow(typed.to_arrow()).to_table(name)
        self._built.add(name)

    def __getitem__(self, name: str) -> pl.DataFrame:
        self._build(name)
        return self._connection.table(name).pl()

    def rows(self, name: str) -> Rows:
        self._build(name)
        return Rows(self._connection, name)

    def work_out(self, name: str, study: Study) -> None:
        """Builds a table of one study by its Python recipe."""
        make = self._recipes[name].make
        assert callable(make)
        self[name] = call_with(make, {"study": study}, self.rows)

    def _build(self, name: str) -> None:
        recipe = self._recipes[name]
        if name in self._built:
            return
        if not isinstance(recipe.make, str):
            self[name] = pl.DataFrame(schema={"study": pl.String})
            return
        for source in recipe.inputs:
            self._build(source)
        self._connection.execute(f"create table {name} as {recipe.make}")
        self._built.add(name)


def long(axes: str, shape: tuple[int, ...], **values: NDArray[np.generic]) -> pl.DataFrame:
    """One row for each place in an array of this shape: its index on each of the axes, and the values there."""
    indices = dict(zip(axes.split(), np.indices(shape, dtype=np.int32), strict=True))
    return pl.DataFrame({name: np.broadcast_to(array, shape).ravel() for name, array in (indices | values).items()})


def named(column: str, names: tuple[str, ...]) -> pl.Expr:
    return pl.col(column).replace_strict(range(len(names)), names)


def population(studies: int) -> int:
    """The topics of the one large study whose estimate stands for the truth, where no formula gives that."""
    return 4 * studies


def against(rows: pl.DataFrame, large: pl.DataFrame, value: str, *on: str) -> pl.DataFrame:
    return rows.join(large.select(*on, truth=value), on=on, nulls_equal=True)


@contextmanager
def no_bootstrap() -> Iterator[None]:
    """The report does not print it, and it would take most of the time."""
    with patch.object(inference, "DRAWS", 1):
        yield
