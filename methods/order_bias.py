"""Whether the order of two cards, more than their content, decides a judge's verdicts."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtrc

MOST_SHARE = 0.75
# The share of evenly matched cards that a sound judge may give to one place.
SLIGHT_LEAN = 0.6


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
