"""The literature of a plan: the real sets of every topic whose inputs are in the ledger, and arbitrary ones else."""

import numpy as np
import polars as pl

from ...models.asking import PLANNED
from ...studies.schema import Study
from ...warehouse.tables.literature import LITERATURE_SETS
from .sets import draw_sets, set_id


def rankable_topics(study: Study, paper_embeddings: pl.DataFrame, topic_embeddings: pl.DataFrame) -> pl.DataFrame:
    """The rows of `topic_embeddings` for which the papers can already be ranked."""
    known = topic_embeddings.drop_nulls("embedding")
    lacks_pools = study.retrieval.limit_to_pools and len(known) < len(topic_embeddings)
    return known.clear() if lacks_pools or paper_embeddings["embedding"].has_nulls() else known


def planned_sets(
    study: Study,
    papers: pl.DataFrame,
    citations: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    topic_embeddings: pl.DataFrame,
    entities: pl.DataFrame,
    steered_sets: pl.DataFrame,
) -> pl.DataFrame:
    retrieval, sets = study.retrieval, pl.DataFrame(schema=LITERATURE_SETS.schema)
    if not study.draws_literature:
        return sets
    if len(topics := rankable_topics(study, paper_embeddings, topic_embeddings)):
        to_come = entities.filter(status=PLANNED)
        if "paper" in to_come["kind"]:
            others = tuple(name for name in retrieval.strategies if name != "entity_cocitation")
            retrieval = retrieval.model_copy(update={"strategies": others})
        sets = draw_sets(retrieval, study.seed, papers, citations, paper_embeddings, topics, entities, [])
        sets = sets.remove(pl.col("topic").is_in(to_come["subject"].implode()), strategy="entity_cocitation")
        sets = pl.concat([sets, steered_sets.select(sets.columns)])

    random, drawn, ids = np.random.default_rng(study.seed), set(sets["set_id"]), paper_embeddings["paper_id"]
    arbitrary = [
        (topic, strategy, name, owner and owner.title, position, paper, PLANNED)
        for topic in study.topics
        for strategy in study.retrieval.with_literature
        for owner in (study.generators if strategy in retrieval.steered else [None])
        for number in range(1, retrieval.sets + 1)
        if (name := set_id(topic, strategy, number, owner)) not in drawn
        for position, paper in enumerate(ids[random.choice(len(ids), retrieval.papers, replace=False)], 1)
    ]
    return pl.concat([sets, pl.DataFrame(arbitrary, LITERATURE_SETS.schema, orient="row")])
