"""The tables of the subject `literature` that Python builds."""

from functools import partial

from ..declaration import Check, Column, Table, known
from ..subjects import Stage
from .columns import IDEA_SETTINGS, embeddings_table

table = partial(Table, subject="literature")

PAPER_EMBEDDINGS = embeddings_table(
    "paper_embeddings",
    "One row per paper that may join a literature set: its title and abstract, embedded.",
    ("paper_id", "embedder"),
    tier="internal",
    stage=Stage.literature,
    settings=("embedder", "retrieval", "arms"),
    models=lambda study: [study.embedder],
    wanted=lambda study: study.draws_literature,
    subject="literature",
)
TOPIC_EMBEDDINGS = embeddings_table(
    "topic_embeddings",
    "One row per topic: its name, embedded.",
    ("topic", "embedder"),
    tier="internal",
    stage=Stage.literature,
    settings=("embedder", "topics"),
    models=lambda study: [study.embedder],
    subject="literature",
)

RERANKED_PAPERS = table(
    "reranked_papers",
    "One row per topic and paper that the `reranker` scored: the papers most similar to the topic.",
    (
        *known("topic", "paper_id"),
        Column("reranker", "VARCHAR", "The cross-encoder."),
        Column("score", "DOUBLE", "Its logit for the topic's name beside the title and abstract."),
        Column("on_topic", "BOOLEAN", "True at `least_score` or more, and within `score_margin` of the topic's best."),
    ),
    key=("topic", "paper_id"),
    stage=Stage.literature,
    settings=("retrieval",),
    models=lambda study: [study.retrieval.reranker],
    wanted=lambda study: study.draws_literature and study.retrieval.reranker is not None,
)

TOPIC_POOLS = table(
    "topic_pools",
    "One row per topic and paper in its pool: the papers most similar to the topic, less any that are off topic.",
    (
        *known("topic", "paper_id"),
        Column("rank", "INTEGER", "The paper's place in the pool by similarity, from 1."),
        Column("similarity", "DOUBLE", "Cosine similarity of the topic's name to the title and abstract."),
    ),
    key=("topic", "paper_id"),
    stage=Stage.literature,
    settings=("retrieval",),
    optional=("reranked_papers",),
)

ENTITIES = table(
    "entities",
    "One row per paper or topic: the entities that the `entity_cocitation` strategy matches on.",
    (
        Column("kind", "VARCHAR", "`paper` or `topic`."),
        Column("subject", "VARCHAR", "The paper's id, or the topic."),
        Column("extractor", "VARCHAR", "`keyphrases`, or the model that named them."),
        Column("status", "VARCHAR", "`ok`, or why the extractor gave none."),
        Column("entities", "VARCHAR[]", "The entities, normalised."),
    ),
    key=("kind", "subject"),
    stage=Stage.literature,
    settings=("seed", "topics", "retrieval", "prompts"),
    models=lambda study: [study.retrieval.entities],
)

LITERATURE_SETS = table(
    "literature_sets",
    "One row per literature set and paper in it. The `none` strategy has no papers, so no rows.",
    (
        *known("topic", "strategy", "set_id"),
        Column("generator", "VARCHAR", "Null where all generators share the set.", nullable=True),
        *known("position", "paper_id"),
        Column("reason", "VARCHAR", "Why the paper was chosen; `filler` where the strategy ran dry."),
    ),
    key=("set_id", "position"),
    rules=(
        Check(
            "sets_hold_distinct_papers",
            "A set's papers differ, and its positions run from 1 without a gap.",
            """select set_id from literature_sets group by set_id
               having count(distinct paper_id) <> count(*) or min(position) <> 1 or max(position) <> count(*)""",
        ),
        Check(
            "papers_are_in_the_corpus",
            "Every paper of a set is in `papers`.",
            "from literature_sets anti join papers using (paper_id)",
        ),
    ),
    tier="result",
    stage=Stage.literature,
    settings=("seed", "retrieval", "arms", "imports"),
    wanted=lambda study: study.draws_literature or bool(study.imports),
)

STEERED_SETS = table(
    "steered_sets",
    "One row per set of `guided` or `guided_similarity` and paper in it, with what its round's ideas made of it.",
    (
        *known("topic", "strategy", "set_id", "generator", "position", "paper_id"),
        Column("reason", "VARCHAR", "`relevant` in the first round; then `unused`, `far_from_ideas` or `filler`."),
        Column("round", "INTEGER", "The set's number, from 1."),
        Column(
            "led",
            "INTEGER",
            "The components of the group's ideas that were traced to it; under `guided_similarity`, most like it. "
            "Null in the last round, which steers nothing.",
            nullable=True,
        ),
        Column(
            "leaning",
            "DOUBLE",
            "Its mean evidence in a component, in nats; under `guided_similarity`, its mean cosine to one. "
            "Null as `led`, and where no idea was usable.",
            nullable=True,
        ),
    ),
    key=("set_id", "position"),
    stage=Stage.literature,
    settings=("seed", "embedder", "generators", "retrieval", "ideas", "attribution", "prompts"),
    models=lambda study: [*study.generators, study.embedder],
)

DEFERRED_IDEAS = table(
    "deferred_ideas",
    "One row per idea that a pilot leaves to the full run. Only a pilot has rows.",
    (
        *known("generator", "topic", "strategy", "set_id"),
        Column("sample", "INTEGER", "The idea's number in its group, from 1."),
        Column("top_up", "BOOLEAN", "True for an idea that is added only for attribution."),
    ),
    key=("generator", "set_id", "sample"),
    tier="internal",
    stage=Stage.literature,
    settings=(*IDEA_SETTINGS, "pilot"),
    wanted=lambda study: study.pilot is not None,
)
