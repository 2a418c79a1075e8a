"""The corpus stage: a study's sources, read and merged."""

import polars as pl

from ..sources.citation_files import read_citations
from ..sources.linking import link
from ..sources.merging import Works, merge
from ..sources.paper_files import read_papers
from ..sources.records import STARTER, counted
from ..sources.starter import starter_citations, starter_notice, starter_papers
from ..studies.schema import Corpus
from ..warehouse.tables.corpus import CITATIONS, PAPERS


def load_papers(corpus: Corpus, notes: list[str]) -> pl.DataFrame:
    papers = _works(corpus, notes).papers.select(PAPERS.schema.names())
    if any(source.starter for source in corpus.sources) or (papers["source"] == STARTER).any():
        notes.append(starter_notice())
    if missing := papers["abstract"].null_count():
        notes.append(f"Kept {counted(missing, 'paper')} without an abstract, which no literature set will hold.")
    return papers


def load_citations(corpus: Corpus, notes: list[str]) -> pl.DataFrame:
    links = {
        origin: read_citations(source.citations) if source.citations else starter_citations()
        for origin, source in enumerate(corpus.sources)
        if source.citations or source.starter
    }
    if not links:
        return pl.DataFrame(schema=CITATIONS.schema)
    return link(links, _works(corpus, []).aliases, notes)


def _works(corpus: Corpus, notes: list[str]) -> Works:
    records = [read_papers(source.file, notes) if source.file else starter_papers() for source in corpus.sources]
    return merge(records, notes)
