"""How varied a collection of embeddings is, by cosine distance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import entr, gammaln, softmax

# Copies of one text differ by rounding alone. Left in, that noise would pass for a baseline and be divided by.
_ROUNDING = 1e-10
# Small subsamples vary most and cost least, so each size gets as many as hold about `_DRAWN` ideas in all.
_DRAWN, _WINDOWS = 1000, 10


@dataclass(frozen=True)
class Spread:
    """The measures that need a whole cell. Each is None where it has no pair to work on."""

    between_set: float | None
    overall: float | None
    nearest_neighbour: float | None
    vendi: float | None


def unit_rows(vectors: ArrayLike) -> NDArray[np.float64]:
    """Stored vectors are float32, and so of unit length only to seven digits."""
    rows = np.asarray(vectors, dtype=np.float64)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def cosine_distances(vectors: ArrayLike) -> NDArray[np.float64]:
    """The square matrix of one minus cosine similarity, from 0 to 2."""
    rows = np.asarray(vectors, dtype=np.float64)
    products = rows @ rows.T
    lengths = np.sqrt(products.diagonal())
    distances = np.minimum(1 - products / np.outer(lengths, lengths), 2)
    distances[distances < _ROUNDING] = 0
    return distances


def vendi_score(similarities: NDArray[np.float64]) -> float:
    """exp of the entropy of the eigenvalues of K/n: 1 for n copies, n for n orthogonal vectors.

    Of a stack of matrices it is the mean.
    """
    eigenvalues = np.linalg.eigvalsh(similarities / similarities.shape[-1])
    eigenvalues[eigenvalues <= _ROUNDING] = 0
    eigenvalues /= eigenvalues.sum(axis=-1, keepdims=True)
    return float(np.exp(entr(eigenvalues).sum(axis=-1)).mean())


def subsampled(distances: NDArray[np.float64], size: int, seed: int) -> tuple[float, float]:
    """The mean nearest-neighbour distance and Vendi score of `size` of the ideas, which must be two or more."""
    ideas = len(distances)
    # An idea's k-th neighbour is its nearest if that one is drawn, and the other size - 2 lie further off.
    further = np.arange(ideas - 2, size - 3, -1)
    chances = softmax(gammaln(further + 1) - gammaln(further - size + 3))
    nearest = np.sort(distances, axis=1)[:, 1 : len(further) + 1].mean(axis=0) @ chances
    # Successive windows on a shuffled ring, so that every idea is drawn about equally often.
    rings = np.tile(np.arange(ideas), (max(2, _DRAWN // (_WINDOWS * size)), 1))
    rings = np.random.default_rng([seed, ideas, size]).permuted(rings, axis=1)
    windows = (np.arange(_WINDOWS)[:, None] * ideas // _WINDOWS + np.arange(size)) % ideas
    drawn = rings[:, windows].reshape(-1, size)
    return float(nearest), vendi_score(1 - distances[drawn[:, :, None], drawn[:, None, :]])


def spread(vectors: ArrayLike, groups: ArrayLike) -> Spread:
    """`groups` labels each vector with its literature set."""
    labels = np.asarray(groups)
    if len(labels) < 2:
        return Spread(None, None, None, None)
    distances = cosine_distances(vectors)
    others = ~np.eye(len(labels), dtype=bool)
    apart = labels[:, None] != labels[None, :]
    return Spread(
        between_set=float(distances[apart].mean()) if apart.any() else None,
        overall=float(distances[others].mean()),
        nearest_neighbour=float(distances.min(axis=1, where=others, initial=np.inf).mean()),
        vendi=vendi_score(1 - distances),
    )
