"""The statistics of idea sets."""

import polars as pl

from ..stages.idea_sets.judge_checks import check_impact
from ..stages.idea_sets.leaderboard import compare_entries, rank_entries
from ..stages.idea_sets.set_scores import score_sets
from ..stages.idea_sets.taxonomy import measure_spread
from ..studies.schema import Study
from ..warehouse.tables.leaderboard import (
    IMPACT_CHECKS,
    LEADERBOARD,
    LEADERBOARD_DIFFERENCES,
    SET_SCORES,
    TAXONOMY_SPREAD,
)
from .table_asset import table_asset


def _has_cards(study: Study) -> bool:
    return study.idea_sets is not None


@table_asset(SET_SCORES, settings=("idea_sets",), wanted=_has_cards)
def set_scores(
    study: Study,
    instances: pl.DataFrame,
    cards: pl.DataFrame,
    card_impact: pl.DataFrame,
    card_similarity: pl.DataFrame,
    card_distances: pl.DataFrame,
    card_grounding: pl.DataFrame,
    card_labels: pl.DataFrame,
) -> pl.DataFrame:
    assert study.idea_sets
    verdicts = (card_impact, card_similarity, card_distances, card_grounding, card_labels)
    return score_sets(study.idea_sets, instances, cards, *verdicts)


@table_asset(LEADERBOARD, wanted=_has_cards)
def leaderboard(
    instances: pl.DataFrame, cards: pl.DataFrame, card_impact: pl.DataFrame, set_scores: pl.DataFrame
) -> pl.DataFrame:
    return rank_entries(instances, cards, card_impact, set_scores)


@table_asset(LEADERBOARD_DIFFERENCES)
def leaderboard_differences(set_scores: pl.DataFrame) -> pl.DataFrame:
    return compare_entries(set_scores)


@table_asset(IMPACT_CHECKS)
def impact_checks(cards: pl.DataFrame, card_impact: pl.DataFrame) -> pl.DataFrame:
    return check_impact(cards, card_impact)


@table_asset(TAXONOMY_SPREAD)
def taxonomy_spread(cards: pl.DataFrame, card_labels: pl.DataFrame) -> pl.DataFrame:
    return measure_spread(cards, card_labels)


RECIPES = (set_scores, leaderboard, leaderboard_differences, impact_checks, taxonomy_spread)
