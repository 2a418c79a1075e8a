"""What a run would still pay for. The stages run dry, with placeholders for the results that do not exist yet."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ..models.asking import PLANNED, TOKENS_PER_SENTENCE
from ..models.calls import Calls, Estimate
from ..models.cards import Instance
from ..models.embedding import embed, fill_embeddings
from ..models.identity import Identities
from ..models.precision import accelerated
from ..models.tokens import unwritten
from ..studies.errors import IdeatraceError
from ..studies.model_spec import ModelSpec
from ..studies.schema import COMPONENTS, IDEA_FIELDS, Study
from ..warehouse.home import Home
from ..warehouse.ledger import Ledger
from ..warehouse.records import Records
from ..warehouse.tables.corpus import PAPERS
from ..warehouse.tables.literature import ENTITIES, LITERATURE_SETS
from .attribution import attribute_ideas
from .audit_index import Index
from .calibration import plan_calibration
from .corpus import CorpusTables
from .decoys import score_decoys
from .disk import disk_needed
from .distances import plan_distances
from .entities import extract_entities
from .focal_papers import read_focal
from .freezing import frozen_corpus
from .generation import generate_ideas, idea_sampling, idea_views
from .generator_checks import check_generators
from .idea_groups import IdeaGroup, chosen_groups, scored_groups
from .idea_sets.card_planning import plan_cards
from .idea_sets.execution import plan_execution
from .idea_sets.instance_rows import instances_of
from .idea_sets.instances import planned_tables
from .idea_sets.leakage import cutoff_notes as card_cutoff_notes
from .idea_sets.leakage import require_unseen
from .importing import load_imports, own_corpus
from .judging import judge_ideas
from .literature import Shelves, admitted, draw_sets, paper_texts, require_servable, set_id, topic_pools
from .outlays import Outlay
from .outlays import add_up, room_for_batches
from .precision import rescore_sample
from .prior_work.tables import merge_evidence, search_prior_work
from .rated_pairs import plan_rated_pairs
from .reported_sources import report_sources
from .share_regression import describe_papers
from .shuffling import score_shuffled, write_shuffled
from .steering import plan_steering, steer_sets
from .suggesting import cutoff_notes, suggest
from .training.training_plan import plan_training

if TYPE_CHECKING:
    from ..models.local.footprint import Footprint

# A field of a served model's typical idea; its cap is mostly room for reasoning.
SERVED_FIELD_TOKENS = 100
_ID_TOKENS = 7


@dataclass(frozen=True)
class Demand:
    """What one scorer's attribution will take of this machine."""

    scorer: str
    dtype: str
    device: str
    seconds: float
    bytes_needed: int
    bytes_free: int


@dataclass(frozen=True)
class Plan:
    outlays: list[Outlay]
    problems: list[str]
    demands: list[Demand]
    warnings: Sequence[str] = ()
    # What `train` would pay for, which no run does.
    training: Sequence[Outlay] = ()
    # What comes on top if every reply is unusable.
    retries: Sequence[Outlay] = ()
    disk_bytes: int = 0
    # What the budget needs beyond the cost, if no batch is to wait for another.
    batch_room: float = 0


def plan(home: Home, study: Study, corpus: CorpusTables | None = None) -> Plan:
    """For the study's own corpus, unless another is given. It may fill the library, but freezes nothing."""
    if corpus is None and study.corpus:
        corpus = frozen_corpus(home, study, lambda *_: None, freeze=False)
    with closing(Ledger(home.ledger)) as ledger:
        estimates: dict[str, Estimate] = {}
        calls = _dry_calls(home, study, ledger, estimates)
        warnings, vectors, instances = _run_dry(study, calls, corpus)
        training = add_up(plan_training(study, calls, instances)) if study.training else ()
        typical: dict[str, Estimate] = {}
        if any(one.scored_tokens for one in estimates.values()):
            _run_dry(study, replace(calls, estimates=typical, problems=[], typical=True), corpus)
        # A model that is still to be trained has no files to tell its size.
        untrained = {spec.folder for spec in study.training.untrained(study)} if study.training else ()
        demands = list(_demands(calls, (one for one in typical.values() if one.spec.folder not in untrained)))
        retries = add_up(one for one in estimates.values() for _ in range(one.retries))
        disk = disk_needed(calls, estimates.values(), dict.fromkeys((e.title for e in study.embedders), vectors))
        room = room_for_batches(estimates.values())
        return Plan(add_up(estimates.values()), calls.problems, demands, warnings, training, retries, disk, room)


def calls_to_come(home: Home, study: Study, ledger: Ledger) -> tuple[dict[str, Estimate], set[str]]:
    """A run's calls by key, and every key that it would look up."""
    corpus = frozen_corpus(home, study, lambda *_: None, freeze=False) if study.corpus else None
    estimates: dict[str, Estimate] = {}
    calls, needed = _dry_calls(home, study, ledger, estimates), set[str]()
    with ledger.noting(needed):
        _run_dry(study, calls, corpus)
    if calls.problems:
        raise IdeatraceError(" ".join(calls.problems))
    return estimates, needed


def _dry_calls(home: Home, study: Study, ledger: Ledger, estimates: dict[str, Estimate]) -> Calls:
    identities = Identities(Records(home.records), study.name, False, partial(accelerated, compute=study.compute))
    return Calls(home, study.name, study.seed, "", ledger, identities, estimates=estimates)


def _run_dry(study: Study, calls: Calls, corpus: CorpusTables | None) -> tuple[list[str], int, list[Instance]]:
    """Gives the warnings, the number of an embedder's vectors in the tables, and the instances."""
    papers = corpus.papers([]) if corpus else pl.DataFrame(schema=PAPERS.schema)
    sets = _literature(study, calls, papers, corpus)
    imported = load_imports(study.imports, papers)
    papers, sets = pl.concat([papers, imported.papers]), pl.concat([sets, imported.sets])
    ideas = _with_placeholders(study, calls, generate_ideas(study, replace(calls, table="ideas"), papers, sets))
    plan_steering(study, calls, papers, sets, ideas)
    ideas = pl.concat([ideas, imported.ideas])
    views = idea_views(ideas)["text"]
    for embedder in study.embedders:
        fill_embeddings(replace(calls, table="idea_embeddings"), embedder, views.to_list())
    if study.attribution:
        describe_papers(replace(calls, table="set_papers"), study.embedder, papers, sets)
        _attribution(study, calls, chosen_groups(study, calls, papers, sets, ideas, imported.origins))
    if study.judging:
        searches = search_prior_work(study, replace(calls, table="novelty_searches"), papers, ideas, sets)
        evidence = merge_evidence(searches, study.judging.search.hits)
        judge_ideas(study, replace(calls, table="judge_scores"), papers, sets, ideas, searches, evidence)
    plan_calibration(study, calls)
    plan_distances(study, calls, papers, sets)
    warnings: list[str] = []
    check_generators(study, own_corpus(papers)["published"], warnings)
    warnings += _audit(study, calls, corpus)
    instances, sources = planned_tables(study, calls, papers, corpus)
    warnings += _idea_sets(study, calls, instances, sources)
    vectors = len(views) + papers.height * study.draws_literature
    return warnings, vectors, list(instances_of(instances, sources)) if study.training else []


def _audit(study: Study, calls: Calls, corpus: CorpusTables | None) -> list[str]:
    """Gives its warnings."""
    audit = study.citation_audit
    if audit is None or not audit.has_suggestions:
        return []

    def corpus_rows() -> tuple[pl.DataFrame, pl.DataFrame]:
        assert corpus
        return corpus.papers([]), corpus.citations([])

    focal_papers, focal_references = read_focal(study, replace(calls, table="focal_papers"))
    calls = replace(calls, table="suggestions")
    rows = suggest(study, calls, Index(study, calls, corpus_rows), focal_papers, focal_references)
    warnings = list(cutoff_notes(audit, focal_papers))
    if unread := focal_papers.remove(status="ok").height:
        warnings.append(f"Of {focal_papers.height:,} papers, {unread:,} cannot be audited and count no calls here.")
    if audit.iterative and PLANNED in rows["status"]:
        warnings.append("Iterative calls are an upper bound: every answer not yet looked up counts as not found.")
    return warnings


def _idea_sets(study: Study, calls: Calls, instances: pl.DataFrame, sources: pl.DataFrame) -> list[str]:
    """Gives its warnings."""
    if study.idea_sets is None:
        return []
    require_unseen(study.idea_sets.generators, instances)
    cards = plan_cards(study, calls, instances_of(instances, sources, "test"))
    plan_rated_pairs(study, calls)
    agent = plan_execution(study, calls, instances, sources, cards)
    return [*card_cutoff_notes(study.idea_sets.generators, instances), *([agent.text] if agent else [])]


def _attribution(study: Study, calls: Calls, groups: Sequence[IdeaGroup]) -> None:
    assert study.attribution
    report_sources(study, replace(calls, table="reported_sources"), groups)
    shuffled = _with_placeholders(study, calls, write_shuffled(study, replace(calls, table="shuffled_ideas"), groups))
    attributed = attribute_ideas(replace(calls, table="attributed_ideas"), groups)
    groups = scored_groups(groups, attributed)
    score_shuffled(study, replace(calls, table="shuffled_attributions"), groups, shuffled)
    if study.attribution.decoy:
        score_decoys(replace(calls, table="decoy_attributions"), groups, study.attribution.decoy)
    to_come = set(attributed.filter(pl.col("dtype").is_null())["scorer"])
    scorers = {group.scorer.title: group.scorer for group in groups if group.scorer and group.scorer.title in to_come}
    dtypes = {title: _footprint(calls, spec).dtype for title, spec in scorers.items()}
    expected = pl.col("dtype").fill_null(pl.col("scorer").replace(dtypes))
    rescore_sample(study, replace(calls, table="float32_attributions"), groups, attributed.with_columns(expected))


def _footprint(calls: Calls, spec: ModelSpec) -> "Footprint":
    from ..models.local.footprint import Footprint

    return Footprint(calls.identities.resolved(spec), calls.identities.commit(spec))


def _demands(calls: Calls, estimates: Iterable[Estimate]) -> Iterator[Demand]:
    by_scorer: dict[tuple[str, str | None], list[Estimate]] = {}
    for estimate in estimates:
        if estimate.scored_tokens:
            by_scorer.setdefault((estimate.spec.title, estimate.spec.dtype), []).append(estimate)
    for (title, _), own in by_scorer.items():
        footprint = _footprint(calls, own[0].spec)
        read, scored = sum(one.input_tokens for one in own), sum(one.scored_tokens for one in own)
        # With one paper out, and at its average place, a token sees about three quarters of the longest text.
        seconds = footprint.seconds(read, scored, 0.75 * fmean(one.longest for one in own))
        needed = footprint.bytes_needed(max(one.longest for one in own))
        yield Demand(title, footprint.dtype, str(footprint.device), seconds, needed, footprint.bytes_free())


def _literature(study: Study, calls: Calls, papers: pl.DataFrame, corpus: CorpusTables | None) -> pl.DataFrame:
    """The real sets of every topic whose inputs are all in the ledger, and arbitrary ones for the rest."""
    sets = pl.DataFrame(schema=LITERATURE_SETS.schema)
    if corpus is None or study.embedder is None or not study.draws_literature:
        return sets
    retrieval, citations = study.retrieval, corpus.citations([])
    require_servable(retrieval, papers, citations)
    texts = paper_texts(admitted(retrieval, papers))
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
        if retrieval.steered:
            shelves = Shelves(retrieval, papers, citations, paper_vectors, topic_vectors)
            sets = pl.concat([sets, steer_sets(study, calls, papers, shelves).select(sets.columns)])
    elif retrieval.entities:
        _entities(study, calls, papers, pools)

    random, drawn, ids = np.random.default_rng(study.seed), set(sets["set_id"]), texts["paper_id"]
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


def _entities(study: Study, calls: Calls, papers: pl.DataFrame, pools: pl.DataFrame) -> pl.DataFrame:
    if "entity_cocitation" not in study.retrieval.strategies:
        return pl.DataFrame(schema=ENTITIES.schema)
    return extract_entities(study, replace(calls, table="entities"), [], papers, pools)


def _with_placeholders(study: Study, calls: Calls, ideas: pl.DataFrame) -> pl.DataFrame:
    """Ideas still to come get text, different for each, so that their later calls count."""
    planned = pl.col("status") == PLANNED

    def text(name: str) -> pl.Expr:
        fillers = {one.title: unwritten(_field_tokens(study, one, name, calls.typical)) for one in study.generators}
        filler = pl.concat_str(
            pl.col("idea_id").str.head(12), pl.lit(str(IDEA_FIELDS.index(name))), pl.col("generator").replace(fillers)
        )
        return pl.when(planned).then(filler).otherwise(name).alias(name)

    return ideas.with_columns(map(text, IDEA_FIELDS)).with_columns(
        reply=pl.when(planned).then(pl.concat_str(IDEA_FIELDS)).otherwise("reply"),
        status=pl.col("status").replace(PLANNED, "ok"),
    )


def _field_tokens(study: Study, generator: ModelSpec, name: str, typical: bool) -> int:
    """Beside the id that makes it distinct."""
    sampling = idea_sampling(study, generator)
    cap = sampling.max_tokens or 0
    title = min(TOKENS_PER_SENTENCE, cap // len(IDEA_FIELDS))
    tokens = title if name == "title" else (cap - title) // len(COMPONENTS)
    if typical:
        tokens = min(tokens, sampling.sentences * TOKENS_PER_SENTENCE if sampling.sentences else SERVED_FIELD_TOKENS)
    return min(tokens, sampling.field_tokens or tokens) - _ID_TOKENS
