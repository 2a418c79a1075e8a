"""The citation graph's tables that Python builds. The others are the models in `sql/network`."""

import polars as pl

from ..stages.network import find_cocitations, measure_papers, read_graph
from ..warehouse.rows import Rows
from ..warehouse.tables.network import COCITATIONS, PAPER_CENTRALITY
from .table_asset import table_asset


@table_asset(PAPER_CENTRALITY)
def paper_centrality(papers: Rows, citations: Rows) -> pl.DataFrame:
    return measure_papers(read_graph(papers, citations))


@table_asset(COCITATIONS)
def cocitations(notes: list[str], papers: Rows, citations: Rows) -> pl.DataFrame:
    return find_cocitations(read_graph(papers, citations), notes)


RECIPES = (paper_centrality, cocitations)
