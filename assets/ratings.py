"""People's ratings. A study asks for these tables once it has an answer."""

import polars as pl

from ..stages.human_ratings import materials, ranking_rows, rating_rows, standing_answers, successors
from ..warehouse.ratings import Answer
from ..warehouse.rows import Rows
from ..warehouse.tables.ratings import HUMAN_RANKINGS, HUMAN_RATINGS
from .table_asset import table_asset


def _standing(history: list[Answer], ideas: Rows) -> list[Answer]:
    return standing_answers(history, successors((answer.page for answer in history), ideas))


@table_asset(HUMAN_RATINGS)
def human_ratings(
    answers: list[Answer],
    ideas: Rows,
    literature_sets: Rows,
    papers: Rows,
    novelty_evidence: Rows,
    metrics: pl.DataFrame,
) -> pl.DataFrame:
    answers = _standing(answers, ideas)
    now = materials({answer.page.idea_id for answer in answers}, ideas, literature_sets, papers, novelty_evidence)
    return rating_rows(answers, now, metrics)


@table_asset(HUMAN_RANKINGS)
def human_rankings(answers: list[Answer], ideas: Rows, literature_sets: Rows, papers: Rows) -> pl.DataFrame:
    answers = _standing(answers, ideas)
    return ranking_rows(answers, materials({answer.page.idea_id for answer in answers}, ideas, literature_sets, papers))


RECIPES = (human_ratings, human_rankings)
