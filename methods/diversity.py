"""How varied a collection of embeddings is, by cosine distance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Copies of one text differ by rounding alone. Left in, that noise would pass for a baseline and be divided by.
_ROUNDING = 1e-10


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
    """exp of the entropy of the eigenvalues of K/n: 1 for n copies, n for n orthogonal vectors."""
    eigenvalues = np.linalg.eigvalsh(similarities / len(similarities))
    eigenvalues = eigenvalues[eigenvalues > _ROUNDING]
    eigenvalues /= eigenvalues.sum()
    return float(np.exp(-np.sum(eigenvalues * np.log(eigenvalues))))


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
