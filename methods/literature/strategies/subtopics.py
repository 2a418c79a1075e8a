"""`subtopics`: each set holds papers that belong together, and the next goes to another part of the topic."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ....studies.sections.literature import Mark
from ..network import Indices
from ..strategy import FILLER, Choice, Strategy, Supply, Topic, unlimited

SUBTOPIC, LIKED, NEAR_LIKED = "subtopic", "liked", "near_liked"
# The weight of a paper's fit to the topic, from 0 to 1, beside cosines.
FIT = 0.5
Values = NDArray[np.float64]


class Parts:
    """A topic's candidates, by their places in its ranking, and which of them have been shown."""

    def __init__(self, topic: Topic, size: int) -> None:
        self._network, self._size = topic.network, size
        self.papers = topic.ranking.order[: topic.sizes.subtopics]
        self._ids = topic.network.ids.gather(self.papers).to_list()
        self._centre = topic.network.vectors[self.papers].mean(axis=0, dtype=np.float64)
        self._vectors = self._centred(self.papers)
        self._cosines = self._vectors @ self._vectors.T
        signs = [topic.ranking.similarity[self.papers]]
        signs += [np.array([topic.scores[paper] for paper in self._ids])] if topic.scores else []
        self.fit = np.mean([(sign - sign.min()) / (np.ptp(sign) or 1) for sign in signs], axis=0)
        self.shown = np.zeros(len(self.papers), np.int64)
        self._together = np.zeros_like(self._cosines)

    def _centred(self, papers: Indices) -> Values:
        """Without what all of the topic's papers share, a cosine tells its parts apart."""
        vectors = self._network.vectors[papers] - self._centre
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)

    def among(self, ids: Sequence[str]) -> NDArray[np.bool_]:
        return np.isin(self._ids, ids)

    def nearness(self, ids: Sequence[str]) -> Values:
        """Each candidate's cosine to each of these papers that the corpus has."""
        return self._vectors @ self._centred(np.flatnonzero(self._network.ids.is_in(ids).to_numpy())).T

    def elsewhere(self, turn: Indices, worth: Values) -> list[int]:
        """The best of the sets that gather around one paper each. A paper of an earlier `turn` comes first."""
        due = turn == turn.min()
        worth = worth - self._cosines[:, self.shown > self.shown[due].min()].max(axis=1, initial=0)
        sets = [self.around([first], turn, worth + self._cosines[first]) for first in np.flatnonzero(due).tolist()]
        return max(sets, key=lambda members: round(float(worth[members].mean() + self._cohesion(members)), 10))

    def around(self, first: Sequence[int], turn: Indices, worth: Values) -> list[int]:
        """Fills a set. A paper that has stood beside the first ones yields to one that has not."""
        # The last bits depend on the processor, and must not break ties.
        order = np.lexsort((-worth.round(10), self._together[first].sum(axis=0), turn))
        return [*first, *order[~np.isin(order, first)][: self._size - len(first)]]

    def _cohesion(self, members: Sequence[int]) -> float:
        pairs = np.ix_(members, members)
        apart = (self._cosines[pairs] - self._together[pairs])[np.triu_indices(len(members), 1)]
        return apart.mean() if apart.size else 0

    def show(self, members: Sequence[int]) -> None:
        self.shown[members] += 1
        self._together[np.ix_(members, members)] += 1


def subtopic_sets(topic: Topic, size: int) -> Iterator[Choice]:
    parts = Parts(topic, size)
    # The liked marks, with the one whose turn is next in front.
    waiting: list[Mark] = []
    for number in count(1):
        marks = topic.settings.marks_for(number)
        liked = [mark for mark in marks if mark.liked and parts.nearness(mark.papers).size]
        waiting = [mark for mark in liked if mark.from_set == number] + [mark for mark in waiting if mark in liked]
        wanted = {paper for mark in liked for paper in mark.papers}
        unliked = [paper for mark in marks if not mark.liked for paper in mark.papers if paper not in wanted]
        turn = parts.shown + number * parts.among(unliked)
        worth = FIT * parts.fit - parts.nearness(unliked).max(axis=1, initial=0)
        again: list[int] = []
        if waiting:
            waiting.append(mark := waiting.pop(0))
            worth += parts.nearness(mark.papers).mean(axis=1)
            own = parts.among(mark.papers)
            again = [at for at in np.lexsort((-worth.round(10), parts.shown)) if own[at]][: (size + 1) // 3]
            members = parts.around(again, turn, worth)
        else:
            members = parts.elsewhere(turn, worth)
        reason = NEAR_LIKED if waiting else SUBTOPIC
        yield {
            int(parts.papers[at]): LIKED if at in again else FILLER if parts.shown[at] else reason
            for at in sorted(members, key=lambda at: (at not in again, -parts.fit[at].round(10), at))
        }
        parts.show(members)


SUBTOPICS = Strategy(
    "subtopics",
    "each set held similar papers from one part of the topic, and the next set went to another part",
    sequence=subtopic_sets,
    settings=("candidates", "marks"),
    supply=Supply("subtopics", ("candidates",), unlimited),
    repeats=True,
)
