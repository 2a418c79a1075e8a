"""Which of a topic's most similar papers a cross-encoder finds to be about it."""

import polars as pl

from ...models.calls import Calls
from ...models.reranking import rerank
from ...studies.schema import required
from ...studies.sections.literature import Retrieval
from ...warehouse.tables.literature import RERANKED_PAPERS
from .pools import admitted, paper_texts, rankings, similar_count


def rerank_papers(
    retrieval: Retrieval,
    calls: Calls,
    papers: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    topic_embeddings: pl.DataFrame,
) -> pl.DataFrame:
    """In a plan, `score` is null where it is still to come, and any papers stand in for those not yet ranked."""
    reranker, texts = required(retrieval.reranker), paper_texts(admitted(retrieval, papers))
    known = topic_embeddings.drop_nulls("embedding")
    known = known.clear() if paper_embeddings["embedding"].has_nulls() else known
    ranked = {
        topic: ids.gather(ranking.order[: min(retrieval.reranked, similar_count(retrieval, ranking))])
        for topic, ids, ranking in rankings(paper_embeddings, known)
    }
    stand_ins = texts["paper_id"].head(retrieval.reranked)
    pairs = [(topic, paper) for topic in topic_embeddings["topic"] for paper in ranked.get(topic, stand_ins)]
    rows = pl.DataFrame(pairs, {"topic": pl.String, "paper_id": pl.String}, orient="row")
    rows = rows.join(texts, on="paper_id", maintain_order="left")
    scores = pl.Series(rerank(calls, reranker, rows.select("topic", "text").rows()), dtype=pl.Float64)
    rows = rows.with_columns(
        reranker=pl.lit(reranker.title), score=pl.when(pl.col("topic").is_in(list(ranked))).then(scores)
    )
    on_topic = pl.col("score") >= least_passing(retrieval).over("topic")
    return rows.with_columns(on_topic=on_topic).select(RERANKED_PAPERS.schema.names())


def least_passing(retrieval: Retrieval) -> pl.Expr:
    """The scores of a long or a vague topic are lower throughout, so the bar follows the best one."""
    return (pl.col("score").max() - retrieval.score_margin).clip(retrieval.least_score)
