"""How far raters agree, with 95% intervals. Where a statistic is undefined there is no number, and a reason.

Intervals rest on the standard error of a jackknife that leaves out one unit at a time. A unit is a topic, since a
topic's ideas are alike, and an item only where items have no topic.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit

from .inference import critical, two_sided_p

STATISTICS = ("kappa", "icc_a1", "icc_c1", "spearman", "mae")
DRAWS = 2_000
FEWEST_UNITS = 3
FEWEST_ITEMS = 3
# Each level weighs the same in a macro-F1, so one that is rare or unseen moves it more than a jackknife can show.
FEWEST_AT_A_LEVEL = 30
# More units than this are left out in groups, which keeps the cost linear in the items.
_MOST_GROUPS = 200
_ROUNDING = 1e-12

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]


@dataclass(frozen=True)
class Measured:
    """`boot_low` and `boot_high` are the percentile bootstrap of topics, for kappa and the ICCs.

    `p` is of the two-sided test against chance, where there is a value that chance would give.
    """

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    boot_low: float | None = None
    boot_high: float | None = None
    p: float | None = None


@dataclass(frozen=True)
class _Scale:
    """One on which a statistic's error is nearly symmetric: the way there and back, and the first's slope."""

    least: float
    most: float
    there: Callable[[float], float]
    back: Callable[[float], float]
    slope: Callable[[float], float]


_FISHER = _Scale(-1, 1, math.atanh, math.tanh, lambda r: 1 / (1 - r * r))
_LOGIT = _Scale(0, 1, logit, expit, lambda share: 1 / (share * (1 - share)))
_SCALES = {
    "mae": _Scale(0, math.inf, math.log, math.exp, lambda error: 1 / error),
    "macro_f1": _LOGIT,
    "proportion": _LOGIT,
}


@dataclass(frozen=True)
class Units:
    """`groups` numbers, for each row, what is left out with it; `count` is the topics or items."""

    groups: Codes
    count: int
    are_topics: bool

    @classmethod
    def of(cls, topics: ArrayLike | None, items: ArrayLike) -> "Units":
        names, codes = np.unique(np.asarray(items if topics is None else topics), return_inverse=True)
        if len(names) > _MOST_GROUPS:
            codes = (np.random.default_rng(0).permutation(len(names)) % _MOST_GROUPS)[codes]
        return cls(codes, len(names), topics is not None)

    @property
    def size(self) -> int:
        return min(self.count, _MOST_GROUPS)

    @property
    def jackknife(self) -> Floats:
        """Each group's weight in the whole sample, then in each sample that lacks one group."""
        return np.vstack([np.ones(self.size), 1 - np.eye(self.size)])

    def sums(self, values: Floats) -> Floats:
        return np.stack([np.bincount(self.groups, column, self.size) for column in values.T], axis=1, dtype=np.float64)


def agreement(scores: Floats, units: Units, seed: int = 0) -> dict[str, Measured]:
    """Of items by raters, with no gaps. Among more than two raters, Spearman and MAE are means over the pairs."""
    if len(scores) < FEWEST_ITEMS:
        return dict.fromkeys(STATISTICS, Measured(None, reason="fewer than three were scored by all"))
    return _measured(_replicates(scores, units, _weights(units, seed)), units)


def mean_of_pairs(scores: Floats, units: Units, seed: int = 0) -> dict[str, Measured]:
    """Of items by raters, with NaN for a gap. A pair weighs as many items as it shares, or none where undefined."""
    weights = _weights(units, seed)
    totals: dict[str, Floats] = {}
    for pair in combinations(range(scores.shape[1]), 2):
        shared = ~np.isnan(scores[:, pair]).any(axis=1)
        if shared.sum() < FEWEST_ITEMS:
            continue
        own = Units(units.groups[shared], units.count, units.are_topics)
        items = weights @ np.bincount(own.groups, minlength=units.size)
        for name, values in _replicates(scores[shared][:, pair], own, weights).items():
            weight = items[: len(values)] * ~np.isnan(values)
            totals[name] = totals.get(name, 0) + np.stack([np.nan_to_num(values) * weight, weight])
    if not totals:
        return dict.fromkeys(STATISTICS, Measured(None, reason="no two raters share three"))
    return _measured({name: _ratio(total[0], total[1]) for name, total in totals.items()}, units)


def mean(values: Floats, units: Units, *, chance: float | None = None) -> Measured:
    """Of correlations; or of zeros and ones, whose share by `chance` is then given."""
    if not len(values):
        return Measured(None, reason="nothing to compare")
    means = _means(values, units, units.jackknife)
    return _interval("spearman", means, units) if chance is None else _interval("proportion", means, units, chance)


def auc(labels: NDArray[np.bool_], scores: Floats, units: Units) -> Measured:
    """The chance that a true label has a higher score than a false one, ties counting half."""
    if labels.all() or not labels.any():
        return Measured(None, reason="people's marks do not vary" if len(labels) else "nothing to compare")
    codes = np.unique(scores, return_inverse=True)[1]

    def without(group: int) -> float:
        kept = units.groups != group
        true, false = labels[kept].sum(), (~labels[kept]).sum()
        return 2 * _centred_ranks(codes[kept])[labels[kept]].sum() / (true * false) if true and false else math.nan

    # Somers' D is 2 AUC - 1, and Fisher's scale for it is the logit's for the AUC.
    replicates = np.array([without(group) for group in range(-1, units.size)])
    # Where a rare label has not yet met a rare score, the jackknife sees less spread than shuffled labels would give.
    shuffled = 2 * math.sqrt(_centred_ranks(codes).var() / (labels.sum() * (~labels).sum() * (len(labels) - 1)))
    found = _interval("somers_d", replicates, units, least_error=shuffled)
    value, low, high = (None if d is None else (d + 1) / 2 for d in (found.value, found.low, found.high))
    return Measured(value, low, high, found.reason, p=found.p)


def nearest_level(scores: Floats) -> Floats:
    """Halves go up, also where mapping between scales left one a hair short."""
    return np.floor(scores + 0.5 + 1e-9)


def macro_f1(labels: Floats, predicted: Floats, units: Units, scale_levels: int) -> Measured:
    """The mean F1 of the levels that occur among the labels or the predictions, both rounded to whole levels."""
    if len(labels) < FEWEST_ITEMS:
        return Measured(None, reason="fewer than three were scored by all")
    truth, guess = nearest_level(labels)[:, None], nearest_level(predicted)[:, None]
    levels = np.union1d(truth, guess)
    hits = units.jackknife @ units.sums(2.0 * ((truth == levels) & (guess == levels)))
    named = units.jackknife @ units.sums(1.0 * (truth == levels) + (guess == levels))
    found = _interval("macro_f1", np.nan_to_num(_ratio(hits, named)).mean(axis=1), units)
    if (named[0] >= FEWEST_AT_A_LEVEL).sum() < scale_levels:
        return Measured(found.value, reason=f"a level of the scale occurs fewer than {FEWEST_AT_A_LEVEL} times")
    return found


def _weights(units: Units, seed: int) -> Floats:
    """The jackknife's rows, followed by the bootstrap's where the units are topics."""
    if not units.are_topics or units.size < FEWEST_UNITS:
        return units.jackknife
    draws = np.random.default_rng(seed).multinomial(units.size, np.full(units.size, 1 / units.size), DRAWS)
    return np.vstack([units.jackknife, draws], dtype=np.float64)


def _replicates(scores: Floats, units: Units, weights: Floats) -> dict[str, Floats]:
    pairs = list(combinations(scores.T, 2))
    jackknife = weights[: units.size + 1]
    return _from_moments(scores, units, weights) | {
        "spearman": np.mean([_spearman(x, y, units) for x, y in pairs], axis=0),
        "mae": _means(np.mean([abs(x - y) for x, y in pairs], axis=0), units, jackknife),
    }


def _from_moments(scores: Floats, units: Units, weights: Floats) -> dict[str, Floats]:
    """Quadratic weights make kappa a ratio of moments, so it needs no categories and keeps the scores' spacing.

    Among more than two raters it is Conger's. The ICCs are McGraw and Wong's, for a single rater.
    """
    k = scores.shape[1]
    centred = scores - scores.mean()
    terms = np.column_stack([np.ones(len(scores)), (centred**2).sum(axis=1), centred.sum(axis=1) ** 2, centred])
    sums = weights @ units.sums(terms)
    n = sums[:, 0]
    moments = _ratio(sums, n[:, None])
    means = moments[:, 3:]
    variance = (moments[:, 1] - (means**2).sum(axis=1)) / k
    covariance = (moments[:, 2] - means.sum(axis=1) ** 2 - k * variance) / (k * (k - 1))
    offset = means.var(axis=1, ddof=1)
    # The mean squares of the analysis of variance divide by n - 1, where the moments above divide by n.
    unbiased = _ratio(n, n - 1)
    residual = unbiased * (variance - covariance)
    return {
        "kappa": _ratio(covariance, variance + offset),
        "icc_a1": _ratio(unbiased * covariance, unbiased * variance + offset - _ratio(residual, n)),
        "icc_c1": _ratio(covariance, variance),
    }


def _spearman(x: Floats, y: Floats, units: Units) -> Floats:
    codes = [np.unique(scores, return_inverse=True)[1] for scores in (x, y)]

    def without(group: int) -> float:
        kept = units.groups != group
        first, second = (_centred_ranks(own[kept]) for own in codes)
        spread = math.sqrt((first @ first) * (second @ second))
        return float(first @ second) / spread if spread else math.nan

    values = np.full(units.size + 1, without(-1))
    for group in np.unique(units.groups):
        values[group + 1] = without(group)
    return values


def _centred_ranks(codes: Codes) -> Floats:
    ties = np.bincount(codes)
    return (np.cumsum(ties) - ties / 2 - len(codes) / 2)[codes]


def _means(values: Floats, units: Units, weights: Floats) -> Floats:
    sums = weights @ units.sums(np.column_stack([values, np.ones(len(values))]))
    return _ratio(sums[:, 0], sums[:, 1])


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > _ROUNDING, below, np.nan)


def _measured(replicates: Mapping[str, Floats], units: Units) -> dict[str, Measured]:
    return {name: _interval(name, values, units) for name, values in replicates.items()}


def _interval(
    name: str, replicates: Floats, units: Units, chance: float | None = None, least_error: float = 0
) -> Measured:
    value, partial, drawn = float(replicates[0]), replicates[1 : units.size + 1], replicates[units.size + 1 :]
    unit = "topic" if units.are_topics else "item"
    if math.isnan(value):
        return Measured(None, reason="the scores do not vary")
    value = round(value, 12) + 0.0
    if units.size < FEWEST_UNITS:
        return Measured(value, reason=f"fewer than three {unit}s")
    if np.isnan(partial).any():
        return Measured(value, reason=f"undefined without one {unit}")
    if np.ptp(partial) < 1e-9:
        return Measured(value, reason=f"the same without any one {unit}")
    scale = _SCALES.get(name, _FISHER)
    if not scale.least < value < scale.most:
        return Measured(value, reason="at the end of its scale")
    error = max(float(partial.std()) * math.sqrt(units.size - 1) * scale.slope(value), least_error)
    low, high = (float(scale.back(scale.there(value) + side * critical(units.size) * error)) for side in (-1, 1))
    chance, p = 0.0 if scale is _FISHER else chance, None
    if chance is not None:
        p = float(two_sided_p(scale.there(value) - scale.there(chance), error, units.size))
    drawn = drawn[~np.isnan(drawn)]
    boot_low, boot_high = np.quantile(drawn, [0.025, 0.975]).tolist() if len(drawn) else (None, None)
    return Measured(value, low, high, None, boot_low, boot_high, p)
