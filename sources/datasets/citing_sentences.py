"""A user's file of the sentences in which one paper cites another."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from ..fields.identifiers import canonical, read_ids
from ..files.formats import read_sheet
from ..papers.citation_files import CITATION_FILE

CONTEXT_FILE = replace(
    CITATION_FILE,
    kind="citing sentences",
    headings={**CITATION_FILE.headings, "sentence": ("sentence", "citing_sentence", "context", "contexts", "text")},
    required=(*CITATION_FILE.required, "sentence"),
    most_rows=10_000_000,
)


def read_citing_sentences(path: Path) -> pl.DataFrame:
    """Distinct rows of `citing_id`, `cited_id` and `sentence`, in the file's order, without empty sentences."""
    sheet = read_sheet(path, CONTEXT_FILE)
    ends = [read_ids(sheet, end) for end in CITATION_FILE.required]
    sentences = sheet.text("sentence")
    for end in ends:
        sheet.refuse(sentences, end.is_null() & sentences.is_not_null(), f"has no {end.name}; give it one")
    rows = pl.DataFrame([*ends, sentences]).with_columns(canonical(pl.col(end.name)) for end in ends)
    return rows.drop_nulls().unique(maintain_order=True)
