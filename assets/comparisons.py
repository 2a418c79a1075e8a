"""The assets of the subject `comparisons`."""

import polars as pl

from ..stages.comparisons.generator_pairs import cell_values, check_comparisons, compare, confounds
from ..stages.literature import shown_papers
from ..studies.schema import Study
from ..warehouse.tables.comparisons import ALTERNATIVES, COMPARISON_CHANGES
from .table_asset import table_asset


@table_asset(ALTERNATIVES)
def alternatives(study: Study) -> pl.DataFrame:
    return pl.DataFrame({"varied": study.varied_instruments}, ALTERNATIVES.schema)


@table_asset(COMPARISON_CHANGES)
def comparison_changes(
    study: Study,
    notes: list[str],
    papers: pl.DataFrame,
    literature_sets: pl.DataFrame,
    ideas: pl.DataFrame,
    diversity: pl.DataFrame,
    subsampled_diversity: pl.DataFrame,
    diversity_contrasts: pl.DataFrame,
    cell_scores: pl.DataFrame,
    score_contrasts: pl.DataFrame,
    idea_leaders: pl.DataFrame,
    group_reuse: pl.DataFrame,
) -> pl.DataFrame:
    check_comparisons(study)
    notes += confounds(study, ideas, idea_leaders, shown_papers(papers, literature_sets))
    cells = cell_values(diversity, diversity_contrasts, cell_scores, score_contrasts, idea_leaders, group_reuse)
    return compare(study, cells, diversity, subsampled_diversity)
