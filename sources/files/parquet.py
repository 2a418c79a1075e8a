"""Parquet files."""

from pathlib import Path

import polars as pl

from ...studies.errors import IdeatraceError
from .sheet import Layout, Sheet, id_as_number


def read_parquet(path: Path, layout: Layout) -> Sheet:
    scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    headings = scan.collect_schema().names()
    layout.require_within_limit(path, scan)
    wanted = {column: headings[place] for column, place in layout.places(path, headings).items()}
    stored = scan.select(pl.nth(headings.index(heading)) for heading in wanted.values()).collect()
    columns = {
        column: _as_text(path, cells, is_id=column in layout.identifiers, is_list=column == "authors")
        for column, cells in zip(wanted, stored, strict=True)
    }
    return Sheet(path, pl.DataFrame(columns).with_row_index("line", 1).cast({"line": pl.Int64}), unit="row")


def _as_text(path: Path, cells: pl.Series, *, is_id: bool, is_list: bool) -> pl.Series:
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    if cells.is_null().all():
        return pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    if is_id and cells.dtype.is_float():
        raise id_as_number(str(path), cells.name)
    if isinstance(cells.dtype, pl.Array):
        cells = cells.arr.to_list()
    if isinstance(cells.dtype, pl.Struct) and "name" in cells.struct.fields:
        cells = cells.struct.field("name").alias(cells.name)
    if isinstance(cells.dtype, pl.List):
        inner = cells.dtype.inner
        if isinstance(inner, pl.Struct) and "name" in inner.to_schema():
            cells = cells.list.eval(pl.element().struct.field("name"))
        elif inner.is_nested():
            raise IdeatraceError(f"{path}: {cells.name} is a list of {inner}; store it as a list of text")
        if is_list:
            return cells.cast(pl.List(pl.String))
        if (cells.list.len() <= 1).all():
            return _as_text(path, cells.list.first(), is_id=is_id, is_list=False)
    if cells.dtype.is_nested():
        raise IdeatraceError(f"{path}: {cells.name} holds several values in a row; give it one, as text")
    return cells.cast(pl.String)
