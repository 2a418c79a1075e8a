"""The analysis tables that Python builds. The others are the models in `sql`."""

from collections.abc import Iterator

import polars as pl

from ..stages.analysis import correlate_variation, estimate_effects, map_topics, measure_cells, measure_pairs
from ..stages.reported_sources import compare_reports
from ..stages.share_regression import regress_shares
from ..stages.subsampling import subsample_cells
from ..stages.topic_means import families
from ..studies.schema import Study
from ..warehouse.rows import Rows
from ..warehouse.tables.analysis import (
    CELL_DISTANCES,
    DIVERSITY_EFFECTS,
    GENERATOR_FAMILIES,
    IDEA_MAP,
    PAIR_DISTANCES,
    SCORE_EFFECTS,
    SUBSAMPLED_DIVERSITY,
    VARIATION_CORRELATIONS,
)
from ..warehouse.tables.trust import SHARE_REGRESSIONS, SOURCE_AGREEMENT
from .table_asset import table_asset


@table_asset(PAIR_DISTANCES)
def pair_distances(ideas: pl.DataFrame, idea_embeddings: Rows) -> Iterator[pl.DataFrame]:
    return measure_pairs(ideas, idea_embeddings)


@table_asset(CELL_DISTANCES)
def cell_distances(ideas: pl.DataFrame, idea_embeddings: Rows) -> pl.DataFrame:
    return measure_cells(ideas, idea_embeddings)


@table_asset(SUBSAMPLED_DIVERSITY, settings=("seed", "comparisons"))
def subsampled_diversity(
    study: Study, ideas: pl.DataFrame, cell_distances: pl.DataFrame, idea_embeddings: Rows
) -> pl.DataFrame:
    pairs = [pair for comparison in study.comparisons for pair in comparison.pairs]
    return subsample_cells(ideas, cell_distances, idea_embeddings, pairs, study.seed)


@table_asset(IDEA_MAP)
def idea_map(ideas: pl.DataFrame, idea_embeddings: Rows) -> pl.DataFrame:
    return map_topics(ideas, idea_embeddings)


@table_asset(GENERATOR_FAMILIES, settings=("generators",), wanted=lambda study: study.has_ideas)
def generator_families(study: Study) -> pl.DataFrame:
    return pl.DataFrame(list(families(study).items()), GENERATOR_FAMILIES.schema, orient="row")


@table_asset(DIVERSITY_EFFECTS, settings=("seed", "generators"))
def diversity_effects(study: Study, diversity_contrasts: pl.DataFrame) -> pl.DataFrame:
    return estimate_effects(diversity_contrasts, DIVERSITY_EFFECTS, study.seed, families(study))


@table_asset(SCORE_EFFECTS, settings=("seed", "generators"))
def score_effects(study: Study, score_contrasts: pl.DataFrame) -> pl.DataFrame:
    return estimate_effects(score_contrasts, SCORE_EFFECTS, study.seed, families(study))


@table_asset(VARIATION_CORRELATIONS)
def variation_correlations(source_variation: pl.DataFrame) -> pl.DataFrame:
    return correlate_variation(source_variation)


@table_asset(SHARE_REGRESSIONS)
def share_regressions(prompt_shares: pl.DataFrame) -> pl.DataFrame:
    return regress_shares(prompt_shares)


@table_asset(SOURCE_AGREEMENT, settings=("seed",))
def source_agreement(
    study: Study, idea_leaders: pl.DataFrame, leading_papers: pl.DataFrame, reported_sources: pl.DataFrame
) -> pl.DataFrame:
    return compare_reports(study.seed, idea_leaders, leading_papers, reported_sources)


RECIPES = (
    pair_distances,
    cell_distances,
    subsampled_diversity,
    idea_map,
    generator_families,
    diversity_effects,
    score_effects,
    variation_correlations,
    share_regressions,
    source_agreement,
)
