"""Two principal components, for pictures only."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Above this many rows and columns a full decomposition takes seconds, and all but two of its axes are thrown away.
_LARGE = 200


@dataclass(frozen=True)
class Plane:
    coordinates: NDArray[np.float64]
    # Each axis's share of the variance; None where the points coincide.
    explained: tuple[float, float] | None


def principal_plane(vectors: ArrayLike) -> Plane:
    """Each axis points towards its most extreme point, so that the picture never flips between runs."""
    centred = np.array(vectors, dtype=np.float64)
    centred -= centred.mean(axis=0)
    coordinates = np.zeros((len(centred), 2))
    total = float(np.vdot(centred, centred))
    if total < 1e-10:
        return Plane(coordinates, None)

    if min(centred.shape) > _LARGE:
        # Imported here because it is slow to load and small studies never need it.
        from scipy.sparse.linalg import svds

        left, sizes, _ = svds(centred, k=2, rng=np.random.default_rng(0))
    else:
        left, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    largest = np.argsort(-sizes, kind="stable")[:2]
    coordinates[:, : len(largest)] = np.asarray(left)[:, largest] * sizes[largest]
    extremes = coordinates[np.abs(coordinates).argmax(axis=0), [0, 1]]
    coordinates *= np.where(extremes < 0, -1, 1)
    first, second = (coordinates**2).sum(axis=0) / total
    return Plane(coordinates, (float(first), float(second)))
