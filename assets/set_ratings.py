"""People's ratings of idea sets."""

from dataclasses import replace

import polars as pl

from ..models.calls import Calls
from ..stages.rated_pairs import has_rated_pairs, measure_rated_pairs
from ..stages.set_agreement import compare_with_people
from ..stages.set_marks import mark_means, mark_rows
from ..studies.schema import Study
from ..warehouse.ratings import Answer
from ..warehouse.rows import Rows
from ..warehouse.tables.set_ratings import RATED_PAIR_DISTANCES, SET_AGREEMENT, SET_MARK_MEANS, SET_MARKS
from .table_asset import table_asset

_SETTINGS = ("seed", "idea_sets", "embedder", "other_embedders", "prompts")


@table_asset(SET_MARKS)
def set_marks(answers: list[Answer], cards: Rows, instance_sources: Rows) -> pl.DataFrame:
    return mark_rows(answers, cards, instance_sources)


@table_asset(SET_MARK_MEANS)
def set_mark_means(cards: Rows, set_marks: pl.DataFrame) -> pl.DataFrame:
    return mark_means(cards.select(("generator", "mode", "card_set_id", "status")), set_marks)


@table_asset(RATED_PAIR_DISTANCES, "evaluation", _SETTINGS, has_rated_pairs)
def rated_pair_distances(study: Study, calls: Calls) -> pl.DataFrame:
    return measure_rated_pairs(study, calls)


@table_asset(SET_AGREEMENT, wanted=lambda study: study.idea_sets is not None)
def set_agreement(
    set_marks: pl.DataFrame,
    card_distances: pl.DataFrame,
    card_impact: pl.DataFrame,
    card_similarity: pl.DataFrame,
    rated_pair_distances: pl.DataFrame,
) -> pl.DataFrame:
    return compare_with_people(set_marks, card_distances, card_impact, card_similarity, rated_pair_distances)


RECIPES = (set_marks, set_mark_means, rated_pair_distances, replace(set_agreement, optional=set_agreement.inputs))
