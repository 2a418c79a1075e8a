"""Agreement among judges and people, and the judges' calibration."""

from dataclasses import replace

import polars as pl

from ..models.calls import Calls
from ..stages.agreement import compare_judges, compare_people, compare_rankings
from ..stages.calibration import calibrate, measure_calibration
from ..studies.schema import Study
from ..warehouse.rows import Rows
from ..warehouse.tables.agreement import (
    CALIBRATION_RESULTS,
    CALIBRATION_VERDICTS,
    HUMAN_AGREEMENT,
    JUDGE_AGREEMENT,
    RANKING_AGREEMENT,
)
from .table_asset import table_asset

_TOPICS = ("idea_id", "topic")
_SCORES = ("idea_id", "judge", "metric", "score", "format")


def _shares_a_metric(study: Study) -> bool:
    return study.judging is not None and any(len(rubric.judges) > 1 for rubric in study.judging.rubrics)


@table_asset(JUDGE_AGREEMENT, settings=("seed",), wanted=_shares_a_metric)
def judge_agreement(study: Study, ideas: Rows, judge_scores: Rows) -> pl.DataFrame:
    return compare_judges(study.seed, ideas.select(_TOPICS), judge_scores.select(_SCORES))


@table_asset(HUMAN_AGREEMENT, settings=("seed",))
def human_agreement(study: Study, ideas: Rows, judge_scores: Rows, human_ratings: pl.DataFrame) -> pl.DataFrame:
    return compare_people(study.seed, ideas.select(_TOPICS), judge_scores.select(_SCORES), human_ratings)


@table_asset(RANKING_AGREEMENT)
def ranking_agreement(ideas: Rows, attributions: Rows, human_rankings: pl.DataFrame) -> pl.DataFrame:
    ranked = human_rankings["idea_id"].unique().to_list()
    shares = attributions.where("idea_id in (select unnest(?::varchar[]))", ranked)
    return compare_rankings(ideas.select(_TOPICS), shares, human_rankings)


@table_asset(
    CALIBRATION_VERDICTS,
    "judging",
    ("seed", "calibration", "judging", "prompts"),
    lambda study: study.calibration is not None,
)
def calibration_verdicts(study: Study, calls: Calls) -> pl.DataFrame:
    return calibrate(study, calls)


@table_asset(CALIBRATION_RESULTS)
def calibration_results(calibration_verdicts: pl.DataFrame) -> pl.DataFrame:
    return measure_calibration(calibration_verdicts)


RECIPES = (
    judge_agreement,
    replace(human_agreement, optional=("judge_scores",)),
    replace(ranking_agreement, optional=("attributions",)),
    calibration_verdicts,
    calibration_results,
)
