"""Least squares within groups, with intervals from a jackknife over topics."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .inference import FEWEST_TOPICS, TOO_FEW_TOPICS, Estimate, jackknife_margin, less_cell_means, moments


def within_regression(x: NDArray[np.float64], y: ArrayLike, groups: ArrayLike, topics: ArrayLike) -> list[Estimate]:
    """One coefficient per column of `x`, each group having its own intercept. Groups must nest in topics.

    A coefficient that the data cannot tell from the others has no value. Its n is the topics in which it varies.
    """
    group, topic = (np.unique(np.asarray(labels), return_inverse=True)[1] for labels in (groups, topics))
    design = np.column_stack([less_cell_means(column, group) for column in x.T])
    outcome = less_cell_means(np.asarray(y, dtype=np.float64), group)
    # Centring leaves rounding in a column that is constant within groups, and scaling would blow that up.
    lengths = np.linalg.norm(design, axis=0)
    lengths[lengths < 1e-9] = np.inf
    own = moments(np.column_stack([design / lengths, outcome]), topic)
    whole = own.sum(axis=0)
    products = np.stack([whole, *(whole - own)])
    # The columns have length 1, so an eigenvalue this small is rounding.
    sizes, axes = np.linalg.eigh(products[:, :-1, :-1])
    kept = sizes > 1e-10
    identified = (axes**2 * kept[:, None]).sum(axis=2) > 1 - 1e-6
    along = np.einsum("tca,tc->ta", axes, products[:, :-1, -1]) / np.where(kept, sizes, np.inf)
    slopes = np.einsum("tca,ta->tc", axes, along) / lengths

    def estimate(column: int) -> Estimate:
        if not identified[0, column]:
            return Estimate(None, reason="it does not vary apart from the other terms")
        value, varies = float(slopes[0, column]), own[:, column, column] > 1e-12
        if varies.sum() < FEWEST_TOPICS:
            return Estimate(value, reason=TOO_FEW_TOPICS)
        if len(outcome) - (group.max() + 1) <= kept[0].sum():
            return Estimate(value, reason="as many terms as observations")
        if not identified[1:, column].all():
            return Estimate(value, reason="it rests on a single topic")
        margin = jackknife_margin(slopes[1:, column], int(varies.sum()))
        return Estimate(value, value - margin, value + margin)

    return [estimate(column) for column in range(x.shape[1])]
