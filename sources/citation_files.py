"""A user's file of citations."""

from pathlib import Path

import polars as pl

from .formats import read_sheet
from .identifiers import read_ids
from .records import Links
from .sheet import Layout


def _headings(end: str, *others: str) -> tuple[str, ...]:
    endings = ("_id", "", "_paper_id", "_paper", "_arxiv_id", "_doi")
    return (*(end + ending for ending in endings), *(other + ending for other in others for ending in ("_id", "")))


CITATION_FILE = Layout(
    kind="citations",
    headings={
        "citing_id": _headings("citing", "citer", "source", "src", "from"),
        "cited_id": _headings("cited", "reference", "target", "dst", "to"),
    },
    required=("citing_id", "cited_id"),
    identifiers=("citing_id", "cited_id"),
    most_rows=100_000_000,
)


def read_citations(path: Path) -> Links:
    sheet = read_sheet(path, CITATION_FILE)
    return Links(str(path), pl.DataFrame([read_ids(sheet, column) for column in CITATION_FILE.required]))
