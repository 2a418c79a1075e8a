"""The literature stage: each topic's pool, the entities, and the sets that generators are shown."""

from collections.abc import Sequence
from math import comb

import polars as pl

from ...methods.literature.entities.keyphrases import keyphrases
from ...methods.literature.entities.named import normalised
from ...methods.literature.entity_index import EntityIndex
from ...methods.literature.network import Network
from ...methods.literature.ranking import Ranking, as_matrix
from ...methods.literature.sizes import Sizes, sizes_for
from ...methods.literature.steering import Candidates
from ...methods.literature.strategies import Retriever, Topic
from ...studies.errors import IdeatraceError, counted
from ...studies.model_spec import ModelSpec
from ...studies.sections.literature import STEERED, STRATEGIES, Retrieval
from ...warehouse.tables.literature import ENTITIES, LITERATURE_SETS, TOPIC_POOLS

_HAS_ABSTRACT = pl.col("abstract").is_not_null()


def set_id(topic: str, strategy: str, number: int, generator: ModelSpec | None = None) -> str:
    owner = f"{generator.title}/" if generator and strategy in STEERED else ""
    return f"{topic}/{strategy}/{owner}{number}"


def draw_name(topic: str, strategy: str, name: str) -> str:
    """A set's id without its generator's title, so that a new label changes no key and no random order."""
    return set_id(topic, strategy, int(name.rpartition("/")[2])) if strategy in STEERED else name


def admitted(retrieval: Retrieval, papers: pl.DataFrame) -> pl.DataFrame:
    """Where the study allows papers without an abstract, they have an empty one."""
    return papers.with_columns(pl.col("abstract").fill_null("")) if retrieval.without_abstracts else papers


def paper_texts(papers: pl.DataFrame) -> pl.DataFrame:
    """The papers that may join sets, with the `text` to embed."""
    text = pl.when(abstract="").then("title").otherwise(pl.concat_str("title", "abstract", separator="\n\n"))
    return papers.filter(_HAS_ABSTRACT).select("paper_id", text=text)


def require_servable(retrieval: Retrieval, papers: pl.DataFrame, citations: pl.DataFrame) -> None:
    """Refuses what no embedding could make possible, so that nothing is spent on it."""
    if not retrieval.with_literature:
        return
    usable = admitted(retrieval, papers).filter(_HAS_ABSTRACT).select("paper_id", "citation_count")
    _require_room(retrieval, usable.height, papers.height)
    cited = citations.join(usable, left_on="cited_id", right_on="paper_id", how="semi")
    linked = cited.join(usable, left_on="citing_id", right_on="paper_id", how="semi")
    if linked.is_empty() and (asked := [name for name in ("core_references", "chain") if name in retrieval.strategies]):
        among = "" if citations.is_empty() else " between papers with an abstract"
        raise IdeatraceError(
            f"retrieval.strategies: the corpus has no citations{among}, so it cannot serve {' or '.join(asked)}; "
            "give a source a `citations` file, set `corpus.citations: semantic_scholar`, "
            f"or leave out {' and '.join(asked)}"
        )
    if "most_cited" in retrieval.strategies and cited.is_empty() and usable["citation_count"].is_null().all():
        raise IdeatraceError(
            "retrieval.strategies: the corpus has neither citation counts nor citations, so it cannot serve "
            "most_cited; add a citation_count column or a `citations` file, set `corpus.citations: semantic_scholar`, "
            "or leave out most_cited"
        )


def _require_room(retrieval: Retrieval, usable: int, total: int) -> None:
    sets, size = retrieval.sets, retrieval.papers
    wanted = f"{sets} distinct {'set' if sets == 1 else 'sets'} of {size} {'paper' if size == 1 else 'papers'}"
    # Our own strategies repeat papers and sets, as fillers, once they run dry.
    distinct = sets if set(retrieval.with_literature) & set(STRATEGIES) else 1
    if comb(usable, size) < distinct or ("core_references" in retrieval.strategies and usable < sets):
        raise IdeatraceError(
            f"corpus: {usable:,} of its {total:,} papers have an abstract, too few for {wanted}; "
            "add papers with abstracts, set corpus.fill_abstracts or retrieval.without_abstracts, "
            "or lower retrieval.sets or retrieval.papers"
        )
    sizes = sizes_for(retrieval, usable)
    for strategy, setting, available, drawn in (
        ("semantic", "candidates", sizes.semantic, size),
        ("most_cited", "candidates", sizes.most_cited, size),
        ("entity_cocitation", "clusters", sizes.clusters, size),
        ("chain", "anchors", sizes.anchors, 2),
        *((ours, "candidates", sizes.semantic, size) for ours in ("spread", *STEERED)),
    ):
        # A cluster may hold many papers, so a few clusters can still give many sets.
        enough = sets if strategy in ("semantic", "most_cited", "chain") else 1
        # Either anchor may lead, which matters where the two chains differ in length.
        orders = 2 if strategy == "chain" and size % 2 else 1
        if strategy in retrieval.strategies and orders * comb(available, drawn) < enough:
            limit = "pool" if available == retrieval.pool and setting != "clusters" else setting
            raise IdeatraceError(
                f"retrieval.{limit}: {strategy} cannot draw {wanted} from {available:,} {setting}; "
                f"raise retrieval.{limit}, add papers, or lower retrieval.sets"
            )


def pool_topics(retrieval: Retrieval, paper_embeddings: pl.DataFrame, topic_embeddings: pl.DataFrame) -> pl.DataFrame:
    pools = [pl.DataFrame(schema=TOPIC_POOLS.schema)]
    if paper_embeddings.is_empty() or topic_embeddings.is_empty():
        return pools[0]
    papers = paper_embeddings.sort("paper_id")
    vectors = as_matrix(papers["embedding"])
    size = sizes_for(retrieval, papers.height).pool
    for topic, vector in zip(topic_embeddings["topic"], as_matrix(topic_embeddings["embedding"]), strict=True):
        ranking = Ranking.of(vectors, vector)
        pool = ranking.order[: min(size, _related(retrieval, ranking))]
        ranks = range(1, len(pool) + 1)
        columns = [[topic] * len(pool), papers["paper_id"].gather(pool), ranks, ranking.similarity[pool]]
        pools.append(pl.DataFrame(dict(zip(TOPIC_POOLS.schema, columns, strict=True)), schema=TOPIC_POOLS.schema))
    return pl.concat(pools)


def _related(retrieval: Retrieval, ranking: Ranking) -> int:
    least = retrieval.least_similarity
    return len(ranking.order) if least is None else int((ranking.similarity >= least).sum())


def retrieval_corpus(retrieval: Retrieval, papers: pl.DataFrame, topic_pools: pl.DataFrame) -> pl.DataFrame:
    """The papers within which every strategy works."""
    usable = admitted(retrieval, papers).filter(_HAS_ABSTRACT)
    if not retrieval.limit_to_pools:
        return usable
    return usable.filter(pl.col("paper_id").is_in(topic_pools["paper_id"].implode()))


def keyphrase_entities(retrieval: Retrieval, topics: Sequence[str], papers: pl.DataFrame) -> pl.DataFrame:
    of_topics, of_papers = keyphrases(topics, papers, retrieval.topic_entities, retrieval.paper_entities)
    subjects = pl.DataFrame(
        {
            "kind": pl.Series(["topic"] * len(topics) + ["paper"] * papers.height, dtype=pl.String),
            "subject": pl.concat([pl.Series(topics, dtype=pl.String), papers["paper_id"]]),
            "entities": pl.concat([of_topics, of_papers]),
        }
    )
    return subjects.with_columns(extractor=pl.lit("keyphrases"), status=pl.lit("ok")).select(ENTITIES.schema.names())


def named_entities(retrieval: Retrieval, extractor: str, subjects: pl.DataFrame) -> pl.DataFrame:
    """A model's raw `entities` for each `kind`, `subject`, `text` and `status`, normalised and then capped."""
    cap = pl.when(pl.col("kind") == "topic").then(retrieval.topic_entities).otherwise(retrieval.paper_entities)
    subjects = subjects.cast({"kind": pl.String, "subject": pl.String, "status": pl.String})
    return (
        subjects.with_columns(extractor=pl.lit(extractor), entities=normalised(subjects))
        .with_columns(pl.col("entities").list.head(cap))
        .select(ENTITIES.schema.names())
    )


class PaperIndex:
    """The corpus as every strategy sees it, ranked for each topic."""

    def __init__(
        self,
        retrieval: Retrieval,
        papers: pl.DataFrame,
        citations: pl.DataFrame,
        paper_embeddings: pl.DataFrame,
        topic_embeddings: pl.DataFrame,
    ) -> None:
        require_servable(retrieval, papers, citations)
        self._retrieval = retrieval
        self.topics = dict(zip(topic_embeddings["topic"], as_matrix(topic_embeddings["embedding"]), strict=True))
        self.pools = pool_topics(retrieval, paper_embeddings, topic_embeddings)
        for topic in self.topics if retrieval.least_similarity is not None else ():
            if (related := self.pools.filter(topic=topic).height) < retrieval.papers:
                raise IdeatraceError(
                    f'retrieval.least_similarity: the pool of "{topic}" holds {counted(related, "paper")} at '
                    f"{retrieval.least_similarity:g} or more, and a set needs {retrieval.papers}; "
                    "lower either, or add papers on the topic"
                )
        self.corpus = retrieval_corpus(retrieval, papers, self.pools)
        if self.corpus.height < retrieval.papers:
            raise IdeatraceError(
                f"retrieval.pool: the pools hold {self.corpus.height} papers in all, and a set needs "
                f"{retrieval.papers}; raise retrieval.pool or turn off retrieval.limit_to_pools"
            )
        self.network = Network.of(self.corpus, citations, paper_embeddings)
        self.sizes = sizes_for(retrieval, admitted(retrieval, papers)["abstract"].count())

    def ranked(self, topic: str) -> tuple[Ranking, Sizes]:
        ranking = Ranking.of(self.network.vectors, self.topics[topic])
        return ranking, self.sizes.within(_related(self._retrieval, ranking))

    def candidates(self, topic: str) -> Candidates:
        ranking, sizes = self.ranked(topic)
        return Candidates.of(self.network.vectors, ranking, sizes.semantic, self._retrieval.steering)


def draw_sets(
    retrieval: Retrieval,
    seed: int,
    papers: pl.DataFrame,
    citations: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    topic_embeddings: pl.DataFrame,
    entities: pl.DataFrame,
    notes: list[str],
) -> pl.DataFrame:
    """The sets that all generators share."""
    if topic_embeddings.is_empty() or not retrieval.with_literature:
        return pl.DataFrame(schema=LITERATURE_SETS.schema)
    paper_index = PaperIndex(retrieval, papers, citations, paper_embeddings, topic_embeddings)
    network, sizes, corpus, pools = paper_index.network, paper_index.sizes, paper_index.corpus, paper_index.pools
    index = EntityIndex.of(network.ids, entities.filter(kind="paper"))
    topic_entities = dict(entities.filter(kind="topic").select("subject", "entities").iter_rows())
    rows = []
    for name in paper_index.topics:
        ranking, own_sizes = paper_index.ranked(name)
        topic, retriever = (
            Topic(name, ranking, topic_entities.get(name, ())),
            Retriever(retrieval, own_sizes, network, index),
        )
        rows += [
            (name, strategy, set_id(name, strategy, number), None, position, network.ids[paper], reason)
            for strategy in retrieval.shared
            for number, choice in enumerate(retriever.sets(topic, strategy, seed), 1)
            for position, (paper, reason) in enumerate(choice.items(), 1)
        ]
    sets = pl.DataFrame(rows, schema=LITERATURE_SETS.schema, orient="row")
    if retrieval.pool is None and sizes.pool < 2000:
        notes.append(f"The corpus is small, so each topic's pool holds {sizes.pool:,} papers rather than 2,000.")
    notes += _gaps(retrieval, sizes, corpus, citations) + _weak_sets(sets, corpus, pools)
    return sets


def _gaps(retrieval: Retrieval, sizes: Sizes, corpus: pl.DataFrame, citations: pl.DataFrame) -> list[str]:
    """Where a strategy worked with less than its definition calls for."""
    notes = []
    if "most_cited" in retrieval.strategies and (uncounted := corpus["citation_count"].null_count()):
        notes.append(
            "The corpus has no citation counts, so most_cited ranks papers by their citations within it."
            if uncounted == corpus.height
            else f"The citation count is unknown for {uncounted:,} of {corpus.height:,} papers; most_cited ranks "
            "those after the others, by their citations within the corpus."
        )
    if "most_cited" in retrieval.strategies and sizes.most_cited == sizes.pool:
        notes.append("most_cited draws from the whole pool, so citations order its sets but do not choose them.")
    if "entity_cocitation" in retrieval.strategies and citations.is_empty():
        notes.append("The corpus has no citations, so entity_cocitation adds no co-cited papers.")
    return notes


def _weak_sets(sets: pl.DataFrame, corpus: pl.DataFrame, pools: pl.DataFrame) -> list[str]:
    """Where sets follow their definition and still are not what its name suggests."""
    notes = []
    around_cores = sets.filter(strategy="core_references")
    members = around_cores.group_by("topic", "set_id").agg(pl.col("paper_id").sort()).drop("set_id")
    of_all = f"of the {members.height:,} core_references sets"
    if repeats := members.height - members.n_unique():
        notes.append(f"In {repeats:,} {of_all} the papers are those of an earlier set, in another order.")
    if far := around_cores.filter(reason="core").join(pools, on=["topic", "paper_id"], how="anti").height:
        notes.append(f"In {far:,} {of_all} the core is outside the topic's pool, which has too few citing papers.")
    if bare := sets.join(corpus.filter(abstract=""), on="paper_id", how="semi").height:
        notes.append(f"Papers without an abstract take {bare:,} of the {sets.height:,} places, and show a title alone.")
    chained = sets.filter(strategy="chain").join(corpus, on="paper_id")
    if undated := chained["published"].null_count():
        notes.append(
            f"Undated papers take {undated:,} of the {chained.height:,} places in the chain sets, and go last."
        )
    return notes
