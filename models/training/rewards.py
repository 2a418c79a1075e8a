"""What a step's rollouts earn, from a judge or from embeddings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from ...methods.idea_sets import darling_rewards, set_reward, shaped
from ...methods.idea_sets.judge_bias import order_decides
from ...studies.sections.training import Rewards, Term
from ..idea_sets.cards import Card, Instance
from ..idea_sets.judges import CardEmbedder, CardJudge

Measurers = Mapping[Term, CardJudge | CardEmbedder]
Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Rollout:
    """A malformed or cut-off reply has no `cards`. `tokens` are those of its gaps, claims and methods."""

    instance: Instance
    cards: tuple[Card, ...] = ()
    tokens: int = 0


@dataclass(frozen=True)
class Scores:
    """Of one set of cards, with NaN where a call failed. A term that was not measured is 1 throughout.

    `orders` has each card's quality when shown first and when shown second. An embedder's two are the same.
    """

    orders: Numbers
    distances: Numbers
    grounding: Numbers

    @property
    def quality(self) -> Numbers:
        return self.orders.mean(axis=1)

    @property
    def whole(self) -> bool:
        return not any(np.isnan(values).any() for values in (self.quality, self.distances, self.grounding))

    @property
    def pairwise(self) -> Numbers:
        return self.distances[np.triu_indices(len(self.quality), 1)]

    def worth(self, grounding_weight: float) -> Numbers:
        """Quality, of which an ungrounded card loses the weight's share. So a duplicate still adds nothing."""
        return self.quality * (1 - grounding_weight * (1 - self.grounding))


class OrderWatch:
    """Pools a run's verdicts on impact, to tell as early as it safely can that the order of the cards decides them."""

    # It is asked at every step, so it needs more evidence than one look at a leaderboard does.
    _LEVEL, _FEWEST_CARDS = 0.001, 24

    def __init__(self) -> None:
        self._wins = np.empty((0, 2))

    def decides(self, scores: Sequence[Scores]) -> bool:
        wins = np.vstack([self._wins, *(one.orders for one in scores)])
        self._wins = wins[~np.isnan(wins).any(axis=1)]
        return len(self._wins) >= self._FEWEST_CARDS and order_decides(self._wins, self._LEVEL)


def score_sets(measurers: Measurers, sets: Sequence[tuple[Instance, Sequence[Card]]]) -> list[Scores]:
    """All of a term's calls go out together."""
    items: dict[Term, list] = {
        "quality": [(card, instance.gold) for instance, cards in sets for card in cards],
        "distance": [pair for _, cards in sets for pair in combinations(cards, 2)],
        "grounding": [(instance, card) for instance, cards in sets for card in cards],
    }
    values = {term: iter(_measure(measurers.get(term), term, asked)) for term, asked in items.items()}

    def take(term: Term, count: int) -> Numbers:
        return np.array(list(islice(values[term], count)), dtype=np.float64)

    scores = []
    for size in (len(cards) for _, cards in sets):
        upper = np.zeros((size, size))
        upper[np.triu_indices(size, 1)] = take("distance", size * (size - 1) // 2)
        scores.append(Scores(take("quality", 2 * size).reshape(size, 2), upper + upper.T, take("grounding", size)))
    return scores


def _measure(measurer: CardJudge | CardEmbedder | None, term: Term, items: list) -> Sequence[float | None]:
    """Quality has two values an item, one for each order."""
    each = 2 if term == "quality" else 1
    if measurer is None or not items:
        return [1.0] * each * len(items)
    if isinstance(measurer, CardEmbedder):
        return np.repeat(getattr(measurer, term)(items), each).tolist()
    if term == "quality":
        return [one.value for impact in measurer.impact(items) for one in (impact.shown_first, impact.shown_second)]
    return [verdict.value for verdict in getattr(measurer, term)(items)]


def reward_rollouts(
    objective: str, settings: Rewards, measurers: Measurers, groups: Sequence[Sequence[Rollout]]
) -> tuple[list[float | None], list[Scores]]:
    """A reward per rollout, and the scores behind them. A group holds one prompt's rollouts.

    A malformed rollout earns 0. One whose reward needs a call that failed gets None, and so teaches nothing.
    """
    rollouts = [rollout for group in groups for rollout in group]
    if objective == "darling":
        sets = [(group[0].instance, [card for rollout in group for card in rollout.cards]) for group in groups]
    else:
        sets = [(rollout.instance, rollout.cards) for rollout in rollouts]
    used: Measurers = {term: measurers[term] for term in settings.terms(objective)}
    scores = score_sets(used, [(instance, cards) for instance, cards in sets if cards])
    earned = iter([value for one in scores for value in _earned(objective, settings, one)])

    def reward(rollout: Rollout) -> float | None:
        value = next(earned) if rollout.cards else 0.0
        return None if np.isnan(value) else shaped(value, rollout.tokens) if rollout.cards else value

    return list(map(reward, rollouts)), scores


def _earned(objective: str, settings: Rewards, scores: Scores) -> list[float]:
    worth = scores.worth(settings.grounding_weight)
    if objective == "quality":
        return [float(worth.sum())]
    if objective == "set_reward":
        return [set_reward(worth, scores.distances) if scores.whole else np.nan]
    if np.isnan(scores.distances).any():
        # Any card's class may turn on the missing distance.
        return [np.nan] * len(worth)
    weights = darling_rewards(np.ones(len(worth)), scores.distances, settings.same_within) if len(worth) > 1 else [1]
    return (worth * weights).tolist()
