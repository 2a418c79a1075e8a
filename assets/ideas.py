"""The ideas stage."""

from collections.abc import Iterator

import polars as pl

from ..models.calls import Calls
from ..models.embedding import embed
from ..stages.generation import generate_ideas, idea_views
from ..stages.generator_checks import check_generators
from ..stages.importing import load_imports, own_corpus
from ..studies.schema import Study
from ..warehouse.rows import Rows
from ..warehouse.tables.embeddings import IDEA_EMBEDDINGS
from ..warehouse.tables.generators import GENERATOR_CHECKS
from ..warehouse.tables.ideas import IDEAS, IMPORTED_IDEAS
from .table_asset import table_asset

_SETTINGS = ("seed", "topics", "generators", "imports", "retrieval", "ideas", "attribution", "prompts")


@table_asset(IDEAS, "ideas", _SETTINGS, lambda study: study.has_ideas)
def ideas(study: Study, calls: Calls, papers: pl.DataFrame, literature_sets: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([generate_ideas(study, calls, papers, literature_sets), load_imports(study.imports, papers).ideas])


@table_asset(IMPORTED_IDEAS, "ideas", ("imports",), lambda study: bool(study.imports))
def imported_ideas(study: Study, papers: pl.DataFrame) -> pl.DataFrame:
    return load_imports(study.imports, papers).origins


@table_asset(
    IDEA_EMBEDDINGS,
    "ideas",
    ("embedder", "other_embedders"),
    lambda study: study.has_ideas and study.embedder is not None,
)
def idea_embeddings(study: Study, calls: Calls, ideas: pl.DataFrame) -> Iterator[pl.DataFrame]:
    views = idea_views(ideas)
    for embedder in study.embedders:
        yield from embed(calls, embedder, views)


@table_asset(
    GENERATOR_CHECKS,
    "corpus",
    ("generators", "imports", "judging", "topics", "retrieval"),
    lambda study: study.has_ideas,
)
def generator_checks(study: Study, notes: list[str], papers: Rows) -> pl.DataFrame:
    """In the first stage, so that `--until corpus` gives its warnings before anything is paid for."""
    return check_generators(study, own_corpus(papers.select(["published", "source"]))["published"], notes)


RECIPES = (ideas, imported_ideas, idea_embeddings, generator_checks)
