"""The assets of the subject `literature`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated

import polars as pl

from ..methods.literature.strategies import needing
from ..methods.literature.strategy import Need
from ..models.calls import Calls
from ..models.embedding import embed, planned_embeddings
from ..stages.attribution import feedback_on
from ..stages.corpus import own_corpus
from ..stages.ideas import defer_ideas, generators_version, load_imports, require_thinking_mode
from ..stages.literature.entities import extract_entities
from ..stages.literature.needs import require_servable
from ..stages.literature.pools import admitted, paper_texts, pool_topics, rankable_topics
from ..stages.literature.reranking import rerank_papers
from ..stages.literature.sets import EmbeddedCorpus, draw_sets, planned_sets
from ..stages.literature.steering import steer_sets
from ..studies.functions import version_of
from ..studies.schema import Study, required
from ..warehouse.declaration import Table
from ..warehouse.rows import Rows
from ..warehouse.tables.literature import (
    DEFERRED_IDEAS,
    ENTITIES,
    LITERATURE_SETS,
    PAPER_EMBEDDINGS,
    RERANKED_PAPERS,
    STEERED_SETS,
    TOPIC_EMBEDDINGS,
    TOPIC_POOLS,
)
from .table_asset import table_asset


def _wanted_for(need: Need, table: Table) -> Table:
    """A study asks for the table if one of its strategies has that need, which the declarations cannot look up."""
    return replace(table, wanted=lambda study: bool(study.topics and needing(need, study.retrieval.names)))


def _paper_texts(study: Study, papers: pl.DataFrame, citations: pl.DataFrame) -> pl.DataFrame:
    # All other spending lies downstream of these texts.
    for size in study.set_sizes:
        require_servable(study.retrieval.of_size(size), own_corpus(papers), citations)
    return paper_texts(admitted(study.retrieval, own_corpus(papers)))


def _plan_paper_embeddings(study: Study, calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame) -> pl.DataFrame:
    return planned_embeddings(calls, required(study.embedder), _paper_texts(study, papers, citations))


@table_asset(PAPER_EMBEDDINGS, plan=_plan_paper_embeddings)
def paper_embeddings(
    study: Study, calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    return embed(calls, required(study.embedder), _paper_texts(study, papers, citations))


def _plan_topic_embeddings(study: Study, calls: Calls) -> pl.DataFrame:
    assert study.embedder
    return planned_embeddings(calls, study.embedder, pl.DataFrame({"topic": study.topics, "text": study.topics}))


@table_asset(TOPIC_EMBEDDINGS, plan=_plan_topic_embeddings)
def topic_embeddings(study: Study, calls: Calls, paper_embeddings: Rows) -> Iterator[pl.DataFrame]:
    """Waits for `paper_embeddings`, which refuses a corpus that cannot serve the strategies."""
    return embed(calls, required(study.embedder), pl.DataFrame({"topic": study.topics, "text": study.topics}))


@table_asset(RERANKED_PAPERS)
def reranked_papers(
    study: Study, calls: Calls, papers: pl.DataFrame, paper_embeddings: pl.DataFrame, topic_embeddings: pl.DataFrame
) -> pl.DataFrame:
    return rerank_papers(study.retrieval, calls, own_corpus(papers), paper_embeddings, topic_embeddings)


@table_asset(TOPIC_POOLS)
def topic_pools(
    study: Study, paper_embeddings: pl.DataFrame, topic_embeddings: pl.DataFrame, reranked_papers: pl.DataFrame
) -> pl.DataFrame:
    return pool_topics(study.retrieval, paper_embeddings, topic_embeddings, reranked_papers)


def _plan_entities(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    topic_embeddings: pl.DataFrame,
    reranked_papers: pl.DataFrame,
) -> pl.DataFrame:
    """Until the papers can be ranked, any of them may be in a pool."""
    if len(topics := rankable_topics(study.retrieval, paper_embeddings, topic_embeddings, reranked_papers)):
        pools = pool_topics(study.retrieval, paper_embeddings, topics, reranked_papers)
    elif study.retrieval.entities:
        pools = paper_embeddings.select("paper_id")
    else:
        return pl.DataFrame(schema=ENTITIES.schema)
    return extract_entities(study, calls, [], own_corpus(papers), pools)


@table_asset(_wanted_for("entities", ENTITIES), plan=_plan_entities)
def entities(
    study: Study, calls: Calls, notes: list[str], papers: pl.DataFrame, topic_pools: pl.DataFrame
) -> pl.DataFrame:
    return extract_entities(study, calls, notes, own_corpus(papers), topic_pools)


def _embedded(
    study: Study,
    papers: pl.DataFrame,
    citations: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    topic_embeddings: pl.DataFrame,
    reranked_papers: pl.DataFrame,
) -> EmbeddedCorpus:
    topics = rankable_topics(study.retrieval, paper_embeddings, topic_embeddings, reranked_papers)
    return EmbeddedCorpus(own_corpus(papers), citations, paper_embeddings, topics, reranked_papers)


Embedded = Annotated[EmbeddedCorpus, _embedded]


@table_asset(DEFERRED_IDEAS)
def deferred_ideas(study: Study, papers: pl.DataFrame) -> pl.DataFrame:
    return defer_ideas(study, load_imports(study.imports, papers).ideas)


@table_asset(_wanted_for("ideas", STEERED_SETS), data_version=generators_version)
def steered_sets(study: Study, calls: Calls, embedded: Embedded, deferred_ideas: pl.DataFrame) -> pl.DataFrame:
    """In a pilot, a cell ends with the first round that lacks some of its ideas."""
    feedback = partial(feedback_on, unfinished=set(deferred_ideas.filter(top_up=False)["set_id"]))
    return steer_sets(study, calls, embedded, feedback, require_thinking_mode)


def _plan_literature_sets(
    study: Study, papers: pl.DataFrame, embedded: Embedded, entities: pl.DataFrame, steered_sets: pl.DataFrame
) -> pl.DataFrame:
    return pl.concat([planned_sets(study, embedded, entities, steered_sets), load_imports(study.imports, papers).sets])


@table_asset(LITERATURE_SETS, plan=_plan_literature_sets, data_version=lambda study: version_of(study.retrieval.own))
def literature_sets(
    study: Study,
    notes: list[str],
    papers: pl.DataFrame,
    embedded: Embedded,
    entities: pl.DataFrame,
    steered_sets: pl.DataFrame,
) -> pl.DataFrame:
    drawn = draw_sets(study.retrieval, study.seed, embedded, entities, notes, study.set_sizes)
    return pl.concat([drawn, steered_sets.select(drawn.columns), load_imports(study.imports, papers).sets])
