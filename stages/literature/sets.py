"""The sets that generators are shown."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product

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
from .listed_sets import ListedSets
from .needs import require_servable
from .own_strategies import from_function, repeated_sets
from .pools import (
    NOT_RERANKED,
    admitted,
    passing_scores,
    pool_topics,
    rankings,
    related_first,
    retrieval_corpus,
    similar_count,
)
from .reranking import least_passing


def set_id(topic: str, strategy: str, number: int, generator: ModelSpec | None = None, size: int | None = None) -> str:
    """`size` is given where it is an arm's own."""
    if generator and needing("ideas", [strategy]):
        return f"{topic}/{strategy}/{generator.title}/{number}"
    return f"{topic}/{strategy}/{f'{size}-papers/' if size and strategy != 'none' else ''}{number}"


def set_for(study: Study, generator: ModelSpec, topic: str, strategy: str, number: int) -> str:
    """The id of the set that a generator writes from."""
    size = study.set_size(generator)
    return set_id(topic, strategy, number, generator, None if size == study.retrieval.papers else size)


def set_number(name: str) -> int:
    return int(name.rpartition("/")[2])


def draw_name(topic: str, strategy: str, name: str) -> str:
    """A set's id without its generator's title, so that a new label changes no key and no random order."""
    return set_id(topic, strategy, set_number(name)) if needing("ideas", [strategy]) else name


@dataclass(frozen=True)
class EmbeddedCorpus:
    """Rows of the tables of these names."""

    papers: pl.DataFrame
    citations: pl.DataFrame
    paper_embeddings: pl.DataFrame
    topic_embeddings: pl.DataFrame
    reranked_papers: pl.DataFrame = field(default_factory=NOT_RERANKED.clone)

    def nearest_miss(self, retrieval: Retrieval, topic: str) -> str | None:
        """Names the best paper that is too far from the topic to join its pool, and what it lacks."""
        scored = self.reranked_papers.filter(topic=topic).sort("score", "paper_id", descending=[True, False])
        if len(failed := scored.filter(on_topic=False)):
            paper, least = failed["paper_id"][0], scored.select(least_passing(retrieval)).item()
            lack = f"a score of {failed['score'][0]:.1f} from the reranker, and {least:.1f} is needed"
        else:
            [(_, ids, ranking)] = rankings(self.paper_embeddings, self.topic_embeddings.filter(topic=topic))
            if (similar := similar_count(retrieval, ranking)) == len(ids):
                return None
            paper, similarity = ids[int(ranking.order[similar])], ranking.similarity[ranking.order[similar]]
            lack = f"a similarity of {similarity:.2f}, and {retrieval.least_similarity:g} is needed"
        return f'"{self.papers.filter(paper_id=paper)["title"][0]}" has {lack}'


class PaperIndex:
    """The corpus as every strategy sees it, ranked for each topic. `papers` are those that may join a set."""

    def __init__(self, retrieval: Retrieval, corpus: EmbeddedCorpus) -> None:
        require_servable(retrieval, corpus.papers, corpus.citations)
        self._retrieval, topics = retrieval, corpus.topic_embeddings
        self.topics = dict(zip(topics["topic"], as_matrix(topics["embedding"]), strict=True))
        self.pools = pool_topics(retrieval, corpus.paper_embeddings, topics, corpus.reranked_papers)
        self._reranked = corpus.reranked_papers
        for topic in self.topics if retrieval.reranker or retrieval.least_similarity is not None else ():
            if (related := self.pools.filter(topic=topic).height) >= retrieval.papers:
                continue
            if retrieval.reranker:
                miss = corpus.nearest_miss(retrieval, topic)
                raise IdeatraceError(
                    f'retrieval.reranker: the pool of "{topic}" holds {counted(related, "paper")}, and a set needs '
                    f"{retrieval.papers}{f'; of the others, {miss}' if miss else ''}. Word the topic briefly and in "
                    "the reranker's language, add papers on it, lower retrieval.papers or least_score, or raise "
                    "retrieval.score_margin or reranked"
                )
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
        self._usable = admitted(retrieval, corpus.papers)["abstract"].count()
        self.sizes = sizes_for(retrieval, self._usable)

    def topic(self, name: str, size: int | None = None) -> Topic:
        """For sets of an arm's `size`. Smaller sets than the study's own come from the same candidates."""
        retrieval, ranking = self._retrieval, Ranking.of(self.network.vectors, self.topics[name])
        size = size or retrieval.papers
        sizes = sizes_for(retrieval.of_size(max(size, retrieval.papers)), self._usable)
        scores = passing_scores(self._reranked, name)
        ranking, related = related_first(retrieval, ranking, self.network.ids, scores)
        if retrieval.reranker and related < size:
            raise IdeatraceError(f'arms: the pool of "{name}" holds {counted(related, "paper")}, too few for {size}')
        return Topic(name, self.network, ranking, retrieval.of_size(size), sizes.within(related), scores=scores)


def draw_sets(
    retrieval: Retrieval,
    seed: int,
    corpus: EmbeddedCorpus,
    entities: pl.DataFrame,
    notes: list[str],
    sizes: Sequence[int] = (),
) -> pl.DataFrame:
    """The sets that generators share, in each of the arms' `sizes`."""
    if corpus.topic_embeddings.is_empty() or not retrieval.with_literature:
        return pl.DataFrame(schema=LITERATURE_SETS.schema)
    index = PaperIndex(retrieval, corpus)
    entity_index = EntityIndex.of(index.network.ids, entities.filter(kind="paper"))
    topic_entities = dict(entities.filter(kind="topic").select("subject", "entities").iter_rows())
    drawing = {
        name: one for name, one in STRATEGIES.items() if name in retrieval.names and (one.choose or one.sequence)
    }
    drawing |= {own.name: from_function(own.name, own.code, index.network.ids) for own in retrieval.own if own.code}
    files = {own.name: ListedSets(own.file, retrieval, corpus.papers) for own in retrieval.own if own.file}
    rows = []
    for name, size in product(index.topics, [None if one == retrieval.papers else one for one in sizes] or [None]):
        topic = replace(index.topic(name, size), entity_index=entity_index, entities=topic_entities.get(name, ()))
        for strategy in (one for one in retrieval.names if one in drawing or one in files):
            drawn = drawing[strategy].sets(topic, seed) if strategy in drawing else files[strategy].sets(name, size)
            rows += [
                (name, strategy, set_id(name, strategy, number, None, size), None, position, *paper)
                for number, choice in enumerate(drawn, 1)
                for position, paper in enumerate(choice.items(), 1)
            ]
    sets, papers = pl.DataFrame(rows, schema=LITERATURE_SETS.schema, orient="row"), index.papers
    if retrieval.reranker:
        notes += (
            f'The pool of "{topic}" holds {index.pools.filter(topic=topic).height:,} of the '
            f"{counted(corpus.reranked_papers.filter(topic=topic).height, 'paper')} that the reranker scored."
            for topic in index.topics
        )
    elif retrieval.pool is None and (pool := index.sizes.pool) < 2000:
        notes.append(f"The corpus is small, so each topic's pool holds {pool:,} papers rather than 2,000.")
    for name, one in drawing.items():
        notes += one.notes(Drawn(sets.filter(strategy=name), papers, corpus.citations, index.pools, index.sizes))
    if any("marks" in one.settings for one in drawing.values()):
        notes += (
            f'No paper of the mark on "{mark.idea}" may join a set, so it moves no set.'
            for mark in retrieval.marks
            if not index.network.ids.is_in(mark.papers).any()
        )
    for own in retrieval.own:
        notes += files[own.name].notes(own.name, index.topics) if own.file else ()
        notes += repeated_sets(own.name, sets.filter(strategy=own.name))
    if bare := sets.join(papers.filter(abstract=""), on="paper_id", how="semi").height:
        notes.append(f"Papers without an abstract take {bare:,} of the {sets.height:,} places, and show a title alone.")
    return sets


def planned_sets(study: Study, corpus: EmbeddedCorpus, entities: pl.DataFrame, steered: pl.DataFrame) -> pl.DataFrame:
    """For a plan: the real sets of every topic whose inputs are in the ledger, and arbitrary ones else."""
    retrieval, matching, to_come = study.retrieval, needing("entities"), entities.filter(status=PLANNED)
    if "paper" in to_come["kind"]:
        others = tuple(entry for entry in retrieval.strategies if entry not in matching)
        retrieval = retrieval.model_copy(update={"strategies": others})
    sets = draw_sets(retrieval, study.seed, corpus, entities, [], study.set_sizes)
    sets = sets.remove(pl.col("topic").is_in(to_come["subject"].implode()), pl.col("strategy").is_in(matching))
    sets = pl.concat([sets, steered.select(sets.columns)])

    random, drawn, ids = np.random.default_rng(study.seed), set(sets["set_id"]), corpus.paper_embeddings["paper_id"]
    arbitrary = []
    for topic, strategy, writer in product(study.topics, study.retrieval.with_literature, study.generators or [None]):
        size = study.set_size(writer) if writer else retrieval.papers
        owner = writer.title if writer and needing("ideas", [strategy]) else None
        for number in range(1, retrieval.sets + 1):
            name = set_for(study, writer, topic, strategy, number) if writer else set_id(topic, strategy, number)
            if name not in drawn:
                drawn.add(name)
                papers = enumerate(ids[random.choice(len(ids), size, replace=False)], 1)
                arbitrary += [(topic, strategy, name, owner, position, paper, PLANNED) for position, paper in papers]
    return pl.concat([sets, pl.DataFrame(arbitrary, LITERATURE_SETS.schema, orient="row")])
