"""The shortlist. Its calls are all in the ledger once its inputs are built."""

import polars as pl

from ..models.calls import Calls
from ..stages.idea_groups import chosen_groups
from ..stages.shortlist import choose_shortlist, papers_behind
from ..studies.schema import Study
from ..warehouse.rows import Rows
from ..warehouse.tables.shortlist import SHORTLIST, SHORTLIST_PAPERS
from .table_asset import table_asset

_SETTINGS = ("seed", "topics", "embedder", "generators", "imports", "retrieval", "ideas", "attribution", "prompts")


def _lists(study: Study) -> bool:
    return study.shortlist is not None


@table_asset(SHORTLIST, "ideas", ("shortlist", "embedder"), _lists)
def shortlist(
    study: Study, calls: Calls, ideas: pl.DataFrame, idea_embeddings: Rows, paper_embeddings: pl.DataFrame
) -> pl.DataFrame:
    return choose_shortlist(study, calls, ideas, paper_embeddings)


@table_asset(SHORTLIST_PAPERS, "attribution", _SETTINGS, _lists)
def shortlist_papers(
    study: Study,
    calls: Calls,
    shortlist: pl.DataFrame,
    papers: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    literature_sets: pl.DataFrame,
    ideas: pl.DataFrame,
    imported_ideas: pl.DataFrame,
    attributed_ideas: pl.DataFrame,
) -> pl.DataFrame:
    groups = chosen_groups(study, calls, papers, literature_sets, ideas, imported_ideas)
    return papers_behind(study, calls, shortlist, ideas, literature_sets, paper_embeddings, groups, attributed_ideas)


RECIPES = (shortlist, shortlist_papers)
