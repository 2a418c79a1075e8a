"""`entity_cocitation`: one paper from each of several clusters of related candidates."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ...studies.sections.literature import Retrieval
from .drawing import FILLER, Choice, sample_in_order
from .entity_index import EntityIndex
from .network import Network
from .ranking import Ranking

_BLOCK = 512
# Single-precision vectors put a cosine that equals the threshold on either side of it.
_ROUNDING = 1e-6


def candidates(
    network: Network, ranking: Ranking, index: EntityIndex, topic_entities: Iterable[str], settings: Retrieval, cap: int
) -> Choice:
    """The nearest, entity-matched and co-cited papers, most similar first, each with the first reason that holds."""
    nearest = ranking.order[: settings.nearest]
    matches = index.matches(
        index.initial(topic_entities, nearest),
        ranking,
        expansion=settings.entity_expansion,
        cooccurrence=settings.entity_cooccurrence,
        cap=cap,
    )
    reasons = dict.fromkeys(matches, "entity") | dict.fromkeys(nearest.tolist(), "nearest")
    reasons = (
        dict.fromkeys(most_cocited(network, ranking, list(reasons), settings.shared_citers), "cocitation") | reasons
    )
    return {paper: reasons[paper] for paper in ranking.best_first(np.array(list(reasons)))}


def most_cocited(network: Network, ranking: Ranking, papers: Sequence[int], shared_citers: int) -> Iterator[int]:
    """For each paper, the other one with the most citing papers in common; the more similar wins a tie."""
    for start in range(0, len(papers), _BLOCK):
        block = papers[start : start + _BLOCK]
        shared = network.citers[np.array(block)] @ network.references
        for row, paper in enumerate(block):
            span = slice(shared.indptr[row], shared.indptr[row + 1])
            others = shared.indices[span]
            counts = np.where(others == paper, 0, shared.data[span])
            if counts.max(initial=0) >= shared_citers:
                yield ranking.best_first(others[counts == counts.max()])[0]


def single_link(network: Network, ranked: Choice, threshold: float) -> list[Choice]:
    """Clusters joined by any pair at `threshold` or above, in the order of their first members."""
    vectors = network.vectors[list(ranked)].astype(np.float64)
    size = len(vectors)
    labels = np.arange(size)
    for start in range(0, size, _BLOCK):
        rows, columns = np.nonzero(vectors[start : start + _BLOCK] @ vectors.T >= threshold - _ROUNDING)
        links = csr_array((np.ones(len(rows), bool), (labels[start + rows], labels[columns])), shape=(size, size))
        labels = connected_components(links, directed=False)[1][labels]
    clusters: dict[int, Choice] = {}
    for label, (paper, reason) in zip(labels.tolist(), ranked.items(), strict=True):
        clusters.setdefault(label, {})[paper] = reason
    return list(clusters.values())


def padded(clusters: list[Choice], ranking: Ranking, size: int, sets: int) -> list[Choice]:
    """The clusters, then as few fillers as make `sets` distinct sets possible, each a cluster of its own."""
    # ways[n] counts the sets of n papers that take at most one from a cluster.
    ways = [1] + [0] * size

    def admit(cluster: Choice) -> Choice:
        for papers in range(size, 0, -1):
            ways[papers] += ways[papers - 1] * len(cluster)
        return cluster

    result = [admit(cluster) for cluster in clusters]
    taken = {paper for cluster in clusters for paper in cluster}
    for paper in map(int, ranking.order):
        if ways[size] >= sets:
            break
        if paper not in taken:
            result.append(admit({paper: FILLER}))
    return result


def cluster_sets(clusters: list[Choice], size: int, random: Random) -> Iterator[Choice]:
    members = [list(cluster.items()) for cluster in clusters]
    while len(members) >= size:
        yield dict(cluster[int(random.random() * len(cluster))] for cluster in sample_in_order(random, members, size))
