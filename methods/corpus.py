"""PageRank, components and co-citation. Papers are numbers, and `links[a, b]` is 1 where a cites b."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

DAMPING = 0.85
# The summed change in one step. It shrinks by DAMPING or more a step, so 150 steps always reach this.
_TOLERANCE = 1e-10
_STEPS = 200
# A sighting is one paper citing one pair. These bound the memory and the time of the search for pairs.
_SIGHTINGS_AT_ONCE = 4_000_000
MOST_SIGHTINGS = 300_000_000
_FEWEST_SHARED_CITERS = 2

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Centrality:
    """Components are numbered from 1 by size; of two equal ones, that with the lowest paper comes first."""

    pagerank: NDArray[np.float64]
    component: Counts
    component_size: Counts


@dataclass(frozen=True)
class Cocited:
    """`pairs` has `paper`, `other` and `shared_citers`, strongest first.

    Its counts are exact. If the search was cut short, it passed over papers cited `unsearched` times or fewer.
    """

    pairs: pl.DataFrame
    unsearched: int | None = None


def times_cited(links: csr_array) -> Counts:
    return np.asarray(links.sum(axis=0), np.int64)


def papers_cited(links: csr_array) -> Counts:
    return np.diff(links.indptr).astype(np.int64)


def centrality(links: csr_array) -> Centrality:
    pagerank, labels = _pagerank(links), connected_components(links, connection="weak")[1]
    _, lowest, sizes = np.unique(labels, return_index=True, return_counts=True)
    numbers = np.argsort(np.lexsort((lowest, -sizes))) + 1
    # The last bits depend on the order of the sums, and must not break ties.
    return Centrality(pagerank.round(14), numbers[labels], sizes[labels])


def _pagerank(links: csr_array) -> NDArray[np.float64]:
    cited = papers_cited(links)
    papers, cites_nothing = len(cited), cited == 0
    inward = links.astype(np.float64).T
    ranks = np.full(papers, 1 / papers)
    for _ in range(_STEPS):
        evenly = (1 - DAMPING + DAMPING * ranks[cites_nothing].sum()) / papers
        ranks, before = DAMPING * (inward @ (ranks / cited.clip(min=1))) + evenly, ranks
        if np.abs(ranks - before).sum() < _TOLERANCE:
            break
    return ranks


def most_cocited(
    links: csr_array, keep: int, at_once: int = _SIGHTINGS_AT_ONCE, most_sightings: int = MOST_SIGHTINGS
) -> Cocited:
    """The `keep` pairs with the most shared citers; lower numbers win a tie.

    Each paper is paired with those cited more often than it. A pair cannot have more citers than either of its
    papers, so the search ends at the first paper with fewer citers than the weakest pair kept.
    """
    cited = times_cited(links)
    order = np.argsort(-cited, kind="stable")
    citers = csr_array(links.T)[order]
    best = pl.DataFrame(schema=dict.fromkeys(("paper", "other", "shared_citers"), pl.Int64))
    needed, last_tied, start, width = _FEWEST_SHARED_CITERS, len(cited), 0, 0
    partners, sightings = links, cited
    while start < (candidates := int((cited >= needed).sum())):
        if most_sightings <= 0:
            return Cocited(best, int(cited[order[start]]))
        if start == width:
            width = min(candidates, max(2 * width, 16))
            partners = csr_array(citers[:width].T)
            sightings = citers[:width] @ papers_cited(partners)
        fitting = int(np.searchsorted(sightings[start:].cumsum(), at_once))
        end = min(start + max(fitting, 1), candidates)
        shared = citers[start:end] @ partners
        strong = np.flatnonzero(shared.data >= needed)
        rows, columns = start + np.searchsorted(shared.indptr, strong, side="right") - 1, shared.indices[strong]
        ends = order[rows], order[columns]
        lower, higher, counts = np.minimum(*ends), np.maximum(*ends), shared.data[strong]
        contenders = (columns < rows) & ((counts > needed) | (lower <= last_tied))
        found = pl.DataFrame([column[contenders] for column in (lower, higher, counts)], best.schema, orient="col")
        best = pl.concat([best, found]).sort(-pl.col("shared_citers"), "paper", "other").head(keep)
        if len(best) == keep:
            last_tied, _, needed = best.row(-1)
        most_sightings -= int(sightings[start:end].sum())
        start = end
    return Cocited(best)
