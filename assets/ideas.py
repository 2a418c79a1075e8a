"""The ideas stage."""

from collections.abc import Iterator

import polars as pl

from ..models.calls import Calls
from ..models.embedding import embed
from ..stages.generation import generate_ideas, idea_views
from ..studies.schema import Study
from ..warehouse.tables.embeddings import IDEA_EMBEDDINGS
from ..warehouse.tables.ideas import IDEAS
from .table_asset import table_asset

_SETTINGS = ("seed", "topics", "generators", "retrieval", "ideas", "attribution", "prompts")


@table_asset(IDEAS, "ideas", _SETTINGS, lambda study: bool(study.generators))
def ideas(study: Study, calls: Calls, papers: pl.DataFrame, literature_sets: pl.DataFrame) -> pl.DataFrame:
    return generate_ideas(study, calls, papers, literature_sets)


@table_asset(IDEA_EMBEDDINGS, "ideas", ("embedder",))
def idea_embeddings(study: Study, calls: Calls, ideas: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return embed(calls, study.embedder, idea_views(ideas))


RECIPES = (ideas, idea_embeddings)
