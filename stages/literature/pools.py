"""The papers that may join a set, and each topic's pool of them."""

import polars as pl

from ...methods.literature.network import Ranking, as_matrix
from ...methods.literature.strategy import sizes_for
from ...studies.sections.literature import Retrieval
from ...warehouse.tables.literature import TOPIC_POOLS

HAS_ABSTRACT = pl.col("abstract").is_not_null()


def admitted(retrieval: Retrieval, papers: pl.DataFrame) -> pl.DataFrame:
    """Where the study allows papers without an abstract, they have an empty one."""
    return papers.with_columns(pl.col("abstract").fill_null("")) if retrieval.without_abstracts else papers


def paper_texts(papers: pl.DataFrame) -> pl.DataFrame:
    """The papers that may join sets, with the `text` to embed."""
    text = pl.when(abstract="").then("title").otherwise(pl.concat_str("title", "abstract", separator="\n\n"))
    return papers.filter(HAS_ABSTRACT).select("paper_id", text=text)


def pool_topics(retrieval: Retrieval, paper_embeddings: pl.DataFrame, topic_embeddings: pl.DataFrame) -> pl.DataFrame:
    pools = [pl.DataFrame(schema=TOPIC_POOLS.schema)]
    if paper_embeddings.is_empty() or topic_embeddings.is_empty():
        return pools[0]
    papers = paper_embeddings.sort("paper_id")
    vectors = as_matrix(papers["embedding"])
    size = sizes_for(retrieval, papers.height).pool
    for topic, vector in zip(topic_embeddings["topic"], as_matrix(topic_embeddings["embedding"]), strict=True):
        ranking = Ranking.of(vectors, vector)
        pool = ranking.order[: min(size, related_count(retrieval, ranking))]
        ranks = range(1, len(pool) + 1)
        columns = [[topic] * len(pool), papers["paper_id"].gather(pool), ranks, ranking.similarity[pool]]
        pools.append(pl.DataFrame(dict(zip(TOPIC_POOLS.schema, columns, strict=True)), schema=TOPIC_POOLS.schema))
    return pl.concat(pools)


def related_count(retrieval: Retrieval, ranking: Ranking) -> int:
    least = retrieval.least_similarity
    return len(ranking.order) if least is None else int((ranking.similarity >= least).sum())


def retrieval_corpus(retrieval: Retrieval, papers: pl.DataFrame, topic_pools: pl.DataFrame) -> pl.DataFrame:
    """The papers within which every strategy works."""
    usable = admitted(retrieval, papers).filter(HAS_ABSTRACT)
    if not retrieval.limit_to_pools:
        return usable
    return usable.filter(pl.col("paper_id").is_in(topic_pools["paper_id"].implode()))


def rankable_topics(
    retrieval: Retrieval, paper_embeddings: pl.DataFrame, topic_embeddings: pl.DataFrame
) -> pl.DataFrame:
    """The rows of `topic_embeddings` for which the papers can be ranked: in a run all, and in a plan perhaps none."""
    known = topic_embeddings.drop_nulls("embedding")
    lacks_pools = retrieval.limit_to_pools and len(known) < len(topic_embeddings)
    return known.clear() if lacks_pools or paper_embeddings["embedding"].has_nulls() else known
