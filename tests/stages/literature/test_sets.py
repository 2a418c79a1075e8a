import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from sklearn.feature_extraction.text import TfidfVectorizer

from ideatrace.methods.literature.strategies import STRATEGIES
from ideatrace.stages.corpus.assembly import corpus_tables
from ideatrace.stages.literature.entities import keyphrase_entities, named_entities
from ideatrace.stages.literature.needs import require_servable
from ideatrace.stages.literature.pools import paper_texts, pool_topics, retrieval_corpus
from ideatrace.stages.literature.sets import EmbeddedCorpus, draw_sets
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.sections.corpus import Corpus, Source
from ideatrace.studies.sections.literature import Retrieval
from ideatrace.warehouse.tables.literature import ENTITIES, LITERATURE_SETS, TOPIC_POOLS

TOPICS = ["Machine translation", "Image generation", "Language models"]


class Inputs(EmbeddedCorpus):
    @classmethod
    def of(cls, source):
        corpus = Corpus(sources=(source,))
        papers = corpus_tables(corpus).papers([])
        texts = paper_texts(papers)
        model = TfidfVectorizer(stop_words="english", max_features=1000, dtype=np.float32).fit(texts["text"])
        vectors = [pl.Series(model.transform(text).toarray()).arr.to_list() for text in (texts["text"], TOPICS)]
        topics = pl.DataFrame({"topic": TOPICS, "embedding": vectors[1]})
        return cls(papers, corpus_tables(corpus).citations([]), texts.select("paper_id", embedding=vectors[0]), topics)

    def pools(self, retrieval):
        return pool_topics(retrieval, self.paper_embeddings, self.topic_embeddings)

    def entities(self, retrieval):
        corpus = retrieval_corpus(retrieval, self.papers, self.pools(retrieval))
        return keyphrase_entities(retrieval, self.topic_embeddings["topic"].to_list(), corpus)

    def sets(self, retrieval, seed=0, notes=None):
        entities = self.entities(retrieval)
        return draw_sets(retrieval, seed, self, entities, [] if notes is None else notes).sort("set_id", "position")


@pytest.fixture(scope="module")
def starter():
    return Inputs.of(Source(starter=True))


@pytest.fixture(scope="module")
def default_sets(starter):
    return starter.sets(Retrieval())


def assert_complete(sets, retrieval):
    assert sets.schema == LITERATURE_SETS.schema
    members = sets.group_by("topic", "strategy", "set_id").agg("paper_id", "position")
    assert set(members["set_id"]) == {
        f"{topic}/{strategy}/{number + 1}"
        for topic in TOPICS
        for strategy in retrieval.with_literature
        for number in range(retrieval.sets)
    }
    assert set(members["paper_id"].list.n_unique()) == {retrieval.papers}
    assert members["position"].to_list() == [list(range(1, retrieval.papers + 1))] * members.height
    assert not members.select("topic", "strategy", "paper_id").is_duplicated().any()


@settings(max_examples=10)
@given(st.integers(1, 12), st.integers(2, 12), st.booleans(), st.integers(0, 2**63 - 1))
def test_every_strategy_gives_distinct_full_sets(starter, sets, papers, limit, seed):
    retrieval = Retrieval(sets=sets, papers=papers, limit_to_pools=limit)
    assert_complete(starter.sets(retrieval, seed), retrieval)


def test_sets_of_real_papers_agree_with_the_definitions_worked_in_plain_python(shared_data):
    folder = shared_data / "corpus"
    inputs = Inputs.of(Source(file=folder / "papers_nlp.parquet", citations=folder / "citations_nlp.parquet"))
    retrieval = Retrieval(pool=400, cluster_similarity=1)
    sets = inputs.sets(retrieval)
    assert_complete(sets, retrieval)
    topic, query = inputs.topic_embeddings.row(0)
    similarity = {paper: round(np.dot(query, vector), 10) for paper, vector in inputs.paper_embeddings.iter_rows()}
    ranked = sorted(similarity, key=lambda paper: (-similarity[paper], paper))
    counts = dict(inputs.papers.select("paper_id", "citation_count").iter_rows())
    years = dict(inputs.papers.select("paper_id", pl.col("published").dt.year()).iter_rows())
    links = set(inputs.citations.iter_rows())

    def drawn(strategy):
        return [sets.filter(set_id=f"{topic}/{strategy}/{number}")["paper_id"].to_list() for number in range(1, 11)]

    most_cited = sorted(ranked[:400], key=lambda paper: -counts[paper])
    for strategy, order in (
        ("semantic", ranked[:100]),
        ("most_cited", most_cited[:100]),
        ("entity_cocitation", ranked),
    ):
        for papers in drawn(strategy):
            assert papers == [paper for paper in order if paper in papers]
    citing = {paper for paper, _ in links}
    assert drawn("core_references") == [
        list(dict.fromkeys([core, *(paper for paper in ranked if (core, paper) in links), *ranked]))[:8]
        for core in [paper for paper in ranked if paper in citing][:10]
    ]
    for papers in drawn("chain"):
        assert papers == sorted(papers, key=lambda paper: (years[paper], paper))
    anchors = sets.filter(topic=topic, reason="anchor")["paper_id"]
    assert len(anchors) == 20 and set(anchors) <= set(ranked[:50])


def test_every_top_core_keeps_its_set_and_weak_ones_are_reported(starter):
    retrieval, notes = Retrieval(strategies=("core_references",), sets=3, papers=3, pool=5), []
    inputs = replace(starter, topic_embeddings=starter.topic_embeddings.head(1))
    first, second, *_, sixth = inputs.pools(Retrieval(pool=6))["paper_id"]
    citations = pl.DataFrame({"citing_id": [first, second, sixth], "cited_id": [sixth, sixth, inputs.papers[-1, 0]]})
    sets = replace(inputs, citations=citations).sets(retrieval, notes=notes)
    assert sets["paper_id"].to_list()[:7] == [first, sixth, second, second, sixth, first, sixth]
    assert notes[0].startswith("In 1 of the 3 core_references sets the papers are those of an earlier set")
    assert notes[1].startswith("In 1 of the 3 core_references sets the core is outside the topic's pool")


def test_chains_say_when_they_could_not_be_ordered_by_year(starter):
    notes, undated = [], starter.papers.with_columns(published=pl.lit(None, pl.Date))
    replace(starter, papers=undated).sets(Retrieval(strategies=("chain",)), notes=notes)
    assert "Undated papers take 240 of the 240 places in the chain sets, and go last." in notes


@pytest.mark.parametrize(("pool", "said"), [(20, True), (21, False)])
def test_most_cited_says_when_citations_choose_nothing(starter, pool, said):
    notes = []
    starter.sets(Retrieval(strategies=("most_cited",), pool=pool, candidates=20), notes=notes)
    assert any("whole pool" in note for note in notes) == said


def test_pools_hold_the_most_similar_papers_in_order(starter):
    pools = starter.pools(Retrieval(pool=30))
    assert pools.schema == TOPIC_POOLS.schema
    for topic, query in starter.topic_embeddings.iter_rows():
        scores = sorted((-np.dot(query, vector), paper) for paper, vector in starter.paper_embeddings.iter_rows())[:30]
        assert pools.filter(topic=topic).drop("topic").rows() == [
            (paper, rank, pytest.approx(-score)) for rank, (score, paper) in enumerate(scores, 1)
        ]


def test_limit_to_pools_confines_every_strategy(starter, default_sets):
    pooled = set(starter.pools(Retrieval())["paper_id"])
    assert set(starter.sets(Retrieval(limit_to_pools=True))["paper_id"]) <= pooled
    assert not set(default_sets["paper_id"]) <= pooled


def test_papers_without_an_abstract_join_no_set(starter, default_sets):
    bare = pl.col("paper_id").is_in(default_sets["paper_id"].mode().to_list())
    papers = starter.papers.with_columns(abstract=pl.when(~bare).then("abstract"))
    assert paper_texts(papers).filter(bare).is_empty()
    inputs = replace(starter, papers=papers, paper_embeddings=starter.paper_embeddings.filter(~bare))
    assert inputs.sets(Retrieval()).filter(bare).is_empty()


def test_row_and_topic_order_change_nothing(starter, default_sets):
    assert_frame_equal(Inputs(*(frame.reverse() for frame in vars(starter).values())).sets(Retrieval()), default_sets)


def test_more_topics_strategies_and_sets_keep_the_earlier_sets(starter, default_sets):
    one_topic = replace(starter, topic_embeddings=starter.topic_embeddings.tail(1))
    for strategies in [("chain", "semantic"), ("core_references", "entity_cocitation", "most_cited")]:
        fewer = one_topic.sets(Retrieval(sets=3, strategies=strategies))
        assert fewer.height == 3 * 8 * len(strategies)
        assert_frame_equal(fewer, default_sets.filter(pl.col("set_id").is_in(fewer["set_id"].to_list())))


OTHER_VALUES = {"candidates": 20, "clusters": 9, "anchors": 8, "steering": {"cohesion": 5}, "entity_matches": 9}
OTHER_VALUES |= {"topic_entities": 1, "paper_entities": 1, "entity_expansion": 0, "entity_cooccurrence": 1}
OTHER_VALUES |= {"nearest": 1, "shared_citers": 9, "cluster_similarity": 0.3}
OTHER_VALUES |= {"marks": [{"from_set": 1, "liked": True, "idea": "Attend", "papers": ["1706.03762"]}]}


def test_a_strategy_reads_no_setting_that_it_does_not_declare(starter):
    assert {name for one in STRATEGIES.values() for name in one.settings} == {*OTHER_VALUES, "pool", "entities"}
    for one in (one for one in STRATEGIES.values() if one.choose or one.sequence):
        same = {"strategies": (one.name,), "pool": 60, "sets": 3}
        others = {name: value for name, value in OTHER_VALUES.items() if name not in one.settings}
        usual = starter.sets(Retrieval(**same))
        assert usual.equals(starter.sets(Retrieval(**same, **others))), one.name
        assert usual.equals(starter.sets(Retrieval(**same, **OTHER_VALUES))) == (not one.settings), one.name


def test_the_seed_changes_all_but_core_references(starter, default_sets):
    changed = default_sets.filter(default_sets["paper_id"] != starter.sets(Retrieval(), seed=1)["paper_id"])
    assert set(changed["strategy"]) == {"semantic", "most_cited", "entity_cocitation", "chain"}


def test_another_process_draws_the_same_sets(starter, default_sets):
    script = """
import pickle, sys
from ideatrace.stages.literature.entities import keyphrase_entities
from ideatrace.stages.literature.sets import EmbeddedCorpus, draw_sets
from ideatrace.studies.sections.literature import Retrieval
frames = pickle.load(sys.stdin.buffer)
entities = keyphrase_entities(Retrieval(), frames[3]["topic"].to_list(), frames[0])
sets = draw_sets(Retrieval(), 0, EmbeddedCorpus(*frames), entities, [])
pickle.dump(sets.sort("set_id", "position"), sys.stdout.buffer)
"""
    environment = os.environ | {"PYTHONHASHSEED": "123", "POLARS_MAX_THREADS": "5"}
    frames = pickle.dumps(list(vars(starter).values()))
    output = subprocess.check_output([sys.executable, "-c", script], input=frames, env=environment)
    assert_frame_equal(pickle.loads(output), default_sets)


def test_only_the_first_clusters_are_drawn_from(starter):
    retrieval = Retrieval(strategies=("entity_cocitation",), clusters=5, papers=2, cluster_similarity=1)
    shown = starter.sets(retrieval).select("topic", "paper_id").unique()
    assert_frame_equal(shown, starter.pools(Retrieval(pool=5)).select("topic", "paper_id"), check_row_order=False)


def test_entity_cocitation_without_entities_or_citations_marks_its_fillers(starter):
    retrieval, notes = Retrieval(strategies=("entity_cocitation",)), []
    uncited = replace(starter, citations=starter.citations.clear())
    sets = draw_sets(retrieval, 0, uncited, pl.DataFrame(schema=ENTITIES.schema), notes)
    assert_complete(sets, retrieval)
    assert set(sets["reason"]) == {"nearest", "filler"}
    assert "no co-cited papers" in notes[-1]


@pytest.mark.parametrize(
    ("counted", "note"), [(0, "no citation counts"), (10, "citation count is unknown for"), (10_000, None)]
)
def test_most_cited_says_when_counts_are_missing(starter, counted, note):
    papers = starter.papers.with_columns(citation_count=pl.when(pl.int_range(pl.len()) < counted).then(3))
    notes = []
    replace(starter, papers=papers).sets(Retrieval(strategies=("most_cited",)), notes=notes)
    assert [note in text for text in notes if "count" in text] == ([True] if note else [])


def test_a_strategy_that_cannot_vary_says_so(starter):
    with pytest.raises(IdeatraceError, match=r'entity_cocitation found only \d of 10 distinct sets .* "Machine'):
        few = Inputs(
            starter.papers.head(10), starter.citations, starter.paper_embeddings.head(10), starter.topic_embeddings
        )
        few.sets(Retrieval(strategies=("entity_cocitation",), cluster_similarity=0.001, nearest=10))


@pytest.mark.parametrize(
    ("given_settings", "papers", "citations", "message"),
    [
        ({}, 100, 0, "no citations, so it cannot serve core_references or chain"),
        ({"strategies": ("most_cited",)}, 100, 0, "neither citation counts nor citations"),
        ({}, 9, 500, "9 of its 9 papers have an abstract, too few for 10 distinct sets of 8 papers"),
        ({"candidates": 9}, 100, 500, "retrieval.candidates: semantic cannot draw"),
        ({"pool": 9}, 100, 500, "retrieval.pool: semantic cannot draw"),
        ({"clusters": 7}, 100, 500, "retrieval.clusters: entity_cocitation cannot draw"),
        ({"anchors": 4}, 100, 500, "retrieval.anchors: chain cannot draw"),
    ],
)
def test_what_cannot_be_served_is_refused_before_any_embedding(starter, given_settings, papers, citations, message):
    with pytest.raises(IdeatraceError, match=message):
        require_servable(Retrieval(**given_settings), starter.papers.head(papers), starter.citations.head(citations))


def test_exactly_enough_candidates_are_served(starter):
    retrieval = Retrieval(strategies=("semantic",), candidates=9, sets=9)
    assert_complete(replace(starter, citations=starter.citations.clear()).sets(retrieval), retrieval)


def test_a_study_without_literature_gives_empty_tables(starter):
    empty = Inputs(*(frame.clear() for frame in vars(starter).values()))
    retrieval = Retrieval(strategies=("none",))
    assert_frame_equal(empty.entities(retrieval), pl.DataFrame(schema=ENTITIES.schema))
    assert_frame_equal(empty.sets(retrieval), pl.DataFrame(schema=LITERATURE_SETS.schema))
    subjects = pl.DataFrame(schema={**ENTITIES.schema, "text": pl.String})
    assert_frame_equal(named_entities(retrieval, "m", subjects), pl.DataFrame(schema=ENTITIES.schema))


def test_named_entities_are_normalised_then_capped_and_failures_keep_their_row():
    subjects = pl.DataFrame(
        [
            ("topic", "t", "LLM data", "ok", ["LLMs", "large language model", "data sets", "third"]),
            ("paper", "a", "On large language models (LLMs).", "ok", ["llm", "Datasets", "", "data-set", "BLEU"]),
            ("paper", "b", "", "ok", ["Maximum Likelihood (ML)", "ML", "LLM agents", "dataset", "fourth"]),
            ("paper", "c", "Machine learning (ML)", "ok", ["ML"]),
            ("paper", "d", "", "ok", ["ML"]),
            ("paper", "e", "", "malformed", None),
        ],
        schema=["kind", "subject", "text", "status", "entities"],
        orient="row",
    )
    entities = named_entities(Retrieval(topic_entities=2, paper_entities=3), "m", subjects)
    assert entities.schema == ENTITIES.schema
    assert entities.rows() == [
        ("topic", "t", "m", "ok", ["large language model", "dataset"]),
        ("paper", "a", "m", "ok", ["large language model", "dataset", "bleu"]),
        ("paper", "b", "m", "ok", ["maximum likelihood", "large language model agent", "dataset"]),
        ("paper", "c", "m", "ok", ["machine learning"]),
        ("paper", "d", "m", "ok", ["ml"]),
        ("paper", "e", "m", "malformed", []),
    ]
