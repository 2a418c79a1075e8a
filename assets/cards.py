"""Idea cards, and their judging."""

import polars as pl

from ..models.calls import Calls
from ..stages.idea_sets.card_measures import (
    judge_impact,
    label_cards,
    measure_distances,
    measure_grounding,
    measure_similarity,
)
from ..stages.idea_sets.card_rows import WrittenCard, usable_cards
from ..stages.idea_sets.card_writing import describe_generators, write_cards
from ..stages.idea_sets.instance_rows import instances_of
from ..stages.idea_sets.leakage import cutoff_notes, require_unseen
from ..studies.schema import Study
from ..warehouse.tables.cards import (
    CARD_DISTANCES,
    CARD_GENERATORS,
    CARD_GROUNDING,
    CARD_IMPACT,
    CARD_LABELS,
    CARD_SIMILARITY,
    CARDS,
)
from .table_asset import table_asset

_ASKING = ("seed", "idea_sets", "prompts")
_EMBEDDERS = ("embedder", "other_embedders")


def _has_cards(study: Study) -> bool:
    return study.idea_sets is not None


def _usable(cards: pl.DataFrame, instances: pl.DataFrame, instance_sources: pl.DataFrame) -> list[WrittenCard]:
    return usable_cards(cards, instances_of(instances, instance_sources, "test"))


@table_asset(CARDS, "cards", _ASKING, _has_cards)
def cards(study: Study, calls: Calls, instances: pl.DataFrame, instance_sources: pl.DataFrame) -> pl.DataFrame:
    assert study.idea_sets
    require_unseen(study.idea_sets.generators, instances)
    calls.notes.extend(cutoff_notes(study.idea_sets.generators, instances))
    return write_cards(study, calls, instances_of(instances, instance_sources, "test"))


@table_asset(CARD_GENERATORS, "cards", ("idea_sets", *_EMBEDDERS), _has_cards)
def card_generators(study: Study) -> pl.DataFrame:
    return describe_generators(study)


@table_asset(CARD_IMPACT, "evaluation", _ASKING, _has_cards)
def card_impact(
    study: Study, calls: Calls, cards: pl.DataFrame, instances: pl.DataFrame, instance_sources: pl.DataFrame
) -> pl.DataFrame:
    return judge_impact(study, calls, _usable(cards, instances, instance_sources))


@table_asset(CARD_DISTANCES, "evaluation", (*_ASKING, *_EMBEDDERS), _has_cards)
def card_distances(
    study: Study, calls: Calls, cards: pl.DataFrame, instances: pl.DataFrame, instance_sources: pl.DataFrame
) -> pl.DataFrame:
    return measure_distances(study, calls, _usable(cards, instances, instance_sources))


@table_asset(CARD_SIMILARITY, "evaluation", _EMBEDDERS, _has_cards)
def card_similarity(
    study: Study, calls: Calls, cards: pl.DataFrame, instances: pl.DataFrame, instance_sources: pl.DataFrame
) -> pl.DataFrame:
    return measure_similarity(study, calls, _usable(cards, instances, instance_sources))


@table_asset(CARD_GROUNDING, "evaluation", (*_ASKING, *_EMBEDDERS), _has_cards)
def card_grounding(
    study: Study, calls: Calls, cards: pl.DataFrame, instances: pl.DataFrame, instance_sources: pl.DataFrame
) -> pl.DataFrame:
    return measure_grounding(study, calls, _usable(cards, instances, instance_sources))


@table_asset(CARD_LABELS, "evaluation", _ASKING, _has_cards)
def card_labels(
    study: Study, calls: Calls, cards: pl.DataFrame, instances: pl.DataFrame, instance_sources: pl.DataFrame
) -> pl.DataFrame:
    tested = instances_of(instances, instance_sources, "test")
    return label_cards(study, calls, usable_cards(cards, tested), tested)


RECIPES = (cards, card_generators, card_impact, card_distances, card_similarity, card_grounding, card_labels)
