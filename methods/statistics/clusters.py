"""95% intervals for shares and medians whose observations come in clusters."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtr, stdtrit

from .inference import UPPER, critical

# Even the whole range of four values misses their median one time in eight.
FEWEST_FOR_MEDIAN = 5
_FARTHEST_T, _HALVINGS = 1_000.0, 20
_ANGLES = np.linspace(0, 2 * math.pi, 96, endpoint=False)
Clusters = Sequence[Sequence[int]]
FEWEST_CLUSTERS = 3
_Z_SQUARED = float(ndtri(UPPER)) ** 2


class Median:
    """Woodruff's interval: one for the share of values below the median, mapped back through the sorted values.

    Only ranks enter it, so no skew can move its coverage. The share's error is the jackknife's over clusters.
    """

    def __init__(self, clusters: Clusters) -> None:
        sizes = np.array([len(cluster) for cluster in clusters])
        values, owners = np.fromiter(chain.from_iterable(clusters), np.int64), np.arange(len(sizes)).repeat(sizes)
        self.clusters, self._sorted, n = int(np.count_nonzero(sizes)), np.sort(values), len(values)
        if self.clusters < FEWEST_FOR_MEDIAN:
            return
        median = float(self._sorted[(n - 1) // 2] + self._sorted[n // 2]) / 2
        # Values that tie with the median lie on one side for one end of the interval, and on the other for the other.
        counts = np.array([np.bincount(owners, side, len(sizes)) for side in (values < median, values <= median)])
        moves = (counts - counts.sum(axis=1, keepdims=True) * sizes / n) / (n - sizes)
        self.influences = moves.mean(axis=0)
        variance = (self.clusters - 1) / self.clusters * np.square(moves).sum(axis=1).max()
        # Clusters can agree by chance, but never say more than their distinct values would if they were independent.
        self._error = math.sqrt(max(variance, 0.25 / sum(len(set(cluster)) for cluster in clusters)))

    def interval(self) -> tuple[float, float] | None:
        if self.clusters < FEWEST_FOR_MEDIAN:
            return None
        t = critical(self.clusters)
        return float(self.below(-t)), float(self.above(t))

    def below(self, errors: ArrayLike) -> NDArray[np.int64]:
        """The value just below the rank that lies so many standard errors from the middle."""
        return self._sorted.take(np.floor(self._rank(errors)).astype(np.intp) - 1, mode="clip")

    def above(self, errors: ArrayLike) -> NDArray[np.int64]:
        return self._sorted.take(np.ceil(self._rank(errors)).astype(np.intp), mode="clip")

    def _rank(self, errors: ArrayLike) -> NDArray[np.float64]:
        return (0.5 + np.asarray(errors) * self._error) * len(self._sorted)


class MedianGap:
    """The first median minus the second, in the same clusters.

    The interval holds every difference on the ellipse of the two ranks' errors. Taken in ranks, it is right also where
    a few famous works make the values lumpy.
    """

    def __init__(self, first: Clusters, second: Clusters) -> None:
        self._first, self._second = Median(first), Median(second)
        self.clusters = min(self._first.clusters, self._second.clusters)
        if self.clusters >= FEWEST_FOR_MEDIAN:
            one, other = self._first.influences, self._second.influences
            correlation = float(one @ other) / (math.sqrt((one @ one) * (other @ other)) or 1)
            # A few clusters can line up by chance, which would cancel the two errors.
            lag = math.acos(max(-1, min(correlation, correlation * (self.clusters - 1) / self.clusters)))
            self._ellipse = np.cos([_ANGLES, _ANGLES - lag])
            # Taking the extremes of the ellipse leaves room enough, so Student's own degrees of freedom do.
            self._t = float(stdtrit(self.clusters - 1, UPPER))

    def interval(self) -> tuple[float, float] | None:
        return self._ends(self._t) if self.clusters >= FEWEST_FOR_MEDIAN else None

    def p(self) -> float | None:
        """The level at which the interval reaches 0."""
        if self.clusters < FEWEST_FOR_MEDIAN:
            return None
        inside, outside, t = 0.0, _FARTHEST_T, self._t
        for _ in range(_HALVINGS):
            low, high = self._ends(t)
            inside, outside = (t, outside) if low > 0 or high < 0 else (inside, t)
            t = (inside + outside) / 2
        return float(2 * stdtr(self.clusters - 1, -inside))

    def _ends(self, t: float) -> tuple[float, float]:
        (one, other), first, second = t * self._ellipse, self._first, self._second
        lows, highs = first.below(one) - second.above(other), first.above(one) - second.below(other)
        return float(lows.min()), float(highs.max())


def share_interval(hits: ArrayLike, trials: ArrayLike) -> tuple[float, float] | None:
    """A score interval for the sum of the clusters' `hits` over that of their `trials`; None below three clusters.

    A few clusters can all miss a rare kind, such as the papers that a model refuses, and then their spread says
    nothing of it. So a higher share is tested with the variance that it would have if it came from unseen clusters
    that hit throughout, and a lower share likewise. For equal clusters that each hit or miss whole, this is
    Wilson's interval, but for the jackknife's n - 1.
    """
    counts, sizes = np.asarray(hits, dtype=np.float64), np.asarray(trials, dtype=np.float64)
    if (clusters := np.count_nonzero(sizes)) < FEWEST_CLUSTERS:
        return None
    total = sizes.sum()
    share = float(counts.sum() / total)
    variance = (clusters - 1) / clusters * float(np.square((counts - share * sizes) / (total - sizes)).sum())
    spread, pull = _Z_SQUARED * variance, _Z_SQUARED * float(np.square(sizes / total).sum())

    def reach(room: float) -> float:
        """The d at which d² = spread (1 - d / room) + pull d (room - d)."""
        slope = pull * room - spread / max(room, 1e-12)
        return (slope + math.sqrt(slope * slope + 4 * (1 + pull) * spread)) / (2 + 2 * pull)

    return max(0.0, share - reach(share)), min(1.0, share + reach(1 - share))
