"""Least squares within groups, with intervals that allow for clusters."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from .inference import UPPER, Estimate, less_cell_means

FEWEST_CLUSTERS = 10


def within_regression(x: NDArray[np.float64], y: ArrayLike, groups: ArrayLike, clusters: ArrayLike) -> list[Estimate]:
    """One coefficient per column of `x`, each group having its own intercept. Groups must nest in clusters.

    Intervals are 95%: Student's t on one less than the clusters, times the CR1 standard error.
    A coefficient that the data cannot tell from the others has no value.
    """
    group, cluster = (np.unique(np.asarray(labels), return_inverse=True)[1] for labels in (groups, clusters))
    design = np.column_stack([less_cell_means(column, group) for column in x.T])
    outcome = less_cell_means(np.asarray(y, dtype=np.float64), group)
    # Centring leaves rounding in a column that is constant within groups, and scaling would blow that up.
    lengths = np.linalg.norm(design, axis=0)
    lengths[lengths < 1e-9] = np.inf
    design /= lengths
    gram = design.T @ design
    inverse = np.linalg.pinv(gram, rcond=1e-10, hermitian=True)
    identified = np.diag(inverse @ gram)
    slopes = inverse @ design.T @ outcome
    residuals = outcome - design @ slopes
    scores = np.column_stack([np.bincount(cluster, column * residuals) for column in design.T])
    count, rank = len(scores), round(float(identified.sum()))

    def estimate(column: int) -> Estimate:
        if identified[column] < 1 - 1e-6:
            return Estimate(None, reason="it does not vary apart from the other terms")
        value = float(slopes[column] / lengths[column])
        if count < FEWEST_CLUSTERS:
            return Estimate(value, reason=f"fewer than {FEWEST_CLUSTERS} sets")
        if len(outcome) - (group.max() + 1) <= rank:
            return Estimate(value, reason="as many terms as observations")
        correction = count / (count - 1) * (len(outcome) - 1) / (len(outcome) - rank)
        error = math.sqrt(correction) * float(np.linalg.norm(scores @ inverse[column]) / lengths[column])
        margin = float(stdtrit(count - 1, UPPER)) * error
        return Estimate(value, value - margin, value + margin)

    return [estimate(column) for column in range(x.shape[1])]
