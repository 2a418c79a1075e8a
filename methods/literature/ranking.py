"""Papers in order of similarity to one topic."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

Indices = NDArray[np.integer]
Vectors = NDArray[np.float32]


def as_matrix(embeddings: pl.Series) -> Vectors:
    return embeddings.list.to_array(len(embeddings[0])).to_numpy()


@dataclass(frozen=True)
class Ranking:
    """`order` lists the papers, best first, and `place` is its inverse. The earlier paper wins a tie."""

    similarity: NDArray[np.float64]
    order: Indices
    place: Indices

    @classmethod
    def of(cls, vectors: Vectors, topic: Vectors) -> Self:
        # Unlike @, einsum makes no double-precision copy of the vectors.
        products = np.einsum("ij,j->i", vectors, topic.astype(np.float64))
        # The last bits depend on the processor, and must not break ties.
        similarity = products.round(10)
        order = np.argsort(-similarity, kind="stable")
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        return cls(similarity, order, place)

    def best_first(self, papers: Indices) -> list[int]:
        return self.order[np.sort(self.place[papers])].tolist()
