"""Balanced orders of a set's papers, and the permutation test of the sources that generators report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

PERMUTATIONS = 20_000


def balanced_orders(size: int, count: int, seed: int) -> list[list[int]]:
    """Permutations of range(size). Each run of `size` of them is a random Latin square, so it puts every item in
    every place once. A larger `count` keeps the earlier orders.
    """
    random = np.random.default_rng(seed)
    orders: list[list[int]] = []
    while len(orders) < count:
        items, rows, columns = (random.permutation(size) for _ in range(3))
        orders += items[(rows[:, None] + columns) % size].tolist()
    return orders[:count]


@dataclass(frozen=True)
class Matches:
    """Totals by component, which add up over groups. `other` gives each idea the mean over the others' reports."""

    own: NDArray[np.int64]
    other: NDArray[np.float64]
    # [permutations, components]
    permuted: NDArray[np.int64]

    @classmethod
    def of(cls, included: NDArray[np.bool_], seed: int, permutations: int = PERMUTATIONS) -> Self:
        """`included[i, j, c]`: idea j's report for component c holds idea i's leader. Whole reports are permuted."""
        ideas = len(included)
        own = np.trace(included, dtype=np.int64)
        orders = np.random.default_rng(seed).permuted(np.tile(np.arange(ideas), (permutations, 1)), axis=1)
        permuted = np.zeros((permutations, included.shape[2]), dtype=np.int64)
        for idea in range(ideas):
            permuted += included[idea].take(orders[:, idea], axis=0)
        return cls(own, (included.sum(axis=(0, 1)) - own) / (ideas - 1), permuted)

    def __add__(self, more: Self) -> Self:
        return type(self)(self.own + more.own, self.other + more.other, self.permuted + more.permuted)

    def p_value(self, components: Sequence[int]) -> float:
        """One-sided. The observed arrangement counts as one of the permutations, so it is never 0."""
        reached = self.permuted[:, components].sum(axis=1) >= self.own[list(components)].sum()
        return (1 + int(reached.sum())) / (1 + len(reached))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()
