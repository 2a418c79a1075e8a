"""The judging stage."""

import polars as pl

from ..models.calls import Calls
from ..stages.judging import judge_ideas, metric_scales
from ..stages.prior_work.tables import merge_evidence, search_prior_work
from ..studies.schema import Study
from ..warehouse.rows import Rows
from ..warehouse.tables.ideas import JUDGE_SCORES
from ..warehouse.tables.judging import METRIC_SCALES, NOVELTY_EVIDENCE, NOVELTY_SEARCHES
from .table_asset import table_asset


def _judges(study: Study) -> bool:
    return study.judging is not None


def _searches(study: Study) -> bool:
    return study.judging is not None and study.judging.searches


@table_asset(METRIC_SCALES, "judging", ("judging",), _judges)
def metrics(study: Study) -> pl.DataFrame:
    assert study.judging
    return metric_scales(study.judging.rubrics, study.judging.search.place)


@table_asset(NOVELTY_SEARCHES, "judging", ("seed", "judging", "prompts", "embedder", "services"), _searches)
def novelty_searches(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    literature_sets: pl.DataFrame,
    ideas: pl.DataFrame,
    idea_embeddings: Rows,
) -> pl.DataFrame:
    """Waits for `idea_embeddings`, which pays for the texts that a local search asks with."""
    return search_prior_work(study, calls, papers, ideas, literature_sets)


@table_asset(NOVELTY_EVIDENCE, "judging", ("judging",))
def novelty_evidence(study: Study, novelty_searches: pl.DataFrame) -> pl.DataFrame:
    assert study.judging
    return merge_evidence(novelty_searches, study.judging.search.hits)


@table_asset(JUDGE_SCORES, "judging", ("seed", "judging", "prompts"), _judges)
def judge_scores(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    literature_sets: pl.DataFrame,
    ideas: pl.DataFrame,
    novelty_searches: pl.DataFrame,
    novelty_evidence: pl.DataFrame,
    metrics: Rows,
) -> pl.DataFrame:
    """`metrics` is an input for the check that scores are on their scale."""
    return judge_ideas(study, calls, papers, literature_sets, ideas, novelty_searches, novelty_evidence)


RECIPES = (metrics, novelty_searches, novelty_evidence, judge_scores)
