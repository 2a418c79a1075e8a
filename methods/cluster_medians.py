"""A bootstrap of medians that resamples whole clusters."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import stats

# With three clusters, the interval covered the truth in only three simulated studies of four.
FEWEST_CLUSTERS = 5
DRAWS = 1_000

Clusters = Sequence[Sequence[int]]


def median_interval(values: Clusters, less: Clusters | None, seed: int) -> tuple[float, float] | None:
    """A 95% interval for the median of `values`, minus that of `less` in the same clusters if given.

    None where a side has values in fewer than five clusters. The percentiles are widened as t widens z, since plain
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
    levels, places = np.unique(values, return_inverse=True)
    at_most = np.zeros((len(levels), len(clusters)), np.int32)
    np.add.at(at_most, (places, np.repeat(np.arange(len(clusters)), [len(cluster) for cluster in clusters])), 1)
    at_most.cumsum(axis=0, out=at_most)
    times, counts = weights.astype(np.float64), at_most.astype(np.float64)
    size = counts[-1] @ times.T
    lower, upper = (size + 1) // 2, size // 2 + 1
    # A coarse pass finds the band of values that holds every draw's median; only that band is counted in full.
    step = 1 + len(levels) // 32
    coarse = counts[::step] @ times.T
    start = step * max(0, int((coarse < lower).all(axis=1).sum()) - 1)
    band = counts[start : 1 + step * int((coarse < upper).any(axis=1).sum())] @ times.T
    first, second = (levels.take(start + (band < rank).sum(axis=0), mode="clip") for rank in (lower, upper))
    return np.where(size > 0, (first + second) / 2, np.nan)


@lru_cache(maxsize=16)
def _draws(clusters: int, seed: int) -> NDArray[np.int32]:
    return np.random.default_rng(seed).multinomial(clusters, np.full(clusters, 1 / clusters), DRAWS).astype(np.int32)


@lru_cache(maxsize=1024)
def _tail(clusters: int) -> float:
    return float(stats.norm.cdf(np.sqrt(clusters / (clusters - 1)) * stats.t.ppf(0.025, clusters - 1)))
