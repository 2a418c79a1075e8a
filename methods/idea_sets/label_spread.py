"""How evenly cards spread over a taxonomy's labels, and how far from the gold cards, at an equal number of each.

Few cards lower an entropy and raise a distance, and a set's cards are not independent. So a draw takes one card from
each of so many instances, with those instances' gold cards, and the figures are means over seeded draws.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from ..statistics.inference import critical, two_sided_p

FEWEST_INSTANCES = 10
_DRAWS = 500
# With many instances a single draw varies little, and fewer draws keep the memory small.
_CARDS_DRAWN = 1_000_000

Codes = NDArray[np.intp]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Spread:
    """The chance figures are those of cards that trade places with their gold cards at random.

    `low`, `high` and `p` are of `entropy` minus `gold_entropy`.
    """

    entropy: float | None = None
    gold_entropy: float | None = None
    tvd: float | None = None
    tvd_chance: float | None = None
    jsd: float | None = None
    jsd_chance: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    reason: str | None = None


def label_spread(sets: Sequence[Sequence[int]], gold: Sequence[int] | None, kinds: int, size: int) -> Spread:
    """Each instance has the labels of its cards, from 0 to `kinds` - 1, and one of `gold`. A draw has `size`."""
    random, count = np.random.default_rng(0), len(sets)
    shape = (max(10, min(_DRAWS, _CARDS_DRAWN // count)), count)
    lengths = np.array([len(one) for one in sets])
    cards = np.concatenate(sets)[np.cumsum(lengths) - lengths + (random.random(shape) * lengths).astype(np.intp)]
    taken = random.permuted(np.broadcast_to(np.arange(count) < size, shape), axis=1)

    def shares(labels: Codes) -> Floats:
        return _tally(labels[taken].reshape(-1, size), kinds) / size

    own = shares(cards)
    entropy = float(_entropy(own).mean())
    if gold is None:
        return Spread(entropy)
    golds, traded = np.broadcast_to(np.asarray(gold), shape), random.random(shape) < 0.5
    theirs = shares(golds)
    tvd, jsd = _distances(own, theirs)
    tvd_chance, jsd_chance = _distances(shares(np.where(traded, golds, cards)), shares(np.where(traded, cards, golds)))
    found = Spread(entropy, gold_entropy := float(_entropy(theirs).mean()), tvd, tvd_chance, jsd, jsd_chance)
    if size < FEWEST_INSTANCES:
        return replace(found, reason=f"fewer than {FEWEST_INSTANCES} instances")
    error = float((_without_each(cards, kinds) - _without_each(golds[:1], kinds)).std()) * math.sqrt(count - 1)
    if error < 1e-9:
        return replace(found, reason="the same without any one instance")
    difference, margin = entropy - gold_entropy, critical(count) * error
    p = float(two_sided_p(difference, error, count))
    return replace(found, low=max(difference - margin, -1), high=min(difference + margin, 1), p=p)


def _tally(labels: Codes, kinds: int) -> Codes:
    draws = len(labels)
    return np.bincount((labels + kinds * np.arange(draws)[:, None]).ravel(), minlength=draws * kinds).reshape(-1, kinds)


def _entropy(shares: Floats) -> Floats:
    return entr(shares).sum(axis=-1) / math.log(shares.shape[-1])


def _distances(own: Floats, theirs: Floats) -> tuple[float, float]:
    """Total variation, and Jensen-Shannon divergence in bits."""
    nats = entr((own + theirs) / 2) - (entr(own) + entr(theirs)) / 2
    return float(abs(own - theirs).sum(axis=1).mean() / 2), float(nats.sum(axis=1).mean() / math.log(2))


def _without_each(labels: Codes, kinds: int) -> Floats:
    """The mean entropy of the draws without each instance in turn."""
    tally, others = _tally(labels, kinds), labels.shape[1] - 1
    terms = entr(tally / others)
    less_one = terms.sum(axis=1, keepdims=True) - terms + entr(np.maximum(tally - 1, 0) / others)
    return np.take_along_axis(less_one, labels, axis=1).mean(axis=0) / math.log(kinds)
