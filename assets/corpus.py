"""The corpus stage."""

import polars as pl

from ..stages.corpus import load_citations, load_papers
from ..stages.importing import load_imports
from ..studies.schema import Study
from ..warehouse.rows import Rows
from ..warehouse.tables.corpus import CITATIONS, PAPERS
from .table_asset import table_asset


@table_asset(PAPERS, "corpus", ("corpus", "imports"), lambda study: bool(study.corpus or study.imports))
def papers(study: Study, notes: list[str]) -> pl.DataFrame:
    corpus = load_papers(study.corpus, notes) if study.corpus else pl.DataFrame(schema=PAPERS.schema)
    imported = load_imports(study.imports, corpus)
    notes += imported.notes
    return pl.concat([corpus, imported.papers])


@table_asset(CITATIONS, "corpus", ("corpus",), lambda study: study.corpus is not None)
def citations(study: Study, notes: list[str], papers: Rows) -> pl.DataFrame:
    """`papers` is an input for the check that both ends of a citation are in it."""
    assert study.corpus
    return load_citations(study.corpus, notes)


RECIPES = (papers, citations)
