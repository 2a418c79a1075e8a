"""Comparisons between generators, and where ideas lie against their literature."""

import polars as pl

from ..models.calls import Calls
from ..stages import comparing, distances
from ..stages.shown_papers import shown_papers
from ..stages.topic_means import families
from ..studies.schema import Study
from ..warehouse.rows import Rows
from ..warehouse.tables.inference import (
    COMPARISON_CHANGES,
    IDEA_DISTANCES,
    SEPARATION_CORRELATIONS,
    SET_DIRECTIONS,
    SET_SEPARATION,
    STRATEGY_DISTANCES,
)
from .table_asset import table_asset

_EMBEDDERS = ("embedder", "other_embedders")


def _has_directions(study: Study) -> bool:
    controlled = len(study.generators) > 1 and "none" in study.retrieval.strategies
    return distances.measures_distances(study) and (controlled or bool(study.imports))


def _shown(papers: Rows, sets: pl.DataFrame) -> pl.DataFrame:
    names = sets["paper_id"].unique().to_list()
    return papers.select(("paper_id", "title", "abstract"), "paper_id in (select unnest(?::varchar[]))", names)


@table_asset(IDEA_DISTANCES, "ideas", _EMBEDDERS, distances.measures_distances)
def idea_distances(
    study: Study,
    calls: Calls,
    papers: Rows,
    literature_sets: pl.DataFrame,
    ideas: pl.DataFrame,
    idea_embeddings: Rows,
    set_papers: Rows,
) -> pl.DataFrame:
    """Waits for `set_papers`, which embeds imported sources where the study attributes."""
    shown = _shown(papers, literature_sets)
    return distances.measure_ideas(study, calls, shown, literature_sets, ideas, idea_embeddings)


@table_asset(STRATEGY_DISTANCES, settings=("seed", "generators"))
def strategy_distances(study: Study, idea_distances: pl.DataFrame) -> pl.DataFrame:
    return distances.summarise_distances(idea_distances, study.seed, families(study))


@table_asset(SET_SEPARATION, "ideas", (*_EMBEDDERS, "generators"))
def set_separation(
    study: Study,
    calls: Calls,
    papers: Rows,
    literature_sets: pl.DataFrame,
    idea_distances: pl.DataFrame,
    diversity: pl.DataFrame,
) -> pl.DataFrame:
    shown = _shown(papers, literature_sets)
    return distances.separate_sets(study, calls, shown, literature_sets, idea_distances, diversity, families(study))


@table_asset(SEPARATION_CORRELATIONS)
def separation_correlations(set_separation: pl.DataFrame) -> pl.DataFrame:
    return distances.correlate_separation(set_separation)


@table_asset(SET_DIRECTIONS, settings=("seed", "generators", *_EMBEDDERS), wanted=_has_directions)
def set_directions(study: Study, ideas: pl.DataFrame, idea_embeddings: Rows) -> pl.DataFrame:
    embedders = [embedder.title for embedder in study.embedders]
    return distances.compare_directions(ideas, idea_embeddings, embedders, study.seed, families(study))


@table_asset(
    COMPARISON_CHANGES,
    settings=("seed", "generators", "imports", "comparisons"),
    wanted=lambda study: bool(study.comparisons),
)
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
    comparing.check_comparisons(study)
    notes += comparing.confounds(study, ideas, idea_leaders, shown_papers(papers, literature_sets))
    cells = comparing.cell_values(
        diversity, diversity_contrasts, cell_scores, score_contrasts, idea_leaders, group_reuse
    )
    return comparing.compare(study, cells, diversity, subsampled_diversity)


RECIPES = (
    idea_distances,
    strategy_distances,
    set_separation,
    separation_correlations,
    set_directions,
    comparison_changes,
)
