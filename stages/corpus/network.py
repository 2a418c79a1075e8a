"""The corpus's citation graph, measured."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ...methods.corpus import MOST_SIGHTINGS, centrality, most_cocited, papers_cited, times_cited
from ...warehouse.rows import Rows
from ...warehouse.tables.corpus import COCITATIONS, PAPER_CENTRALITY
from .assembly import IMPORTED

PAIRS_KEPT = 1_000


@dataclass(frozen=True)
class CorpusGraph:
    """Papers are numbered in the order of their ids, so that the order of the tables' rows has no effect."""

    ids: pl.Series
    links: csr_array


def read_graph(papers: Rows, citations: Rows) -> CorpusGraph:
    ids = papers.select(["paper_id"], "source <> ?", IMPORTED)["paper_id"].sort()
    citing, cited = (column.to_numpy() for column in citations.numbered(["citing_id", "cited_id"], ids))
    return CorpusGraph(ids, csr_array((np.ones(len(citing), np.int32), (citing, cited)), shape=(len(ids), len(ids))))


def measure_papers(graph: CorpusGraph) -> pl.DataFrame:
    """No rows without citations: nothing is then known of the links, which is not the same as having none."""
    if not graph.links.nnz:
        return pl.DataFrame(schema=PAPER_CENTRALITY.schema)
    found = centrality(graph.links)
    columns = {
        "paper_id": graph.ids,
        "times_cited": times_cited(graph.links),
        "papers_cited": papers_cited(graph.links),
        "pagerank": found.pagerank,
        "graph_component": found.component,
        "component_size": found.component_size,
    }
    return pl.DataFrame(columns, PAPER_CENTRALITY.schema)


def find_cocitations(graph: CorpusGraph, notes: list[str], most_sightings: int = MOST_SIGHTINGS) -> pl.DataFrame:
    found = most_cocited(graph.links, PAIRS_KEPT, most_sightings=most_sightings)
    if found.unsearched:
        notes.append(
            f"The search for co-cited pairs reached its limit, so pairs with {found.unsearched:,} shared citers or "
            "fewer may be missing from cocitations. The counts that it gives are exact."
        )
    paper, other, shared = (column.to_numpy() for column in found.pairs)
    cited = times_cited(graph.links)
    columns = {
        "paper_id": graph.ids.gather(paper),
        "other_id": graph.ids.gather(other),
        "rank": np.arange(len(shared)) + 1,
        "shared_citers": shared,
        "jaccard": shared / (cited[paper] + cited[other] - shared),
    }
    return pl.DataFrame(columns, COCITATIONS.schema)
