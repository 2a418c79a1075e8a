"""`semantic` and `most_cited`: samples from the top of a ranking, in its order."""

from collections.abc import Iterator
from random import Random

import numpy as np

from .drawing import FILLER, Choice, sample_in_order
from .network import Network
from .ranking import Ranking


def most_similar(ranking: Ranking, count: int) -> Choice:
    return dict.fromkeys(ranking.order[:count].tolist(), "semantic")


def most_cited(network: Network, ranking: Ranking, pool_size: int, count: int) -> Choice:
    """The pool's papers by citation count, then those without a count by citations within the corpus.

    Ties keep their semantic rank. A paper with neither a count nor a citation is a filler.
    """
    pool = ranking.order[:pool_size]
    uncounted = np.isnan(network.citation_counts[pool])
    citations = np.where(uncounted, network.times_cited[pool], network.citation_counts[pool])
    best = np.lexsort((-citations, uncounted))[:count]
    return {int(pool[index]): FILLER if uncounted[index] and not citations[index] else "most_cited" for index in best}


def samples(candidates: Choice, size: int, random: Random) -> Iterator[Choice]:
    ranked = list(candidates.items())
    while len(ranked) >= size:
        yield dict(sample_in_order(random, ranked, size))
