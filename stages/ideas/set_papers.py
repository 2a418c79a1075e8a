"""The length and the relevance of each paper that a generator is shown."""

from typing import Any

import numpy as np
import polars as pl

from ...models.calls import Calls
from ...models.embedding import embed, fill_embeddings
from ...studies.model_spec import ModelSpec
from ...warehouse.tables.ideas import SET_PAPERS
from ..literature import paper_texts
from .importing import NO_TOPIC


def describe_papers(
    calls: Calls, embedder: ModelSpec | None, papers: pl.DataFrame, literature_sets: pl.DataFrame
) -> pl.DataFrame:
    shown = papers.join(literature_sets, on="paper_id", how="semi").with_columns(pl.col("abstract").fill_null(""))
    members = literature_sets.join(paper_texts(shown), on="paper_id", maintain_order="left")
    on_topic = members.filter(pl.col("topic") != NO_TOPIC)
    texts = pl.concat([on_topic["text"], on_topic["topic"].alias("text")]).unique(maintain_order=True)
    vectors: dict[str, Any] = {}
    if embedder and calls.estimates is not None:
        fill_embeddings(calls, embedder, texts.to_list())
    elif embedder:
        for batch in embed(calls, embedder, pl.DataFrame({"subject": texts, "text": texts})):
            vectors |= {text: np.float32(vector) for text, vector in batch.select("subject", "embedding").iter_rows()}
    relevance = [
        float(vectors[topic] @ vectors[text]) if topic in vectors else None
        for topic, text in members.select("topic", "text").iter_rows()
    ]
    words = pl.col("text").str.count_matches(r"\S+")
    described = members.with_columns(words=words, relevance=pl.Series(relevance, dtype=pl.Float64))
    return described.select(SET_PAPERS.schema.names())
