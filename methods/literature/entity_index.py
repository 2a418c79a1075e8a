"""Which papers mention which entities."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from .ranking import Indices, Ranking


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
