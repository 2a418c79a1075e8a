"""What a set of ideas is worth: each card's quality, counted only as far as the card differs from the others."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

FORMAT_BONUS = 0.05
FREE_TOKENS = 1000
MOST_LENGTH_PENALTY = 3.0
LEAST_DARLING_WEIGHT = 0.1


def _checked(quality: ArrayLike, distances: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    try:
        q, d = np.asarray(quality, dtype=np.float64), np.asarray(distances, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError("quality must be a list of K numbers, and distances a K×K matrix of numbers") from None
    if q.ndim != 1 or not q.size or d.shape != (q.size, q.size):
        raise ValueError(f"needs K ≥ 1 qualities and a K×K matrix; got shapes {q.shape} and {d.shape}")
    apart = ~np.eye(q.size, dtype=bool)
    for name, values in (("quality", q), ("distance", d[apart])):
        if not ((values >= 0) & (values <= 1)).all():
            raise ValueError(f"every {name} must be a number from 0 to 1; leave out a set that lacks one")
    if not np.allclose(d[apart], d.T[apart], atol=1e-6):
        raise ValueError("distances must be symmetric: give both halves of the matrix")
    return q, d


def card_rewards(quality: ArrayLike, distances: ArrayLike) -> list[float]:
    """Each card's quality times its distance to the nearest card written before it; the first's distance is 1."""
    q, d = _checked(quality, distances)
    return [float(q[i] * d[i, :i].min(initial=1)) for i in range(q.size)]


def set_reward(quality: ArrayLike, distances: ArrayLike) -> float:
    """Σ qᵢ · min over j < i of dᵢⱼ, in written order, from 0 to K. The matrix's diagonal is not read."""
    return sum(card_rewards(quality, distances))


def creative_utility(quality: ArrayLike, distances: ArrayLike, gamma: float = 0.9) -> float:
    """Σ γ^(i−1) qᵢdᵢ / Σ γ^(i−1), from 0 to 1.

    The cards are taken greedily, by quality times the distance to the nearest card already taken.
    The earlier card wins a tie.
    """
    q, d = _checked(quality, distances)
    if not 0 <= gamma <= 1:
        raise ValueError(f"gamma must be from 0 to 1, not {gamma}")
    nearest, left, gains = np.ones(q.size), list(range(q.size)), []
    while left:
        # Rounded, so that a tie such as 1 × 5/12 against ½ × 10/12 is not decided by the last bit.
        best = max(left, key=lambda card: round(q[card] * nearest[card], 12))
        gains.append(q[best] * nearest[best])
        left.remove(best)
        nearest = np.minimum(nearest, d[best])
    return float(np.average(gains, weights=gamma ** np.arange(q.size)))


def set_yield(quality: ArrayLike, distances: ArrayLike, quality_bar: float, distance_bar: float) -> int:
    """The size of the largest subset whose qualities and pairwise distances all reach their bars."""
    # A study without idea sets should not pay for the import.
    import networkx as nx

    q, d = _checked(quality, distances)
    good = np.flatnonzero(q.round(12) >= quality_bar)
    far = nx.Graph()
    far.add_nodes_from(good)
    far.add_edges_from((a, b) for a in good for b in good if a < b and round(d[a, b], 12) >= distance_bar)
    return max(map(len, nx.find_cliques(far)), default=0)


def darling_rewards(quality: ArrayLike, distances: ArrayLike, same_within: float) -> list[float]:
    """For n single cards of one prompt: qᵢ · max(0.1, (n − size of the card's meaning class) / (n − 1)).

    A card joins the first class whose first card is no farther than `same_within`.
    """
    q, d = _checked(quality, distances)
    if q.size < 2:
        raise ValueError("DARLING compares a prompt's cards, so it needs two or more")
    classes: list[int] = []
    for card in range(q.size):
        classes.append(next((first for first in dict.fromkeys(classes) if d[card, first] <= same_within), card))
    rarity = (q.size - np.bincount(classes)[classes]) / (q.size - 1)
    return (q * np.maximum(LEAST_DARLING_WEIGHT, rarity)).tolist()


def shaped(reward: float, tokens: int) -> float:
    """A well-formed reply's reward in training; `tokens` are those of its gaps, claims and methods."""
    return reward + FORMAT_BONUS - min(max(0.0, tokens / FREE_TOKENS - 1), MOST_LENGTH_PENALTY)


def judged_distance(similarities: Sequence[float]) -> float:
    """The mean of (5 − s) / 4 over a judge's similarities, each from 1 to 5."""
    return sum((5 - similarity) / 4 for similarity in similarities) / len(similarities)
