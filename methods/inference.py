"""Estimates with 95% intervals. Where the data cannot carry an interval there is none, and a reason."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtr, stdtrit

UPPER = 0.975
DRAWS = 10_000
_FEWEST_TOPICS = 3
# Each row of a batch takes 80 kB of resampled means.
_BATCH = 256
# Imports can bring thousands of topics, so the resamples are drawn this many counts at a time.
_COUNTS = 1_000_000
# Every quantity here is of order 1, so a smaller range is rounding and not variation.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class TopicMean:
    """A mean over topics with Student's interval, the percentile bootstrap's, and the two-sided t test against 0."""

    value: float | None
    low: float | None = None
    high: float | None = None
    boot_low: float | None = None
    boot_high: float | None = None
    p: float | None = None
    reason: str | None = None


def freedom(units: int) -> float:
    """The degrees of freedom that the spread of so many independent units is trusted with.

    Student's n - 1 holds for normal units. Skewed ones pin their variance down about a quarter as well.
    """
    return (units + 3) / 4


def critical(units: int) -> float:
    """How many standard errors a 95% interval over so many units reaches to each side."""
    return float(stdtrit(freedom(units), UPPER))


def paired_t(differences: ArrayLike) -> Estimate:
    """The mean of one difference per topic, with Student's interval."""
    [found] = over_topics([differences], seed=0)
    return Estimate(found.value, found.low, found.high, found.reason)


def over_topics(samples: Sequence[ArrayLike], seed: int) -> list[TopicMean]:
    """Each sample holds one number per topic. Its result depends on neither their order nor the other samples."""
    ordered = [np.sort(np.asarray(sample, dtype=np.float64)) for sample in samples]
    found: dict[int, TopicMean] = {}
    by_size: dict[int, list[int]] = {}
    for index, values in enumerate(ordered):
        if len(values) == 0:
            found[index] = TopicMean(None, reason="no topic has both conditions")
        elif len(values) < _FEWEST_TOPICS:
            found[index] = TopicMean(float(values.mean()), reason="fewer than three topics")
        elif values[-1] - values[0] < _ROUNDING:
            found[index] = TopicMean(float(values.mean()), reason="the same difference in every topic")
        else:
            by_size.setdefault(len(values), []).append(index)
    for indices in by_size.values():
        for start in range(0, len(indices), _BATCH):
            batch = indices[start : start + _BATCH]
            found |= zip(batch, _with_intervals(np.stack([ordered[index] for index in batch]), seed), strict=True)
    return [found[index] for index in range(len(ordered))]


def _with_intervals(values: NDArray[np.float64], seed: int) -> list[TopicMean]:
    topics = values.shape[1]
    mean, error = values.mean(axis=1), values.std(axis=1, ddof=1) / math.sqrt(topics)
    margin = critical(topics) * error
    random, resampled = np.random.default_rng([seed, topics]), np.empty((len(values), DRAWS))
    for part in np.array_split(resampled, math.ceil(DRAWS * topics / _COUNTS), axis=1):
        counts = random.multinomial(topics, np.full(topics, 1 / topics), part.shape[1])
        # Not `@`: BLAS would round a row differently according to the rows beside it.
        part[:] = np.einsum("st,td->sd", values, np.ascontiguousarray(counts.T / topics))
    resampled.sort(axis=1)
    ends = np.quantile(resampled, [1 - UPPER, UPPER], axis=1, overwrite_input=True)
    p = 2 * stdtr(freedom(topics), -np.abs(mean / error))
    return [TopicMean(*row) for row in np.column_stack([mean, mean - margin, mean + margin, *ends, p]).tolist()]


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
    return _correlation(less_cell_means(first, labels), less_cell_means(second, labels), freedom)


def partial_pearson(x: ArrayLike, y: ArrayLike, topics: ArrayLike, strategies: ArrayLike) -> Estimate:
    """Pearson's r of what is left of both after additive effects of topic and strategy, with Fisher's interval."""
    names, labels = np.unique(np.asarray(topics), return_inverse=True)
    if len(labels) - len(names) < 2:
        return Estimate(None, reason="too few groups")
    # There may be thousands of topics, so their means are subtracted and only the strategies take columns.
    columns = (x, y, *(np.asarray(strategies) == name for name in np.unique(np.asarray(strategies))))
    centred = np.column_stack([less_cell_means(np.asarray(column, dtype=np.float64), labels) for column in columns])
    both, design = centred[:, :2], centred[:, 2:]
    slopes, _, rank, _ = np.linalg.lstsq(design, both, rcond=1e-10)
    if (freedom := len(labels) - len(names) - int(rank)) < 2:
        return Estimate(None, reason="too few groups")
    left = both - design @ slopes
    return _correlation(left[:, 0], left[:, 1], freedom)


def _correlation(first: NDArray[np.float64], second: NDArray[np.float64], freedom: int) -> Estimate:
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
