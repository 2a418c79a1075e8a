"""What a run would still pay for. The stages run dry, with placeholders for the results that do not exist yet."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..models.asking import PLANNED, TOKENS_PER_SENTENCE
from ..models.calls import Calls, Estimate
from ..models.embedding import embed, fill_embeddings
from ..models.identity import Identities
from ..studies.model_spec import ModelSpec
from ..studies.schema import IDEA_FIELDS, Study
from ..warehouse.home import Home
from ..warehouse.ledger import Ledger
from ..warehouse.records import Records
from ..warehouse.tables.corpus import PAPERS
from ..warehouse.tables.literature import ENTITIES, LITERATURE_SETS
from .attribution import attribute_ideas
from .corpus import load_citations, load_papers
from .entities import extract_entities
from .generation import generate_ideas, idea_views
from .judging import judge_ideas
from .literature import draw_sets, paper_texts, require_servable, set_id, topic_pools

# A served model's idea is assumed to be this long; its cap is mostly room for reasoning.
SERVED_FIELD_TOKENS = 100


@dataclass(frozen=True)
class Outlay:
    """`cost` is None for a served model without a price."""

    table: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None


@dataclass(frozen=True)
class Plan:
    outlays: list[Outlay]
    problems: list[str]


def cost_of(spec: ModelSpec, input_tokens: int, output_tokens: int) -> float | None:
    if spec.price:
        return spec.price.of(input_tokens, output_tokens)
    return 0.0 if spec.provider == "hf" else None


def plan(home: Home, study: Study) -> Plan:
    estimates: dict[str, Estimate] = {}
    with closing(Ledger(home.ledger)) as ledger:
        identities = Identities(Records(home.records), study.name, pin=False)
        calls = Calls(home, study.name, study.seed, "", ledger, identities, estimates=estimates)
        papers = load_papers(study.corpus, []) if study.corpus else pl.DataFrame(schema=PAPERS.schema)
        sets = _literature(study, calls, papers)
        if study.generators:
            ideas = _with_placeholders(study, generate_ideas(study, replace(calls, table="ideas"), papers, sets))
            fill_embeddings(
                replace(calls, table="idea_embeddings"), study.embedder, idea_views(ideas)["text"].to_list()
            )
            attribute_ideas(study, replace(calls, table="attributed_ideas"), papers, sets, ideas)
            judge_ideas(study, replace(calls, table="judge_scores"), papers, sets, ideas)
    return Plan(_add_up(estimates.values()), calls.problems)


def _literature(study: Study, calls: Calls, papers: pl.DataFrame) -> pl.DataFrame:
    """The real sets of every topic whose inputs are all in the ledger, and arbitrary ones for the rest."""
    sets = pl.DataFrame(schema=LITERATURE_SETS.schema)
    if study.corpus is None or not study.draws_literature:
        return sets
    retrieval, citations = study.retrieval, load_citations(study.corpus, [])
    require_servable(retrieval, papers, citations)
    texts = paper_texts(papers)
    paper_keys = fill_embeddings(replace(calls, table="paper_embeddings"), study.embedder, texts["text"].to_list())
    topic_keys = fill_embeddings(replace(calls, table="topic_embeddings"), study.embedder, study.topics)
    lacking = set(calls.ledger.missing([*paper_keys, *topic_keys]))
    known = [topic for topic, key in zip(study.topics, topic_keys, strict=True) if key not in lacking]
    if lacking.intersection(paper_keys) or (retrieval.limit_to_pools and lacking):
        known = []

    pools = texts.select("paper_id")
    if known:
        paper_vectors = pl.concat(embed(calls, study.embedder, texts))
        topic_vectors = pl.concat(embed(calls, study.embedder, pl.DataFrame({"topic": known, "text": known})))
        pools = topic_pools(retrieval, paper_vectors, topic_vectors)
        entities = _entities(study, calls, papers, pools)
        to_come = entities.filter(status=PLANNED)
        if "paper" in to_come["kind"]:
            others = tuple(name for name in retrieval.strategies if name != "entity_cocitation")
            retrieval = retrieval.model_copy(update={"strategies": others})
        sets = draw_sets(retrieval, study.seed, papers, citations, paper_vectors, topic_vectors, entities, [])
        sets = sets.remove(pl.col("topic").is_in(to_come["subject"].implode()), strategy="entity_cocitation")
    elif retrieval.entities:
        _entities(study, calls, papers, pools)

    random, drawn, ids = np.random.default_rng(study.seed), set(sets["set_id"]), texts["paper_id"]
    arbitrary = [
        (topic, strategy, name, None, position, paper, PLANNED)
        for topic in study.topics
        for strategy in study.retrieval.with_literature
        for number in range(1, retrieval.sets + 1)
        if (name := set_id(topic, strategy, number)) not in drawn
        for position, paper in enumerate(ids[random.choice(len(ids), retrieval.papers, replace=False)], 1)
    ]
    return pl.concat([sets, pl.DataFrame(arbitrary, LITERATURE_SETS.schema, orient="row")])


def _entities(study: Study, calls: Calls, papers: pl.DataFrame, pools: pl.DataFrame) -> pl.DataFrame:
    if "entity_cocitation" not in study.retrieval.strategies:
        return pl.DataFrame(schema=ENTITIES.schema)
    return extract_entities(study, replace(calls, table="entities"), [], papers, pools)


def _with_placeholders(study: Study, ideas: pl.DataFrame) -> pl.DataFrame:
    """Ideas still to come get text of a typical length, different for each, so that their later calls count."""
    planned = pl.col("status") == PLANNED
    local = pl.col("format") == "fields"

    def text(name: str) -> pl.Expr:
        sentences = 1 if name == "title" else study.ideas.sentences
        filler = pl.when(local).then(pl.lit("word" * TOKENS_PER_SENTENCE * sentences))
        filler = filler.otherwise(pl.lit("word" * (TOKENS_PER_SENTENCE if name == "title" else SERVED_FIELD_TOKENS)))
        return pl.when(planned).then(pl.concat_str("idea_id", pl.lit(name), filler)).otherwise(name).alias(name)

    return ideas.with_columns(map(text, IDEA_FIELDS)).with_columns(
        reply=pl.when(planned).then(pl.concat_str(IDEA_FIELDS)).otherwise("reply"),
        status=pl.col("status").replace(PLANNED, "ok"),
    )


def _add_up(estimates: Iterable[Estimate]) -> list[Outlay]:
    grouped: dict[tuple[str, str], list[Estimate]] = {}
    for estimate in estimates:
        grouped.setdefault((estimate.table, estimate.spec.title), []).append(estimate)
    outlays = []
    for (table, model), members in grouped.items():
        tokens = sum(one.input_tokens for one in members), sum(one.output_tokens for one in members)
        outlays.append(Outlay(table, model, len(members), *tokens, cost_of(members[0].spec, *tokens)))
    return outlays
