"""The corpus as the strategies see it: papers numbered in the order of their ids, ranked, linked and indexed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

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
        return cls._in_order(similarity, np.argsort(-similarity, kind="stable"))

    @classmethod
    def _in_order(cls, similarity: NDArray[np.float64], order: Indices) -> Self:
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        return cls(similarity, order, place)

    def led_by(self, chosen: NDArray[np.bool_]) -> Self:
        """With these papers before all others."""
        return self._in_order(self.similarity, self.order[np.argsort(~chosen[self.order], kind="stable")])

    def best_first(self, papers: Indices) -> list[int]:
        return self.order[np.sort(self.place[papers])].tolist()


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
    papers: pl.DataFrame
    citations: pl.DataFrame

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
            papers=papers.sort("paper_id"),
            citations=links.sort("citing", "cited").select("citing_id", "cited_id"),
        )

    def by_id(self, reasons: Mapping[int, str]) -> dict[str, str]:
        return {self.ids[paper]: reason for paper, reason in reasons.items()}


@dataclass(frozen=True)
class EntityIndex:
    """Entities are numbered in alphabetical order."""

    names: pl.Series
    by_paper: csr_array
    by_entity: csr_array

    @classmethod
    def of(cls, ids: pl.Series, entities: pl.DataFrame) -> Self:
        """`entities` has a list of `entities` for each `subject`, a paper's id."""
        mentions = (
            pl.DataFrame({"subject": ids})
            .with_row_index("paper")
            .join(entities, on="subject")
            .select("paper", "entities")
            .explode("entities")
            .drop_nulls()
        )
        names = mentions["entities"].unique().sort()
        mentions = (
            mentions.join(names.to_frame().with_row_index("entity"), on="entities").select("paper", "entity").unique()
        )
        by_paper = csr_array(
            (np.ones(mentions.height, np.int32), (mentions["paper"].to_numpy(), mentions["entity"].to_numpy())),
            shape=(len(ids), len(names)),
        )
        return cls(names, by_paper, csr_array(by_paper.T))

    def initial(self, topic_entities: Iterable[str], papers: Indices) -> Indices:
        of_topic = np.flatnonzero(self.names.is_in(list(topic_entities)).to_numpy())
        return np.union1d(of_topic, self.by_paper[papers].indices)

    def expansion(self, initial: Indices, count: int, cooccurrence: int) -> Indices:
        """The `count` rarest other entities that share `cooccurrence` papers with some one initial entity."""
        together = self.by_entity[initial] @ self.by_paper
        related = np.setdiff1d(together.indices[together.data >= cooccurrence], initial)
        return related[np.argsort(np.diff(self.by_entity.indptr)[related], kind="stable")][:count]

    def mentioning(self, *entities: Indices) -> Indices:
        return np.unique(self.by_entity[np.concatenate(entities)].indices)

    def matches(self, initial: Indices, ranking: Ranking, *, expansion: int, cooccurrence: int, cap: int) -> list[int]:
        """At most `cap` papers: the expansion is halved until they fit, and if none fits the most similar stay."""
        added = self.expansion(initial, expansion, cooccurrence)
        if len(self.mentioning(initial)) > cap:
            return ranking.best_first(self.mentioning(initial, added))[:cap]
        while len(papers := self.mentioning(initial, added[:expansion])) > cap:
            expansion //= 2
        return ranking.best_first(papers)
