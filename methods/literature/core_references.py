"""`core_references`: a core paper and its references."""

from collections.abc import Iterator

import numpy as np

from .drawing import Choice, filled
from .network import Network, columns_of
from .ranking import Ranking


def core_sets(network: Network, ranking: Ranking, size: int) -> Iterator[Choice]:
    """One set per core: first the papers that have references in the corpus, then the rest, each by similarity.

    The pool is the head of the ranking, so it comes before the remaining corpus for cores and fillers alike.
    """
    has_references = np.diff(network.references.indptr)[ranking.order] > 0
    for core in map(int, np.concatenate([ranking.order[has_references], ranking.order[~has_references]])):
        references = ranking.best_first(columns_of(network.references, core))[: size - 1]
        yield filled({core: "core"} | dict.fromkeys(references, "reference"), ranking, size)
