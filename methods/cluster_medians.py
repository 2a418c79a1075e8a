"""A bootstrap of medians that resamples whole clusters."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import stats

FEWEST_CLUSTERS = 3
DRAWS = 1_000
_MOST_CELLS = 4_000_000

Clusters = Sequence[Sequence[int]]


def median_interval(values: Clusters, less: Clusters | None, seed: int) -> tuple[float, float] | None:
    """A 95% interval for the median of `values`, minus that of `less` in the same clusters if given.

    None where a side has values in fewer than three clusters. The percentiles are widened as t widens z, since plain
    ones are too narrow with few clusters.
    """
    sides = [values] if less is None else [values, less]
    fewest = min(sum(len(cluster) > 0 for cluster in side) for side in sides)
    if fewest < FEWEST_CLUSTERS:
        return None
    used = [at for at, clusters in enumerate(zip(*sides, strict=True)) if any(map(len, clusters))]
    weights = _draws(len(used), seed)
    first, *rest = (weighted_medians([side[at] for at in used], weights) for side in sides)
    draws = first - rest[0] if rest else first
    low, high = np.quantile(draws[~np.isnan(draws)], [_tail(fewest), 1 - _tail(fewest)])
    return float(low), float(high)


def weighted_medians(clusters: Clusters, weights: NDArray[np.int32]) -> NDArray[np.float64]:
    """For each row of `weights`, the median when each cluster is taken that many times; NaN if that is no value."""
    values = np.array([value for cluster in clusters for value in cluster], dtype=np.float64)
    order = np.argsort(values)
    owners = np.repeat(np.arange(len(clusters)), [len(cluster) for cluster in clusters])[order]
    values = values[order]
    medians = []
    for part in np.array_split(weights, 1 + len(weights) * len(values) // _MOST_CELLS):
        below = part[:, owners].cumsum(axis=1, dtype=np.int32)
        size = below[:, -1:]
        middles = values[(below >= (size + 1) // 2).argmax(axis=1)] + values[(below > size // 2).argmax(axis=1)]
        medians.append(np.where(size[:, 0] > 0, middles / 2, np.nan))
    return np.concatenate(medians)


@lru_cache(maxsize=16)
def _draws(clusters: int, seed: int) -> NDArray[np.int32]:
    return np.random.default_rng(seed).multinomial(clusters, np.full(clusters, 1 / clusters), DRAWS).astype(np.int32)


@lru_cache(maxsize=1024)
def _tail(clusters: int) -> float:
    return float(stats.norm.cdf(np.sqrt(clusters / (clusters - 1)) * stats.t.ppf(0.025, clusters - 1)))
