"""The sets that generators are shown."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ...methods.literature.network import EntityIndex, Network, Ranking, as_matrix
from ...methods.literature.strategies import STRATEGIES, needing
from ...methods.literature.strategy import Drawn, Topic, sizes_for
from ...models.asking import PLANNED
from ...studies.errors import IdeatraceError, counted
from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from ...studies.sections.literature import Retrieval
from ...warehouse.tables.literature import LITERATURE_SETS
from .needs import require_servable
from .pools import admitted, pool_topics, related_count, retrieval_corpus


def set_id(topic: str, strategy: str, number: int, generator: ModelSpec | None = None) -> str:
    owner = f"{generator.title}/" if generator and needing("ideas", [strategy]) else ""
    return f"{topic}/{strategy}/{owner}{number}"


def draw_name(topic: str, strategy: str, name: str) -> str:
    """A set's id without its generator's title, so that a new label changes no key and no random order."""
    return set_id(topic, strategy, int(name.rpartition("/")[2])) if needing("ideas", [strategy]) else name


@dataclass(frozen=True)
class EmbeddedCorpus:
    """Rows of the tables of these names."""

    papers: pl.DataFrame
    citations: pl.DataFrame
    paper_embeddings: pl.DataFrame
    topic_embeddings: pl.DataFrame


class PaperIndex:
    """The corpus as every strategy sees it, ranked for each topic. `papers` are those that may join a set."""

    def __init__(self, retrieval: Retrieval, corpus: EmbeddedCorpus) -> None:
        require_servable(retrieval, corpus.papers, corpus.citations)
        self._retrieval, topics = retrieval, corpus.topic_embeddings
        self.topics = dict(zip(topics["topic"], as_matrix(topics["embedding"]), strict=True))
        self.pools = pool_topics(retrieval, corpus.paper_embeddings, topics)
        for topic in self.topics if retrieval.least_similarity is not None else ():
            if (related := self.pools.filter(topic=topic).height) < retrieval.papers:
                raise IdeatraceError(
                    f'retrieval.least_similarity: the pool of "{topic}" holds {counted(related, "paper")} at '
                    f"{retrieval.least_similarity:g} or more, and a set needs {retrieval.papers}; "
                    "lower either, or add papers on the topic"
                )
        self.papers = retrieval_corpus(retrieval, corpus.papers, self.pools)
        if self.papers.height < retrieval.papers:
            raise IdeatraceError(
                f"retrieval.pool: the pools hold {self.papers.height} papers in all, and a set needs "
                f"{retrieval.papers}; raise retrieval.pool or turn off retrieval.limit_to_pools"
            )
        self.network = Network.of(self.papers, corpus.citations, corpus.paper_embeddings)
        self.sizes = sizes_for(retrieval, admitted(retrieval, corpus.papers)["abstract"].count())

    def topic(self, name: str) -> Topic:
        ranking = Ranking.of(self.network.vectors, self.topics[name])
        sizes = self.sizes.within(related_count(self._retrieval, ranking))
        return Topic(name, self.network, ranking, self._retrieval, sizes)


def draw_sets(
    retrieval: Retrieval, seed: int, corpus: EmbeddedCorpus, entities: pl.DataFrame, notes: list[str]
) -> pl.DataFrame:
    """The sets that all generators share."""
    if corpus.topic_embeddings.is_empty() or not retrieval.with_literature:
        return pl.DataFrame(schema=LITERATURE_SETS.schema)
    index = PaperIndex(retrieval, corpus)
    ids, sizes, papers = index.network.ids, index.sizes, index.papers
    entity_index = EntityIndex.of(ids, entities.filter(kind="paper"))
    topic_entities = dict(entities.filter(kind="topic").select("subject", "entities").iter_rows())
    shared, rows = [name for name in retrieval.strategies if STRATEGIES[name].draw], []
    for name in index.topics:
        topic = replace(index.topic(name), entity_index=entity_index, entities=topic_entities.get(name, ()))
        rows += [
            (name, strategy, set_id(name, strategy, number), None, position, ids[paper], reason)
            for strategy in shared
            for number, choice in enumerate(STRATEGIES[strategy].sets(topic, seed), 1)
            for position, (paper, reason) in enumerate(choice.items(), 1)
        ]
    sets = pl.DataFrame(rows, schema=LITERATURE_SETS.schema, orient="row")
    if retrieval.pool is None and sizes.pool < 2000:
        notes.append(f"The corpus is small, so each topic's pool holds {sizes.pool:,} papers rather than 2,000.")
    for name in (name for name in STRATEGIES if name in shared):
        notes += STRATEGIES[name].notes(Drawn(sets.filter(strategy=name), papers, corpus.citations, index.pools, sizes))
    if bare := sets.join(papers.filter(abstract=""), on="paper_id", how="semi").height:
        notes.append(f"Papers without an abstract take {bare:,} of the {sets.height:,} places, and show a title alone.")
    return sets


def planned_sets(study: Study, corpus: EmbeddedCorpus, entities: pl.DataFrame, steered: pl.DataFrame) -> pl.DataFrame:
    """For a plan: the real sets of every topic whose inputs are in the ledger, and arbitrary ones else."""
    retrieval, matching, to_come = study.retrieval, needing("entities"), entities.filter(status=PLANNED)
    if "paper" in to_come["kind"]:
        others = tuple(name for name in retrieval.strategies if name not in matching)
        retrieval = retrieval.model_copy(update={"strategies": others})
    sets = draw_sets(retrieval, study.seed, corpus, entities, [])
    sets = sets.remove(pl.col("topic").is_in(to_come["subject"].implode()), pl.col("strategy").is_in(matching))
    sets = pl.concat([sets, steered.select(sets.columns)])

    random, drawn, ids = np.random.default_rng(study.seed), set(sets["set_id"]), corpus.paper_embeddings["paper_id"]
    arbitrary = [
        (topic, strategy, name, owner and owner.title, position, paper, PLANNED)
        for topic in study.topics
        for strategy in study.retrieval.with_literature
        for owner in (study.generators if strategy in needing("ideas") else [None])
        for number in range(1, retrieval.sets + 1)
        if (name := set_id(topic, strategy, number, owner)) not in drawn
        for position, paper in enumerate(ids[random.choice(len(ids), retrieval.papers, replace=False)], 1)
    ]
    return pl.concat([sets, pl.DataFrame(arbitrary, LITERATURE_SETS.schema, orient="row")])
