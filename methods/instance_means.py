"""Means over instances, each of which gives one number, with 95% intervals."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from .inference import UPPER, Estimate

FEWEST_INSTANCES = 5
TOO_FEW = f"fewer than {FEWEST_INSTANCES} instances"
_ROUNDING = 1e-12


def instance_mean(values: ArrayLike, top: float | None = None) -> Estimate:
    """Student's interval; or, for values from 0 to `top`, Wilson's at the effective number of instances.

    That number is p(1 − p) over the mean's variance. The interval then stays in range, covers where wins are rare,
    and exists when no instance wins, all of which Student's fails to do.
    """
    ordered = np.sort(np.asarray(values, dtype=np.float64))
    if not (count := ordered.size):
        return Estimate(None, reason="no instance has it")
    mean = float(ordered.mean())
    if count < FEWEST_INSTANCES:
        return Estimate(mean, reason=TOO_FEW)
    t, variance = float(stdtrit(count - 1, UPPER)), float(ordered.var(ddof=1)) / count
    alike = ordered[-1] - ordered[0] < _ROUNDING
    if alike and (top is None or _ROUNDING < mean < top - _ROUNDING):
        return Estimate(mean, reason="the same on every instance")
    if top is None:
        return Estimate(mean, mean - t * math.sqrt(variance), mean + t * math.sqrt(variance))
    p = min(max(mean / top, 0.0), 1.0)
    pull = t * t / (count if alike else p * (1 - p) * top * top / variance)
    centre, margin = (p + pull / 2) / (1 + pull), math.sqrt(pull * p * (1 - p) + pull * pull / 4) / (1 + pull)
    return Estimate(mean, min(mean, top * max(centre - margin, 0)), max(mean, top * min(centre + margin, 1)))
