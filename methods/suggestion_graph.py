"""The citation graph of one paper's true references and of the works that a model suggested in their place."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .inference import UPPER

# Ids are text, so this is no work's.
_FOCAL = 0
_DRAWS = 2_000
_FEWEST_PAPERS = 3


@dataclass(frozen=True)
class Works:
    """Ids in the index. `cited` is the whole bibliography and `true` the introduction's part of it."""

    true: frozenset[str]
    cited: frozenset[str]
    suggested: frozenset[str]


class Links:
    """An index's citations. `known` are the works for which it says what they cite."""

    def __init__(self, citations: Iterable[tuple[str, str]], known: Set[str]) -> None:
        self.known = frozenset(known)
        self._cites: dict[str, set[str]] = {}
        self._touches: dict[str, set[str]] = {}
        self._clustering: dict[frozenset[str], tuple[float, float]] = {}
        for citing, cited in citations:
            if citing != cited:
                self._cites.setdefault(citing, set()).add(cited)
                self._touches.setdefault(citing, set()).add(cited)
                self._touches.setdefault(cited, set()).add(citing)

    def classes(self, works: Works) -> dict[str, str]:
        nodes = works.true | works.suggested

        def class_of(work: str) -> str:
            if work not in works.suggested:
                return "missed"
            if work in works.cited:
                return "in_introduction" if work in works.true else "in_paper"
            if self._touches.get(work, set()) & nodes:
                return "linked"
            return "isolated" if work in self.known else "unknown"

        return {work: class_of(work) for work in sorted(nodes)}

    def clustering(self, works: frozenset[str]) -> tuple[float, float] | tuple[None, None]:
        """Average clustering, directed and undirected, with a focal paper that cites every work.

        Only between works whose references are known does a missing edge mean that there is none.
        """
        # Slow to import, which a run with nothing to do should not pay.
        import networkx as nx

        works &= self.known
        if len(works) < 2:
            return None, None
        if works not in self._clustering:
            edges = [*((_FOCAL, work) for work in sorted(works)), *self._among(works)]
            self._clustering[works] = (
                nx.average_clustering(nx.DiGraph(edges)),
                nx.average_clustering(nx.Graph(edges)),
            )
        return self._clustering[works]

    def attachment(self, works: Works) -> tuple[float, float] | tuple[None, None]:
        """Boolean edge density and edge expansion. Two works that cite each other share one edge."""
        linked = [work for work, name in self.classes(works).items() if name == "linked" and work in self.known]
        if not linked or not works.true:
            return None, None
        edges = [len(self._touches[work] & works.true) for work in linked]
        return sum(map(bool, edges)) / len(linked), sum(edges) / len(linked)

    def positions(self, works: Works, seed: int) -> dict[str, tuple[float, float]]:
        """Within the unit disc, around the focal paper at the origin."""
        import networkx as nx

        if not (nodes := works.true | works.suggested):
            return {}
        graph = nx.Graph()
        # Every work is tied to the focal paper, the uncited ones loosely, so that none drifts off the chart.
        graph.add_weighted_edges_from((_FOCAL, work, 1 if work in works.cited else 0.3) for work in sorted(nodes))
        graph.add_edges_from(self._among(nodes), weight=0.3)
        placed = nx.spring_layout(graph, seed=seed % 2**32, method="force")
        places = np.array([placed[work] - placed[_FOCAL] for work in sorted(nodes)])
        places /= np.linalg.norm(places, axis=1).max()
        return {work: (x, y) for work, (x, y) in zip(sorted(nodes), places.round(4).tolist(), strict=True)}

    def _among(self, works: frozenset[str]) -> list[tuple[str, str]]:
        return [(work, cited) for work in sorted(works) for cited in sorted(self._cites.get(work, set()) & works)]


def median_interval(values: ArrayLike, papers: Sequence[str], seed: int) -> tuple[float, float] | tuple[None, None]:
    """The 95% percentile bootstrap of the values' median, resampling whole papers."""
    names, paper = np.unique(np.asarray(papers), return_inverse=True)
    if len(names) < _FEWEST_PAPERS:
        return None, None
    levels, level = np.unique(np.asarray(values), return_inverse=True)
    counts = np.zeros((len(names), len(levels)))
    np.add.at(counts, (paper, level), 1)
    drawn = np.random.default_rng([seed, len(names)]).multinomial(len(names), [1 / len(names)] * len(names), _DRAWS)
    up_to = drawn.astype(np.float64) @ counts.cumsum(axis=1)
    half = up_to[:, -1:] / 2
    medians = (levels[(up_to < half).sum(axis=1)] + levels[(up_to <= half).sum(axis=1)]) / 2
    low, high = np.quantile(medians, [1 - UPPER, UPPER]).tolist()
    return low, high
