"""The corpus stage."""

from collections.abc import Iterator

import polars as pl

from ..stages.corpus import CorpusTables, may_be_live
from ..stages.importing import load_imports
from ..studies.schema import Study
from ..warehouse.rows import Rows
from ..warehouse.tables.corpus import CITATION_HISTORY, CITATIONS, DUPLICATE_RECORDS, PAPER_LOOKUPS, PAPERS
from .table_asset import table_asset


def _once(*frames: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Dagster keeps every output until the run ends. An iterator lets go of its frames once they are stored."""
    return iter(frames)


@table_asset(PAPERS, "corpus", ("corpus", "imports"), lambda study: bool(study.corpus or study.imports))
def papers(study: Study, notes: list[str], corpus: CorpusTables | None) -> Iterator[pl.DataFrame]:
    own = corpus.papers(notes) if corpus else pl.DataFrame(schema=PAPERS.schema)
    imported = load_imports(study.imports, own)
    notes += imported.notes
    return _once(own, imported.papers)


@table_asset(CITATIONS, "corpus", ("corpus",), lambda study: study.corpus is not None)
def citations(notes: list[str], corpus: CorpusTables, papers: Rows) -> Iterator[pl.DataFrame]:
    """`papers` is an input for the check that both ends of a citation are in it."""
    return _once(corpus.citations(notes))


@table_asset(DUPLICATE_RECORDS, "corpus", ("corpus",), lambda study: study.corpus is not None)
def duplicate_records(corpus: CorpusTables, papers: Rows) -> pl.DataFrame:
    return corpus.duplicates()


@table_asset(PAPER_LOOKUPS, "corpus", ("corpus",), lambda study: may_be_live(study.corpus))
def paper_lookups(corpus: CorpusTables, papers: Rows) -> pl.DataFrame:
    return corpus.lookups()


@table_asset(CITATION_HISTORY, "corpus", ("corpus",), lambda study: may_be_live(study.corpus))
def citation_history(corpus: CorpusTables, papers: Rows) -> pl.DataFrame:
    return corpus.history()


RECIPES = (papers, citations, duplicate_records, paper_lookups, citation_history)
