"""Whether the findings hold under every embedder and judge."""

import polars as pl

from ..stages.robustness import check_findings, has_alternatives
from ..studies.schema import Study
from ..warehouse.tables.robustness import FINDING_CHECKS
from .table_asset import table_asset


@table_asset(FINDING_CHECKS, settings=("judging",), wanted=has_alternatives)
def finding_checks(
    study: Study,
    diversity_effects: pl.DataFrame,
    score_effects: pl.DataFrame,
    variation_correlations: pl.DataFrame,
    comparison_changes: pl.DataFrame,
    separation_correlations: pl.DataFrame,
    set_directions: pl.DataFrame,
) -> pl.DataFrame:
    labels = {rubric.name: rubric.label for rubric in study.judging.rubrics} if study.judging else {}
    return check_findings(
        labels,
        diversity_effects,
        score_effects,
        variation_correlations,
        comparison_changes,
        separation_correlations,
        set_directions,
    )


RECIPES = (finding_checks,)
