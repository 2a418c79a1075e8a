"""Whether ideas' reports of their sources fit their own leading papers better than each other's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

PERMUTATIONS = 20_000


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
