"""Estimates with 95% intervals. Where the data cannot carry an interval there is none, and a reason."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

UPPER = 0.975
DRAWS = 10_000
FEWEST_TOPICS, TOO_FEW_TOPICS = 3, "fewer than three topics"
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
    """A mean over topics with its t interval, the percentile bootstrap's, and the two-sided t test against 0."""

    value: float | None
    low: float | None = None
    high: float | None = None
    boot_low: float | None = None
    boot_high: float | None = None
    p: float | None = None
    reason: str | None = None


def freedom(units: int) -> float:
    """The degrees of freedom that the spread of so many independent units is trusted with.

    Student's n - 1 holds for normal units. Skewed ones pin their variance down about a quarter as well, and three of
    them hardly at all.
    """
    return (units + 3) / 4 if units > 3 else 1


def critical(units: int) -> float:
    """How many standard errors a 95% interval over so many units reaches to each side."""
    return float(stdtrit(freedom(units), UPPER))


def two_sided_p(difference: ArrayLike, error: ArrayLike, units: ArrayLike) -> NDArray[np.float64]:
    """Of the test that goes with `critical`, for one difference or for several."""
    degrees = np.vectorize(freedom, otypes=[float])(units)
    return 2 * stdtr(degrees, -np.abs(np.divide(difference, error)))


def paired_t(differences: ArrayLike) -> Estimate:
    """The mean of one difference per topic, with its t interval."""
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
        elif len(values) < FEWEST_TOPICS:
            found[index] = TopicMean(float(values.mean()), reason=TOO_FEW_TOPICS)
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
    p = two_sided_p(mean, error, topics)
    return [TopicMean(*row) for row in np.column_stack([mean, mean - margin, mean + margin, *ends, p]).tolist()]


def jackknife_margin(without_each: NDArray[np.float64], units: int | None = None) -> float:
    """Half the width of a 95% interval, from an estimate's values with each unit left out in turn.

    `units` is how many of them bear on the estimate, if not all do.
    """
    return critical(units or len(without_each)) * math.sqrt(len(without_each) - 1) * float(without_each.std())


def moments(columns: NDArray[np.float64], labels: NDArray[np.intp]) -> NDArray[np.float64]:
    """For each label, the matrix of the columns' sums of products over its rows."""
    order = np.argsort(labels, kind="stable")
    return np.stack([rows.T @ rows for rows in np.split(columns[order], np.cumsum(np.bincount(labels))[:-1])])


def less_cell_means(values: NDArray[np.float64], labels: NDArray[np.intp]) -> NDArray[np.float64]:
    return values - (np.bincount(labels, values) / np.bincount(labels))[labels]
