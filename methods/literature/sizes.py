"""How many candidates each strategy draws from."""

from dataclasses import dataclass, replace
from itertools import count
from math import comb
from typing import Self

from ...studies.sections.literature import Retrieval


@dataclass(frozen=True)
class Sizes:
    pool: int
    semantic: int
    most_cited: int
    clusters: int
    anchors: int
    entity_matches: int

    def within(self, pool: int) -> Self:
        """For a topic whose pool has no more than so many papers."""
        drawn_from_pool = ("pool", "semantic", "most_cited", "anchors")
        return replace(self, **{name: min(getattr(self, name), pool) for name in drawn_from_pool})


def sizes_for(retrieval: Retrieval, corpus_size: int) -> Sizes:
    """A given count as it is; otherwise the paper's, or a fifth of the corpus where that is less.

    `corpus_size` counts the papers with an abstract before any limit to the pools, so topics do not move it.
    """
    two_sets = 2 * retrieval.papers
    floor = max(two_sets, _fewest(retrieval.papers, retrieval.sets))

    def shrunk(default: int, at_least: int = floor) -> int:
        return max(at_least, min(default, corpus_size // 5))

    candidates = retrieval.candidates or shrunk(100)
    anchors = retrieval.anchors or shrunk(50, max(min(two_sets, 50), _fewest(2, retrieval.sets)))
    pool = min(corpus_size, retrieval.pool or max(shrunk(2000), candidates, anchors))
    most_cited = candidates
    if retrieval.candidates is None and retrieval.pool is None:
        # A shrunken pool can be as short as the candidate list, and then citations would select nothing.
        most_cited = min(candidates, max(floor, pool // 2))
    return Sizes(
        pool=pool,
        semantic=min(candidates, pool),
        most_cited=min(most_cited, pool),
        clusters=min(retrieval.clusters or shrunk(100), corpus_size),
        anchors=min(anchors, pool),
        entity_matches=retrieval.entity_matches or shrunk(500),
    )


def _fewest(chosen: int, ways: int) -> int:
    """The fewest candidates from which `chosen` can be taken in at least `ways` ways."""
    return next(size for size in count(chosen) if comb(size, chosen) >= ways)
