"""The corpus as the strategies see it: papers numbered in the order of their ids, and the links among them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .ranking import Indices, Vectors, as_matrix


def columns_of(matrix: csr_array, row: int) -> Indices:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


@dataclass(frozen=True)
class Network:
    """An unknown year or citation count is NaN. `times_cited` includes citing papers that may not join a set."""

    ids: pl.Series
    vectors: Vectors
    years: NDArray[np.float64]
    citation_counts: NDArray[np.float64]
    times_cited: NDArray[np.int64]
    references: csr_array
    citers: csr_array

    @classmethod
    def of(cls, papers: pl.DataFrame, citations: pl.DataFrame, embeddings: pl.DataFrame) -> Self:
        times_cited = citations.group_by(paper_id="cited_id").agg(times_cited=pl.len().cast(pl.Int64))
        rows = (
            papers.select("paper_id", "published", "citation_count")
            .join(embeddings.select("paper_id", "embedding"), on="paper_id", how="left")
            .join(times_cited, on="paper_id", how="left")
            .sort("paper_id")
        )
        if rows["embedding"].has_nulls():
            raise ValueError("some papers have no embedding")
        numbers = rows.select("paper_id").with_row_index("number")
        links = citations.join(numbers.select(citing_id="paper_id", citing="number"), on="citing_id").join(
            numbers.select(cited_id="paper_id", cited="number"), on="cited_id"
        )
        references = csr_array(
            (np.ones(links.height, np.int32), (links["citing"].to_numpy(), links["cited"].to_numpy())),
            shape=(rows.height, rows.height),
        )
        return cls(
            ids=rows["paper_id"],
            vectors=as_matrix(rows["embedding"]),
            years=rows["published"].dt.year().cast(pl.Float64).to_numpy(),
            citation_counts=rows["citation_count"].cast(pl.Float64).to_numpy(),
            times_cited=rows["times_cited"].fill_null(0).to_numpy(),
            references=references,
            citers=csr_array(references.T),
        )
