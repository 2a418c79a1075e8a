"""The assets of the subject `literature`."""

from collections.abc import Iterator

import polars as pl

from ..models.calls import Calls
from ..models.embedding import embed, planned_embeddings
from ..stages.attribution import steer_sets
from ..stages.corpus import own_corpus
from ..stages.ideas import load_imports
from ..stages.literature.entities import extract_entities
from ..stages.literature.planning import planned_sets, rankable_topics
from ..stages.literature.sets import PaperIndex, admitted, draw_sets, paper_texts, pool_topics, require_servable
from ..studies.schema import Study
from ..warehouse.rows import Rows
from ..warehouse.tables.literature import (
    ENTITIES,
    LITERATURE_SETS,
    PAPER_EMBEDDINGS,
    STEERED_SETS,
    TOPIC_EMBEDDINGS,
    TOPIC_POOLS,
)
from .table_asset import table_asset


def _paper_texts(study: Study, papers: pl.DataFrame, citations: pl.DataFrame) -> pl.DataFrame:
    # All other spending lies downstream of these texts.
    require_servable(study.retrieval, own_corpus(papers), citations)
    return paper_texts(admitted(study.retrieval, own_corpus(papers)))


def _plan_paper_embeddings(study: Study, calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame) -> pl.DataFrame:
    assert study.embedder
    return planned_embeddings(calls, study.embedder, _paper_texts(study, papers, citations))


@table_asset(PAPER_EMBEDDINGS, plan=_plan_paper_embeddings)
def paper_embeddings(
    study: Study, calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    assert study.embedder
    return embed(calls, study.embedder, _paper_texts(study, papers, citations))


def _plan_topic_embeddings(study: Study, calls: Calls) -> pl.DataFrame:
    assert study.embedder
    return planned_embeddings(calls, study.embedder, pl.DataFrame({"topic": study.topics, "text": study.topics}))


@table_asset(TOPIC_EMBEDDINGS, plan=_plan_topic_embeddings)
def topic_embeddings(study: Study, calls: Calls, paper_embeddings: Rows) -> Iterator[pl.DataFrame]:
    """Waits for `paper_embeddings`, which refuses a corpus that cannot serve the strategies."""
    assert study.embedder
    return embed(calls, study.embedder, pl.DataFrame({"topic": study.topics, "text": study.topics}))


@table_asset(TOPIC_POOLS)
def topic_pools(study: Study, paper_embeddings: pl.DataFrame, topic_embeddings: pl.DataFrame) -> pl.DataFrame:
    return pool_topics(study.retrieval, paper_embeddings, topic_embeddings)


def _plan_entities(
    study: Study, calls: Calls, papers: pl.DataFrame, paper_embeddings: pl.DataFrame, topic_embeddings: pl.DataFrame
) -> pl.DataFrame:
    """Until the papers can be ranked, any of them may be in a pool."""
    if len(topics := rankable_topics(study, paper_embeddings, topic_embeddings)):
        pools = pool_topics(study.retrieval, paper_embeddings, topics)
    elif study.retrieval.entities:
        pools = paper_embeddings.select("paper_id")
    else:
        return pl.DataFrame(schema=ENTITIES.schema)
    return extract_entities(study, calls, [], own_corpus(papers), pools)


@table_asset(ENTITIES, plan=_plan_entities)
def entities(
    study: Study, calls: Calls, notes: list[str], papers: pl.DataFrame, topic_pools: pl.DataFrame
) -> pl.DataFrame:
    return extract_entities(study, calls, notes, own_corpus(papers), topic_pools)


def _plan_steered_sets(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    citations: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    topic_embeddings: pl.DataFrame,
) -> pl.DataFrame:
    if not len(topics := rankable_topics(study, paper_embeddings, topic_embeddings)):
        return pl.DataFrame(schema=STEERED_SETS.schema)
    return steer_sets(
        study, calls, papers, PaperIndex(study.retrieval, own_corpus(papers), citations, paper_embeddings, topics)
    )


@table_asset(STEERED_SETS, plan=_plan_steered_sets)
def steered_sets(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    citations: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    topic_embeddings: pl.DataFrame,
) -> pl.DataFrame:
    paper_index = PaperIndex(study.retrieval, own_corpus(papers), citations, paper_embeddings, topic_embeddings)
    return steer_sets(study, calls, papers, paper_index)


def _plan_literature_sets(
    study: Study,
    papers: pl.DataFrame,
    citations: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    topic_embeddings: pl.DataFrame,
    entities: pl.DataFrame,
    steered_sets: pl.DataFrame,
) -> pl.DataFrame:
    sets = planned_sets(
        study, own_corpus(papers), citations, paper_embeddings, topic_embeddings, entities, steered_sets
    )
    return pl.concat([sets, load_imports(study.imports, papers).sets])


@table_asset(LITERATURE_SETS, plan=_plan_literature_sets)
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
    drawn = draw_sets(
        study.retrieval, study.seed, own_corpus(papers), citations, paper_embeddings, topic_embeddings, entities, notes
    )
    return pl.concat([drawn, steered_sets.select(drawn.columns), load_imports(study.imports, papers).sets])
