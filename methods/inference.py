"""Estimates with 95% intervals. Where the data cannot carry an interval there is none, and a reason."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtrit

UPPER = 0.975
_FEWEST_TOPICS = 3
# Every quantity here is of order 1, so a smaller range is rounding and not variation.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None


def paired_t(differences: ArrayLike) -> Estimate:
    """The mean of one difference per topic, with Student's interval."""
    values = np.sort(np.asarray(differences, dtype=np.float64))
    topics = len(values)
    if topics == 0:
        return Estimate(None, reason="no topic has both conditions")
    mean = float(values.mean())
    if topics < _FEWEST_TOPICS:
        return Estimate(mean, reason="fewer than three topics")
    if np.ptp(values) < _ROUNDING:
        return Estimate(mean, reason="the same difference in every topic")
    margin = float(stdtrit(topics - 1, UPPER) * values.std(ddof=1)) / math.sqrt(topics)
    return Estimate(mean, mean - margin, mean + margin)


def pearson(x: ArrayLike, y: ArrayLike, cells: ArrayLike | None = None) -> Estimate:
    """Pearson's r over groups, with Fisher's interval.

    Given `cells`, each cell's mean is first taken from both quantities. That spends a degree of freedom per cell:
    the variance of Fisher's z is 1/(groups - cells - 2), which for one cell is the usual 1/(groups - 3).
    """
    first, second = np.asarray(x, dtype=np.float64), np.asarray(y, dtype=np.float64)
    names, labels = np.unique(np.zeros(len(first)) if cells is None else np.asarray(cells), return_inverse=True)
    freedom = len(first) - len(names)
    if freedom < 2:
        return Estimate(None, reason="too few groups")
    first, second = less_cell_means(first, labels), less_cell_means(second, labels)
    if min(np.ptp(first), np.ptp(second)) < _ROUNDING:
        return Estimate(None, reason="one of the quantities does not vary")
    r = float(np.clip(first @ second / math.sqrt((first @ first) * (second @ second)), -1, 1))
    if freedom < 3:
        return Estimate(r, reason="too few groups")
    if 1 - abs(r) < _ROUNDING:
        return Estimate(r, reason="the points lie on one line")
    margin = float(ndtri(UPPER)) / math.sqrt(freedom - 2)
    return Estimate(r, math.tanh(math.atanh(r) - margin), math.tanh(math.atanh(r) + margin))


def less_cell_means(values: NDArray[np.float64], labels: NDArray[np.intp]) -> NDArray[np.float64]:
    return values - (np.bincount(labels, values) / np.bincount(labels))[labels]
