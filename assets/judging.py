"""The judging stage."""

import polars as pl

from ..models.calls import Calls
from ..stages.judging import judge_ideas, metric_scales
from ..studies.schema import Study
from ..warehouse.tables.ideas import JUDGE_SCORES
from ..warehouse.tables.judging import METRIC_SCALES
from .table_asset import table_asset


@table_asset(METRIC_SCALES, "judging", ("judging",), lambda study: study.judging is not None)
def metrics(study: Study) -> pl.DataFrame:
    assert study.judging
    return metric_scales(study.judging.rubrics)


@table_asset(JUDGE_SCORES, "judging", ("seed", "judging", "prompts"), lambda study: study.judging is not None)
def judge_scores(
    study: Study, calls: Calls, papers: pl.DataFrame, literature_sets: pl.DataFrame, ideas: pl.DataFrame
) -> pl.DataFrame:
    return judge_ideas(study, calls, papers, literature_sets, ideas)


RECIPES = (metrics, judge_scores)
