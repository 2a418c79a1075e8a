"""Sets that move away from what came before: from the ideas so far when steered, and from earlier sets in `spread`."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...studies.sections.literature import Steering
from .drawing import FILLER, Choice
from .ranking import Ranking, Vectors

RELEVANT, UNUSED, FAR_FROM_IDEAS, FAR_FROM_SETS = "relevant", "unused", "far_from_ideas", "far_from_sets"
Values = NDArray[np.float64]


class Candidates:
    """A topic's most similar papers, and how near each is to anything that is to be avoided."""

    def __init__(self, papers: Sequence[int], vectors: ArrayLike, relevance: ArrayLike, settings: Steering) -> None:
        self._papers, self._settings = list(papers), settings
        self._places = {paper: place for place, paper in enumerate(papers)}
        self._vectors, self._relevance = np.asarray(vectors, np.float64), np.asarray(relevance, np.float64)
        self._nearest = np.zeros(len(papers))
        self._shown = np.zeros(len(papers), np.int64)

    @classmethod
    def of(cls, vectors: Vectors, ranking: Ranking, count: int, settings: Steering) -> Self:
        best = ranking.order[:count]
        return cls(best.tolist(), vectors[best], ranking.similarity[best], settings)

    def vectors(self, papers: Sequence[int]) -> Values:
        return self._vectors[[self._places[paper] for paper in papers]]

    def nearness(self, papers: Sequence[int]) -> Values:
        return self._nearest[[self._places[paper] for paper in papers]]

    def avoid(self, vectors: ArrayLike) -> None:
        for vector in np.asarray(vectors, np.float64):
            self._nearest = np.maximum(self._nearest, self._vectors @ vector)

    def take(self, count: int, reason: str, beside: Sequence[int] = (), retired: Sequence[int] = ()) -> Choice:
        """The best papers that no set has shown, one by one. Then, as fillers, those that were taken least often.

        `beside` are in the set already, and the `retired` come last of all.
        """
        taken: Choice = {}
        last = np.isin(self._papers, retired)
        for _ in range(count):
            members = [self._places[paper] for paper in (*beside, *taken)]
            worth = self._settings.relevance * self._relevance - self._nearest
            if members:
                worth += self._settings.cohesion * (self._vectors @ self._vectors[members].mean(axis=0))
            # The last bits depend on the processor, and must not break ties.
            best = next(at for at in np.lexsort((-worth.round(10), self._shown, last)) if at not in members)
            taken[self._papers[best]] = FILLER if self._shown[best] else reason
            self._shown[best] += 1
        return taken


def spread_sets(candidates: Candidates, size: int) -> Iterator[Choice]:
    reason = RELEVANT
    while True:
        yield (choice := candidates.take(size, reason))
        candidates.avoid(candidates.vectors(list(choice)))
        reason = FAR_FROM_SETS


class Rounds:
    """One generator's sets for one topic. `current` is the set to write from next."""

    def __init__(self, candidates: Candidates, size: int, settings: Steering) -> None:
        self.candidates, self._settings = candidates, settings
        self.current = candidates.take(size, RELEVANT)
        self._slot_leads = np.zeros(size, np.int64)

    def advance(self, leaning: ArrayLike, ideas: ArrayLike) -> list[int]:
        """Move on from the current set's `ideas`, and return how many components each of its papers led.

        `leaning` has a row for each component of those ideas, with a number for each paper in the prompt's order.
        """
        papers = list(self.current)
        size, rows = len(papers), np.reshape(leaning, (-1, len(papers))).round(10)
        leads = np.bincount(rows.argmax(axis=1), minlength=size)
        self._slot_leads += leads
        self.candidates.avoid(ideas)
        unused = [papers[at] for at in np.argsort(rows.sum(axis=0), kind="stable") if not leads[at]]
        kept = unused[: int(round(self._settings.keep * size, 10))]
        leaders = [paper for paper in papers if paper not in unused]
        fresh = iter(self.candidates.take(size - len(kept), FAR_FROM_IDEAS, kept, leaders).items())
        slots = [(paper, UNUSED) if paper in kept else next(fresh) for paper in papers]
        turns = [slots[by:] + slots[:by] for by in range(1, size)] or [slots]
        self.current = dict(min(turns, key=self._exposure) if self._settings.aim else turns[0])
        return leads.tolist()

    def _exposure(self, slots: Sequence[tuple[int, str]]) -> float:
        """How near to the ideas so far the papers are that stand where earlier leaders stood."""
        return round(float(self._slot_leads @ self.candidates.nearness([paper for paper, _ in slots])), 10)
