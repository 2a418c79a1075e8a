"""Where ideas lie against their papers, and which way a literature set moves them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .diversity import cosine_distances, unit_rows

# A mean of unit vectors that is shorter than this is rounding, and points nowhere.
_SHORTEST = 1e-6


def headings(vectors: ArrayLike) -> NDArray[np.float64]:
    """Each row at unit length, or NaN where it has no length."""
    rows = np.asarray(vectors, dtype=np.float64)
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return rows / np.where(lengths < _SHORTEST, np.nan, lengths)


def centroid(vectors: ArrayLike) -> NDArray[np.float64]:
    return unit_rows(vectors).mean(axis=0)


def distances_to_papers(ideas: ArrayLike, papers: ArrayLike) -> NDArray[np.float64]:
    """For each idea, its cosine distance to the papers' centroid, to the nearest, and the mean over them."""
    rows = unit_rows(ideas)
    each = 1 - rows @ unit_rows(papers).T
    return np.column_stack([1 - rows @ headings(centroid(papers)), each.min(axis=1), each.mean(axis=1)]).clip(0, 2)


def separation(centroids: ArrayLike) -> float | None:
    """The mean cosine distance between two of the centroids; None below two, or if one points nowhere."""
    rows = headings(centroids)
    if len(rows) < 2 or np.isnan(rows).any():
        return None
    return float(cosine_distances(rows)[np.triu_indices(len(rows), k=1)].mean())


def agreement(one: NDArray[np.float64], other: NDArray[np.float64]) -> tuple[float, float] | None:
    """The mean cosine similarity of two generators' directions for the same set, and for different sets.

    Row i of each is its unit direction for set i, or NaN. Only the sets that both have count, and it takes two.
    """
    shared = ~np.isnan(one[:, 0] + other[:, 0])
    if (sets := int(shared.sum())) < 2:
        return None
    one, other = one[shared], other[shared]
    same = float(np.vdot(one, other))
    return same / sets, (float(one.sum(axis=0) @ other.sum(axis=0)) - same) / (sets * (sets - 1))
