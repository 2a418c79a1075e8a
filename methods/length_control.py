"""The win rate that cards would have if they were as long as their gold cards."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import expit

from .inference import Estimate, critical
from .instance_means import instance_mean

FEWEST_CLUSTERS = 10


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
