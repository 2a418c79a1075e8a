"""Pearson's r over points that share topics. Its interval is the jackknife's over topics, on Fisher's z."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .inference import FEWEST_TOPICS, TOO_FEW_TOPICS, Estimate, jackknife_margin, less_cell_means, moments

# Both quantities are of order 1, so less than this is rounding.
_ROUNDING = 1e-12


def pearson(x: ArrayLike, y: ArrayLike, topics: ArrayLike, cells: ArrayLike | None = None) -> Estimate:
    """Given `cells`, which must nest in topics, each cell's mean is first taken from both quantities."""
    if cells is None:
        size = len(np.asarray(x))
        return _correlation(_centred([x, y], np.zeros(size)), np.ones((size, 1)), topics, spent=0)
    both = _centred([x, y], cells)
    return _correlation(both, both[:, :0], topics, spent=len(np.unique(np.asarray(cells))))


def partial_pearson(x: ArrayLike, y: ArrayLike, topics: ArrayLike, strategies: ArrayLike) -> Estimate:
    """Of what is left of both after additive effects of topic and strategy."""
    # There may be thousands of topics, so their means are subtracted and only the strategies take columns.
    names = np.asarray(strategies)
    columns = _centred([x, y, *(names == name for name in np.unique(names))], topics)
    return _correlation(columns[:, :2], columns[:, 2:], topics, spent=len(np.unique(np.asarray(topics))))


def _centred(columns: list[ArrayLike], cells: ArrayLike) -> NDArray[np.float64]:
    labels = np.unique(np.asarray(cells), return_inverse=True)[1]
    return np.column_stack([less_cell_means(np.asarray(column, dtype=np.float64), labels) for column in columns])


def _correlation(both: NDArray[np.float64], controls: NDArray[np.float64], topics: ArrayLike, spent: int) -> Estimate:
    """`spent` counts the means that were already taken out."""
    if len(both) - spent - (np.linalg.matrix_rank(controls) if controls.size else 0) < 2:
        return Estimate(None, reason="too few groups")
    own = moments(np.hstack([both, controls]), np.unique(np.asarray(topics), return_inverse=True)[1])
    whole = own.sum(axis=0)
    r, *others = _given_controls(np.stack([whole, *(whole - own)])).tolist()
    if math.isnan(r):
        return Estimate(None, reason="one of the quantities does not vary")
    if len(own) < FEWEST_TOPICS:
        return Estimate(r, reason=TOO_FEW_TOPICS)
    if 1 - abs(r) < 1e-9:
        return Estimate(r, reason="the points lie on one line")
    if not np.all(1 - np.abs(others) > 1e-9):
        return Estimate(r, reason="it rests on a single topic")
    margin = jackknife_margin(np.arctanh(others))
    return Estimate(r, math.tanh(math.atanh(r) - margin), math.tanh(math.atanh(r) + margin))


def _given_controls(products: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each matrix of sums of products, r of its first two columns given the rest. NaN where one does not vary."""
    across = products[:, :2, 2:]
    inverse = np.linalg.pinv(products[:, 2:, 2:], rcond=1e-10, hermitian=True)
    left = products[:, :2, :2] - across @ inverse @ across.transpose(0, 2, 1)
    squares = np.diagonal(left, axis1=1, axis2=2)
    varies = squares > _ROUNDING * np.diagonal(products[0])[:2] + _ROUNDING**2
    return (left[:, 0, 1] / np.sqrt(np.where(varies, squares, np.nan).prod(axis=1))).clip(-1, 1)
