"""What the reward does not see, measured on instances that the model is not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from ...methods.idea_sets import creative_utility
from ...methods.idea_sets.judge_bias import order_decides
from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from ...studies.sections.training import Term
from ..calls import Calls
from ..idea_sets.cards import Card, Instance
from ..idea_sets.judges import CardEmbedder, CardJudge
from ..loaded import LoadedModels
from .curves import Point, mean_point
from .rewards import Measurers, Scores, score_sets

TERMS: tuple[Term, ...] = ("quality", "distance", "grounding")


@dataclass(frozen=True)
class Evaluators:
    """Who measures: for the reward, for the monitor's grounding and diversity, and held out."""

    rewarding: Measurers
    grounding: CardJudge | CardEmbedder | None
    embedder: CardEmbedder | None
    held_out: CardJudge | CardEmbedder | None


def evaluators_of(study: Study, calls: Calls) -> Evaluators:
    """Each model is loaded apart and in this process, or each would unload the last at every step."""
    assert study.training
    rewards, monitor = study.training.rewards, study.training.monitor

    def apart() -> Calls:
        return replace(calls, loaded=LoadedModels(), cluster=None)

    def judge(spec: ModelSpec | None) -> CardJudge | None:
        return spec and CardJudge(apart(), spec, study.prompts)

    def embedder(spec: ModelSpec | None) -> CardEmbedder | None:
        return spec and CardEmbedder(apart(), spec)

    own_judge, own_embedder = judge(rewards.judge), embedder(study.embedder)
    other_judge, other_embedder = judge(monitor and monitor.judge), embedder(monitor and monitor.embedder)
    rewarding: Measurers = {
        term: measurer for term in TERMS if (measurer := own_judge if rewards.judged(term) else own_embedder)
    }
    grounding = other_judge or rewarding.get("grounding")
    return Evaluators(rewarding, grounding, other_embedder or own_embedder, other_judge or other_embedder)


def monitor_sets(evaluators: Evaluators, step: int, written: Sequence[tuple[Instance, Sequence[Card]]]) -> list[Point]:
    """`written` has a set per instance, empty where it was malformed."""
    assert evaluators.embedder
    assert evaluators.grounding
    sets = [(instance, cards) for instance, cards in written if cards]
    own = score_sets({"quality": evaluators.rewarding["quality"], "distance": evaluators.rewarding["distance"]}, sets)
    grounded = score_sets({"grounding": evaluators.grounding}, sets)
    held_out = (
        score_sets({"quality": evaluators.held_out, "distance": evaluators.held_out}, sets)
        if evaluators.held_out
        else []
    )
    measures = {
        "grounding": [scores.grounding.mean() for scores in grounded],
        "length": [fmean(card.words for card in cards) for _, cards in sets],
        "cross_prompt_diversity": _apart_from_other_prompts(evaluators.embedder, [cards for _, cards in sets]),
        "validation_quality": [scores.quality.mean() for scores in own],
        "validation_distance": [scores.pairwise.mean() for scores in own],
        "validation_utility": list(map(_utility, own)),
        "validation_malformed": [not cards for _, cards in written],
        "validation_unscored": [
            not all(scores.whole for scores in one) for one in zip(own, grounded, held_out or own, strict=True)
        ]
        + [False] * (len(written) - len(sets)),
    }
    if evaluators.held_out:
        measures["held_out_quality"] = [scores.quality.mean() for scores in held_out]
        measures["held_out_utility"] = list(map(_utility, held_out))
    for name, scores in (("validation", own), ("held_out", held_out)):
        if order_decides([wins for one in scores for wins in one.orders]):
            measures |= {f"{name}_quality": [], f"{name}_utility": [], f"{name}_order_decides": [True]}
    return [mean_point(step, measure, values) for measure, values in measures.items()]


def _utility(scores: Scores) -> float | None:
    return creative_utility(scores.quality, scores.distances) if scores.whole else None


def _apart_from_other_prompts(embedder: CardEmbedder, sets: Sequence[Sequence[Card]]) -> list[float]:
    """For each set, the mean cosine distance of its cards to the other sets' cards."""
    vectors = embedder.vectors(card.text for cards in sets for card in cards)
    if len(sets) < 2 or embedder.calls.estimates is not None:
        return []
    centres = np.array([np.mean([vectors[card.text] for card in cards], axis=0) for cards in sets], dtype=np.float64)
    similar = centres @ centres.T
    return (1 - (similar.sum(axis=1) - similar.diagonal()) / (len(sets) - 1)).tolist()
