"""The literature stage."""

from collections.abc import Iterator

import polars as pl

from ..models.calls import Calls
from ..models.embedding import embed
from ..stages import literature
from ..stages.entities import extract_entities
from ..stages.importing import load_imports, own_corpus
from ..stages.steering import steer_sets
from ..studies.schema import Study
from ..warehouse.rows import Rows
from ..warehouse.tables.embeddings import PAPER_EMBEDDINGS, TOPIC_EMBEDDINGS
from ..warehouse.tables.literature import ENTITIES, LITERATURE_SETS, STEERED_SETS, TOPIC_POOLS
from .table_asset import table_asset


def _draws_literature(study: Study) -> bool:
    return study.draws_literature


def _matches_entities(study: Study) -> bool:
    return study.draws_literature and "entity_cocitation" in study.retrieval.strategies


@table_asset(PAPER_EMBEDDINGS, "literature", ("embedder", "retrieval"), _draws_literature)
def paper_embeddings(
    study: Study, calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    # All other spending lies downstream of this table.
    literature.require_servable(study.retrieval, own_corpus(papers), citations)
    assert study.embedder
    return embed(
        calls, study.embedder, literature.paper_texts(literature.admitted(study.retrieval, own_corpus(papers)))
    )


@table_asset(TOPIC_EMBEDDINGS, "literature", ("embedder", "topics"))
def topic_embeddings(study: Study, calls: Calls, paper_embeddings: Rows) -> Iterator[pl.DataFrame]:
    """Waits for `paper_embeddings`, which refuses a corpus that cannot serve the strategies."""
    assert study.embedder
    return embed(calls, study.embedder, pl.DataFrame({"topic": study.topics, "text": study.topics}))


@table_asset(TOPIC_POOLS, "literature", ("retrieval",))
def topic_pools(study: Study, paper_embeddings: pl.DataFrame, topic_embeddings: pl.DataFrame) -> pl.DataFrame:
    return literature.topic_pools(study.retrieval, paper_embeddings, topic_embeddings)


@table_asset(ENTITIES, "literature", ("seed", "topics", "retrieval", "prompts"), _matches_entities)
def entities(
    study: Study, calls: Calls, notes: list[str], papers: pl.DataFrame, topic_pools: pl.DataFrame
) -> pl.DataFrame:
    return extract_entities(study, calls, notes, own_corpus(papers), topic_pools)


@table_asset(
    STEERED_SETS,
    "literature",
    ("seed", "embedder", "generators", "retrieval", "ideas", "attribution", "prompts"),
    lambda study: study.draws_literature and bool(study.retrieval.steered),
)
def steered_sets(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    citations: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    topic_embeddings: pl.DataFrame,
) -> pl.DataFrame:
    shelves = literature.Shelves(study.retrieval, own_corpus(papers), citations, paper_embeddings, topic_embeddings)
    return steer_sets(study, calls, papers, shelves)


@table_asset(
    LITERATURE_SETS,
    "literature",
    ("seed", "retrieval", "imports"),
    lambda study: study.draws_literature or bool(study.imports),
)
def literature_sets(
    study: Study,
    notes: list[str],
    papers: pl.DataFrame,
    citations: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    topic_embeddings: pl.DataFrame,
    entities: pl.DataFrame,
    steered_sets: pl.DataFrame,
) -> pl.DataFrame:
    drawn = literature.draw_sets(
        study.retrieval, study.seed, own_corpus(papers), citations, paper_embeddings, topic_embeddings, entities, notes
    )
    return pl.concat([drawn, steered_sets.select(drawn.columns), load_imports(study.imports, papers).sets])


RECIPES = (paper_embeddings, topic_embeddings, topic_pools, entities, steered_sets, literature_sets)
