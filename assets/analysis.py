"""The analysis tables that Python builds. The others are the models in `sql`."""

from collections.abc import Iterator

import polars as pl

from ..stages.analysis import correlate_variation, estimate_effects, map_topics, measure_cells, measure_pairs
from ..warehouse.rows import Rows
from ..warehouse.tables.analysis import (
    CELL_DISTANCES,
    DIVERSITY_EFFECTS,
    IDEA_MAP,
    PAIR_DISTANCES,
    SCORE_EFFECTS,
    VARIATION_CORRELATIONS,
)
from .table_asset import table_asset


@table_asset(PAIR_DISTANCES)
def pair_distances(ideas: pl.DataFrame, idea_embeddings: Rows) -> Iterator[pl.DataFrame]:
    return measure_pairs(ideas, idea_embeddings)


@table_asset(CELL_DISTANCES)
def cell_distances(ideas: pl.DataFrame, idea_embeddings: Rows) -> pl.DataFrame:
    return measure_cells(ideas, idea_embeddings)


@table_asset(IDEA_MAP)
def idea_map(ideas: pl.DataFrame, idea_embeddings: Rows) -> pl.DataFrame:
    return map_topics(ideas, idea_embeddings)


@table_asset(DIVERSITY_EFFECTS)
def diversity_effects(diversity_contrasts: pl.DataFrame) -> pl.DataFrame:
    return estimate_effects(diversity_contrasts, DIVERSITY_EFFECTS)


@table_asset(SCORE_EFFECTS)
def score_effects(score_contrasts: pl.DataFrame) -> pl.DataFrame:
    return estimate_effects(score_contrasts, SCORE_EFFECTS)


@table_asset(VARIATION_CORRELATIONS)
def variation_correlations(source_variation: pl.DataFrame) -> pl.DataFrame:
    return correlate_variation(source_variation)


RECIPES = (pair_distances, cell_distances, idea_map, diversity_effects, score_effects, variation_correlations)
