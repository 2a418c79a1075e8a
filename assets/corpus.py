"""The assets of the subject `corpus`."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from ..stages.corpus.assembly import CorpusTables, may_be_live
from ..stages.corpus.network import find_cocitations, measure_papers, read_graph
from ..stages.ideas import load_imports
from ..studies.schema import Study
from ..warehouse.declaration import Table
from ..warehouse.rows import Rows
from ..warehouse.tables.corpus import (
    CITATION_HISTORY,
    CITATIONS,
    COCITATIONS,
    DUPLICATE_RECORDS,
    PAPER_CENTRALITY,
    PAPER_LOOKUPS,
    PAPERS,
)
from .table_asset import table_asset


def _once(*frames: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Dagster keeps every output until the run ends. An iterator lets go of its frames once they are stored."""
    return iter(frames)


@table_asset(PAPERS)
def papers(study: Study, notes: list[str], corpus: CorpusTables | None) -> Iterator[pl.DataFrame]:
    own = corpus.papers(notes) if corpus else pl.DataFrame(schema=PAPERS.schema)
    imported = load_imports(study.imports, own)
    notes += imported.notes
    return _once(own, imported.papers)


@table_asset(CITATIONS)
def citations(notes: list[str], corpus: CorpusTables, papers: Rows) -> Iterator[pl.DataFrame]:
    """`papers` is an input for the check that both ends of a citation are in it."""
    return _once(corpus.citations(notes))


@table_asset(DUPLICATE_RECORDS)
def duplicate_records(corpus: CorpusTables, papers: Rows) -> pl.DataFrame:
    return corpus.duplicates()


def _if_live(table: Table) -> Table:
    """Whether a source is a list of ids shows only in its file, which no declaration reads."""
    return replace(table, wanted=lambda study: may_be_live(study.corpus))


@table_asset(_if_live(PAPER_LOOKUPS))
def paper_lookups(corpus: CorpusTables, papers: Rows) -> pl.DataFrame:
    return corpus.lookups()


@table_asset(_if_live(CITATION_HISTORY))
def citation_history(corpus: CorpusTables, papers: Rows) -> pl.DataFrame:
    return corpus.history()


@table_asset(PAPER_CENTRALITY)
def paper_centrality(papers: Rows, citations: Rows) -> pl.DataFrame:
    return measure_papers(read_graph(papers, citations))


@table_asset(COCITATIONS)
def cocitations(notes: list[str], papers: Rows, citations: Rows) -> pl.DataFrame:
    return find_cocitations(read_graph(papers, citations), notes)
