"""Whether the order or the length of two cards, more than their content, decides a judge's verdicts."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtrc, expit

from ..statistics.inference import Estimate, critical
from ..statistics.instance_means import instance_mean

MOST_SHARE = 0.75
# The share of evenly matched cards that a sound judge may give to one place.
SLIGHT_LEAN = 0.6
FEWEST_CLUSTERS = 10


def order_decides(wins: ArrayLike, level: float = 0.02) -> bool:
    """`wins` has a row per card: 1 or 0 for whether it won shown first, and shown second. A row with a NaN is left out.

    It does if over three quarters of the verdicts go to one place, or over three quarters of the cards change their
    verdict with the order, and a share of `SLIGHT_LEAN` would rarely give so many. A sound judge comes nearest to both
    on evenly matched cards, where each verdict is a coin's toss. It also does if every verdict goes to one place.
    """
    both = np.asarray(wins, dtype=np.float64).reshape(-1, 2)
    change = np.diff(both[~np.isnan(both).any(axis=1)])
    if not (cards := len(change)):
        return False
    to_one_place, changed = cards + abs(int(change.sum())), int(np.count_nonzero(change))

    def beyond_chance(count: int, among: int) -> bool:
        return count > MOST_SHARE * among and bool(bdtrc(count - 1, among, SLIGHT_LEAN) < level)

    return to_one_place == 2 * cards or beyond_chance(to_one_place, 2 * cards) or beyond_chance(changed, cards)


def length_controlled_rate(wins: ArrayLike, gaps: ArrayLike, instances: ArrayLike) -> Estimate:
    """The logistic regression of `wins` on tanh(gap / the gaps' sample SD), predicted at a gap of 0.

    The 95% interval is `critical` for the instances, times the intercept's CR1 standard error.
    There is no value where the data do not determine that prediction.
    """
    won, gap = np.asarray(wins, dtype=np.float64), np.asarray(gaps, dtype=np.float64)
    cluster = np.unique(np.asarray(instances), return_inverse=True)[1]
    if not won.size:
        return Estimate(None, reason="no instance has it")
    if gap.min() > 0 or gap.max() < 0:
        return Estimate(None, reason=f"every card is {'longer' if gap[0] > 0 else 'shorter'} than its gold card")
    if not gap.any():
        return instance_mean(np.bincount(cluster, won) / np.bincount(cluster), top=1)
    if won.min() == won.max():
        return Estimate(float(won[0]), reason=f"{'every' if won[0] else 'no'} card won")
    winners, losers = gap[won == 1], gap[won == 0]
    if winners.min() >= losers.max() or winners.max() <= losers.min():
        return Estimate(None, reason="length alone separates wins from losses")

    design = np.column_stack([np.ones(gap.size), np.tanh(gap / gap.std(ddof=1))])

    def scores(slopes: NDArray[np.float64]) -> NDArray[np.float64]:
        return design * (expit(design @ slopes) - won)[:, None]

    def information(slopes: NDArray[np.float64]) -> NDArray[np.float64]:
        chance = expit(design @ slopes)
        return design.T @ (design * (chance * (1 - chance))[:, None])

    # A study without idea sets should not pay for the import.
    from scipy.optimize import minimize

    slopes = minimize(
        lambda slopes: np.logaddexp(0, (1 - 2 * won) * (design @ slopes)).sum(),
        np.zeros(2),
        method="trust-exact",
        jac=lambda slopes: scores(slopes).sum(axis=0),
        hess=information,
        options={"gtol": 1e-8},
    ).x
    value, count = float(expit(slopes[0])), int(cluster.max()) + 1
    if count < FEWEST_CLUSTERS:
        return Estimate(value, reason=f"fewer than {FEWEST_CLUSTERS} instances")
    influence = np.bincount(cluster, scores(slopes) @ np.linalg.pinv(information(slopes), hermitian=True)[0])
    correction = count / (count - 1) * (won.size - 1) / (won.size - 2)
    margin = critical(count) * math.sqrt(correction * float(influence @ influence))
    return Estimate(value, float(expit(slopes[0] - margin)), float(expit(slopes[0] + margin)))
