"""The papers that may join a set, and each topic's pool of them."""

from collections.abc import Iterable, Iterator

import polars as pl

from ...methods.literature.network import Ranking, as_matrix
from ...methods.literature.strategy import sizes_for
from ...studies.sections.literature import Retrieval
from ...warehouse.tables.literature import RERANKED_PAPERS, TOPIC_POOLS

HAS_ABSTRACT = pl.col("abstract").is_not_null()
NOT_RERANKED = pl.DataFrame(schema=RERANKED_PAPERS.schema)


def admitted(retrieval: Retrieval, papers: pl.DataFrame) -> pl.DataFrame:
    """Where the study allows papers without an abstract, they have an empty one."""
    return papers.with_columns(pl.col("abstract").fill_null("")) if retrieval.without_abstracts else papers


def paper_texts(papers: pl.DataFrame) -> pl.DataFrame:
    """The papers that may join sets, with the `text` to embed."""
    text = pl.when(abstract="").then("title").otherwise(pl.concat_str("title", "abstract", separator="\n\n"))
    return papers.filter(HAS_ABSTRACT).select("paper_id", text=text)


def rankings(
    paper_embeddings: pl.DataFrame, topic_embeddings: pl.DataFrame
) -> Iterator[tuple[str, pl.Series, Ranking]]:
    """Each topic, with the ids of the papers that its ranking numbers."""
    if paper_embeddings.is_empty() or topic_embeddings.is_empty():
        return
    papers = paper_embeddings.sort("paper_id")
    vectors = as_matrix(papers["embedding"])
    for topic, vector in zip(topic_embeddings["topic"], as_matrix(topic_embeddings["embedding"]), strict=True):
        yield topic, papers["paper_id"], Ranking.of(vectors, vector)


def pool_topics(
    retrieval: Retrieval,
    paper_embeddings: pl.DataFrame,
    topic_embeddings: pl.DataFrame,
    reranked_papers: pl.DataFrame = NOT_RERANKED,
) -> pl.DataFrame:
    pools = [pl.DataFrame(schema=TOPIC_POOLS.schema)]
    for topic, ids, by_similarity in rankings(paper_embeddings, topic_embeddings):
        ranking, related = related_first(retrieval, by_similarity, ids, passing_scores(reranked_papers, topic))
        pool = ranking.order[: min(sizes_for(retrieval, len(ids)).pool, related)]
        ranks = range(1, len(pool) + 1)
        columns = [[topic] * len(pool), ids.gather(pool), ranks, ranking.similarity[pool]]
        pools.append(pl.DataFrame(dict(zip(TOPIC_POOLS.schema, columns, strict=True)), schema=TOPIC_POOLS.schema))
    return pl.concat(pools)


def similar_count(retrieval: Retrieval, ranking: Ranking) -> int:
    least = retrieval.least_similarity
    return len(ranking.order) if least is None else int((ranking.similarity >= least).sum())


def passing_scores(reranked_papers: pl.DataFrame, topic: str) -> dict[str, float]:
    return dict(reranked_papers.filter(topic=topic, on_topic=True).select("paper_id", "score").iter_rows())


def related_first(retrieval: Retrieval, ranking: Ranking, ids: pl.Series, passed: Iterable[str]) -> tuple[Ranking, int]:
    """The ranking with the papers that may join the pool in front, and their number."""
    if retrieval.reranker is None:
        return ranking, similar_count(retrieval, ranking)
    chosen = ids.is_in(list(passed)).to_numpy()
    return ranking.led_by(chosen), int(chosen.sum())


def retrieval_corpus(retrieval: Retrieval, papers: pl.DataFrame, topic_pools: pl.DataFrame) -> pl.DataFrame:
    """The papers within which every strategy works."""
    usable = admitted(retrieval, papers).filter(HAS_ABSTRACT)
    if not retrieval.limit_to_pools:
        return usable
    return usable.filter(pl.col("paper_id").is_in(topic_pools["paper_id"].implode()))


def rankable_topics(
    retrieval: Retrieval, paper_embeddings: pl.DataFrame, topic_embeddings: pl.DataFrame, reranked_papers: pl.DataFrame
) -> pl.DataFrame:
    """The rows of `topic_embeddings` for which the papers can be ranked: in a run all, and in a plan perhaps none."""
    known = topic_embeddings.drop_nulls("embedding").join(
        reranked_papers.filter(pl.col("score").is_null()), on="topic", how="anti", maintain_order="left"
    )
    lacks_pools = retrieval.limit_to_pools and len(known) < len(topic_embeddings)
    return known.clear() if lacks_pools or paper_embeddings["embedding"].has_nulls() else known
