"""A 95% interval for a share whose trials come in clusters. `sql/bias/audit_rates.sql` has the same one."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from .inference import UPPER

FEWEST_CLUSTERS = 3
_Z_SQUARED = float(ndtri(UPPER)) ** 2


def share_interval(hits: ArrayLike, trials: ArrayLike) -> tuple[float, float] | None:
    """A score interval for the sum of the clusters' `hits` over that of their `trials`; None below three clusters.

    A few clusters can all miss a rare kind, such as the papers that a model refuses, and then their spread says
    nothing of it. So a higher share is tested with the variance that it would have if it came from unseen clusters
    that hit throughout, and a lower share likewise. For equal clusters that each hit or miss whole, this is
    Wilson's interval, but for the jackknife's n - 1.
    """
    counts, sizes = np.asarray(hits, dtype=np.float64), np.asarray(trials, dtype=np.float64)
    if (clusters := np.count_nonzero(sizes)) < FEWEST_CLUSTERS:
        return None
    total = sizes.sum()
    share = float(counts.sum() / total)
    variance = (clusters - 1) / clusters * float(np.square((counts - share * sizes) / (total - sizes)).sum())
    spread, pull = _Z_SQUARED * variance, _Z_SQUARED * float(np.square(sizes / total).sum())

    def reach(room: float) -> float:
        """The d at which d² = spread (1 - d / room) + pull d (room - d)."""
        slope = pull * room - spread / max(room, 1e-12)
        return (slope + math.sqrt(slope * slope + 4 * (1 + pull) * spread)) / (2 + 2 * pull)

    return max(0.0, share - reach(share)), min(1.0, share + reach(1 - share))
