"""A user's file of papers."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from ..studies.errors import IdeatraceError
from .authors import read_authors
from .counts import read_counts
from .dates import read_dates
from .formats import read_sheet
from .identifiers import arxiv_id, arxiv_version, doi, read_ids
from .records import RECORD, STARTER, counted
from .sheet import Layout

LONGEST_TEXT = 100_000
PAPER_FILE = Layout(
    kind="papers",
    headings={
        "id": ("paper_id", "id", "identifier", "corpus_id", "key"),
        "arxiv": ("arxiv_id", "arxiv", "arxiv_identifier", "eprint"),
        "doi": ("doi", "item_doi"),
        "url": ("url", "link", "entry_id"),
        "title": ("title", "paper_title", "article_title", "document_title", "item_title"),
        "abstract": ("abstract", "abstract_note", "paper_abstract", "summary", "abstracts"),
        "authors": ("authors", "author", "author(s)", "author_names", "author_list", "creators"),
        "published": (
            "published",
            "publication_date",
            "published_date",
            "date_published",
            "published_at",
            "pub_date",
            "date",
            "submitted",
        ),
        "year": ("year", "publication_year", "pub_year"),
        "venue": ("venue", "journal", "conference", "publication_title", "source_title", "booktitle", "journal_ref"),
        "citation_count": (
            "citation_count",
            "citations_count",
            "cited_by_count",
            "num_citations",
            "n_citations",
            "n_citation",
            "times_cited",
            "cited_by",
            "citations",
        ),
        "source": ("source",),
    },
    required=("title",),
    identifiers=("id", "arxiv", "doi"),
    most_rows=5_000_000,
)


def read_papers(path: Path, notes: list[str]) -> pl.DataFrame:
    """The file's records, in its order."""
    sheet = read_sheet(path, PAPER_FILE)
    untitled = sheet.text("title").is_null()
    if untitled.all():
        raise IdeatraceError(f"{path}: holds no papers; it needs a row with a title for each")
    if untitled.any():
        notes.append(
            f"Left out {counted(int(untitled.sum()), 'row')} without a title from {path.name}, "
            f"starting at {sheet.unit} {sheet.rows['line'].filter(untitled)[0]}."
        )
        sheet = replace(sheet, rows=sheet.rows.filter(~untitled))
    cells = pl.DataFrame(
        [
            sheet.rows["line"],
            *(read_ids(sheet, column) for column in ("id", "arxiv")),
            *(sheet.text(column) for column in ("doi", "url", "title", "abstract", "venue", "source")),
            read_authors(sheet),
            read_dates(sheet, "published").fill_null(read_dates(sheet, "year")),
            read_counts(sheet, "citation_count"),
        ]
    )
    for text in (cells["title"], cells["abstract"]):
        too_long = text.str.len_chars() > LONGEST_TEXT
        sheet.refuse(text, too_long, f"passes the limit of {LONGEST_TEXT:,} characters; shorten the {text.name}")
    written_dois = cells["doi"]
    if malformed := written_dois.count() - cells.select(doi(pl.col("doi")).count()).item():
        notes.append(f"Ignored {counted(malformed, 'value')} in the doi column of {path.name} that no DOI could be.")
    ids = [pl.col(column) for column in ("arxiv", "id", "doi", "url")]
    return cells.with_columns(
        place=pl.format("{}, {} {}", pl.lit(str(path)), pl.lit(sheet.unit), "line"),
        arxiv_id=pl.coalesce(map(arxiv_id, ids)),
        version=pl.coalesce(map(arxiv_version, ids)),
        own_id=pl.coalesce(pl.when(arxiv_id(id_).is_null(), doi(id_).is_null()).then(id_) for id_ in (ids[1], ids[0])),
        doi=pl.coalesce(doi(pl.col(column)) for column in ("doi", "id", "url")),
        abstract=pl.col("abstract").replace("[No abstract available]", None),
        # An export of the starter corpus is still model-written, and keeps that label.
        source=pl.when(pl.col("source") == STARTER).then("source").otherwise(pl.lit(path.name)),
    ).select(RECORD.names())
