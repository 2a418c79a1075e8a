"""The category that a table of papers gives each one, which the corpus itself does not keep."""

from pathlib import Path

import polars as pl

from ..fields.identifiers import canonical
from ..files.formats import PARQUET
from .arxiv_snapshot import is_snapshot
from .id_lists import is_id_list
from .paper_files import read_rows


def read_categories(path: Path) -> pl.DataFrame:
    """`paper_id`, `title` and `category` of the rows that have one. A file that is no table gives none."""
    extension = path.suffix.lower()
    if extension not in (*PARQUET, ".jsonl", ".ndjson", ".csv", ".tsv") or is_id_list(path) or is_snapshot(path):
        return pl.DataFrame(schema=dict.fromkeys(("paper_id", "title", "category"), pl.String))
    sheet = read_rows(path, category=("domain", "category", "primary_category", "field"))
    rows = pl.DataFrame([sheet.text(column) for column in ("arxiv", "id", "doi", "title", "category")])
    named = rows.drop_nulls("category").with_columns(paper_id=canonical(pl.coalesce("arxiv", "id", "doi")))
    return named.select("paper_id", "title", "category")
