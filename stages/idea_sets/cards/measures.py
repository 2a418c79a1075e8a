"""What judges and embedders say of the cards. A model that fails leaves rows that say so, and the others go on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import polars as pl

from ....models.calls import Calls, outage
from ....models.idea_sets.cards import CARD_FIELDS, Card, Instance
from ....models.idea_sets.judges import TAXONOMY, CardEmbedder, CardJudge, Verdict
from ....studies.model_spec import ModelSpec
from ....studies.schema import Study, required
from ....studies.sections.idea_sets import Measure
from ....warehouse.tables.idea_sets import CARD_DISTANCES, CARD_GROUNDING, CARD_IMPACT, CARD_LABELS, CARD_SIMILARITY
from .attribution import attribute_claims
from .writing import UNREADABLE_SOURCES, Row, WrittenCard, pairs_in_sets, with_gold

Item = TypeVar("Item")


def card_judges(study: Study, calls: Calls, measure: Measure) -> list[CardJudge]:
    """None where the study leaves the measure out."""
    section = required(study.idea_sets)
    specs = section.judges if measure in section.measures else ()
    return [CardJudge(calls, spec, study.prompts, section.attempts) for spec in specs]


def _embedders(study: Study, measure: Measure) -> tuple[ModelSpec, ...]:
    return study.embedders if measure in required(study.idea_sets).measures else ()


def embedded_verdicts(
    calls: Calls,
    spec: ModelSpec,
    measure: Callable[[CardEmbedder, Sequence[Item]], list[float]],
    items: Sequence[Item],
) -> list[Verdict]:
    try:
        return [Verdict("ok", value) for value in measure(CardEmbedder(calls, spec), items)]
    except Exception as error:
        failure = outage(error)
        calls.report(spec, [failure] * len(items), len(items))
        return [Verdict(failure.status, detail=failure.detail)] * len(items)


def _ending(verdict: Verdict) -> Row:
    return {"status": verdict.status, "rationale": verdict.rationale, "detail": verdict.detail}


def at_one_length(card: Card, other: Card) -> tuple[Card, Card]:
    """In each field, the longer text is cut to as many words as the shorter has."""

    def cut(own: Card, limit: Card) -> Card:
        words = {name: (getattr(own, name).split(), len(getattr(limit, name).split())) for name in CARD_FIELDS}
        return replace(own, **{name: " ".join(text[:most]) for name, (text, most) in words.items() if len(text) > most})

    return cut(card, other), cut(other, card)


def judge_impact(study: Study, calls: Calls, cards: Sequence[WrittenCard]) -> pl.DataFrame:
    """A pair that cutting leaves as it was has one prompt at both lengths, and so one call."""
    cases = [(one.card_id, "written", (one.card, gold)) for one, gold in with_gold(cards)]
    if required(study.idea_sets).asks("matched_length"):
        cases += [(card_id, "matched", at_one_length(*pair)) for card_id, _, pair in cases]
    rows = [
        {"card_id": card_id, "judge": judge.spec.title, "length": length, "shown": shown}
        | {"wins": None if verdict.value is None else bool(verdict.value)}
        | {"words": card.words, "gold_words": gold.words, **_ending(verdict)}
        for judge in card_judges(study, calls, "impact")
        for (card_id, length, (card, gold)), impact in zip(cases, judge.impact([c[2] for c in cases]), strict=True)
        for shown, verdict in (("first", impact.shown_first), ("second", impact.shown_second))
    ]
    return pl.DataFrame(rows, CARD_IMPACT.schema)


def measure_distances(study: Study, calls: Calls, cards: Sequence[WrittenCard]) -> pl.DataFrame:
    pairs = list(pairs_in_sets(cards))
    texts = [(first.card, second.card) for first, second in pairs]
    measured = [(judge.spec, "judged", judge.distance(texts)) for judge in card_judges(study, calls, "distance")]
    measured += [
        (spec, "embedding", embedded_verdicts(calls, spec, CardEmbedder.distance, texts))
        for spec in _embedders(study, "distance")
    ]
    rows = [
        {"card_set_id": first.card_set_id, "first_place": first.place, "second_place": second.place}
        | {"measured_by": spec.title, "basis": basis, "distance": verdict.value, **_ending(verdict)}
        | {f"{name}_similarity": part for name, part in zip(CARD_FIELDS, verdict.parts, strict=False)}
        for spec, basis, verdicts in measured
        for (first, second), verdict in zip(pairs, verdicts, strict=True)
    ]
    return pl.DataFrame(rows, CARD_DISTANCES.schema)


def measure_similarity(study: Study, calls: Calls, cards: Sequence[WrittenCard]) -> pl.DataFrame:
    pairs = with_gold(cards)
    texts = [(one.card, gold) for one, gold in pairs]
    rows = [
        {"card_id": one.card_id, "embedder": spec.title, "similarity": verdict.value, **_ending(verdict)}
        for spec in study.embedders
        for (one, _), verdict in zip(pairs, embedded_verdicts(calls, spec, CardEmbedder.quality, texts), strict=True)
    ]
    return pl.DataFrame(rows, CARD_SIMILARITY.schema)


def measure_grounding(study: Study, calls: Calls, cards: Sequence[WrittenCard]) -> pl.DataFrame:
    texts = [(one.instance, one.card) for one in cards]
    measured = [(judge.spec, "judged", judge.grounding(texts)) for judge in card_judges(study, calls, "grounding")]
    measured += [
        (spec, "embedding", embedded_verdicts(calls, spec, CardEmbedder.grounding, texts))
        for spec in _embedders(study, "grounding")
    ]
    rows = [
        {"card_id": one.card_id, "measured_by": spec.title, "basis": basis}
        | (UNREADABLE_SOURCES if one.card.inspiration is None else {"grounding": verdict.value, **_ending(verdict)})
        for spec, basis, verdicts in measured
        for one, verdict in zip(cards, verdicts, strict=True)
    ]
    if required(study.idea_sets).asks("attribution"):
        rows += attribute_claims(study, calls, cards)
    return pl.DataFrame(rows, CARD_GROUNDING.schema)


def label_cards(
    study: Study, calls: Calls, cards: Sequence[WrittenCard], instances: Sequence[Instance]
) -> pl.DataFrame:
    cases: list[tuple[str, str | None, Card]] = [(one.instance.instance_id, one.card_id, one.card) for one in cards]
    cases += [(instance.instance_id, None, instance.gold) for instance in instances if instance.gold]
    rows = [
        {"instance_id": instance_id, "card_id": card_id, "judge": judge.spec.title, "axis": axis}
        | {"label": None if verdict.value is None else TAXONOMY[axis][int(verdict.value) - 1], **_ending(verdict)}
        for judge in card_judges(study, calls, "taxonomy")
        for (instance_id, card_id, _), axes in zip(cases, judge.taxonomy([c[2] for c in cases]), strict=True)
        for axis, verdict in axes.items()
    ]
    return pl.DataFrame(rows, CARD_LABELS.schema)
