"""A study's first distinct ideas, each with the closest work in the corpus."""

import numpy as np
import polars as pl

from ...methods.literature.network import Ranking, as_matrix
from ...methods.matching.titles import title_key
from ...models.calls import Calls
from ...studies.schema import Study
from ...warehouse.tables.ideas import SHORTLIST
from .generation import idea_vectors


def choose_shortlist(study: Study, calls: Calls, ideas: pl.DataFrame, paper_embeddings: pl.DataFrame) -> pl.DataFrame:
    """Ideas are taken set by set, so more sets or a longer list leave the earlier places as they were."""
    assert study.shortlist and study.embedder
    # An imported idea has no call.
    written = ideas.filter(~pl.col("top_up"), pl.col("call_key").is_not_null(), status="ok")
    number = pl.col("set_id").str.split("/").list.last().cast(pl.Int32)
    written = written.sort("topic", number, "sample", "strategy", "generator")
    vectors, corpus = idea_vectors(calls, study.embedder, written, ["full"]), paper_embeddings.sort("paper_id")
    corpus_vectors, rows = as_matrix(corpus["embedding"]), []
    for (topic,), own in written.group_by("topic", maintain_order=True):
        listed: dict[str, str] = {}
        for idea_id, title in own.select("idea_id", "title").iter_rows():
            if len(listed) == study.shortlist.ideas:
                break
            vector, words = vectors[idea_id, "full"], title_key(title)
            alike = {
                one: 1.0 if same == words else float(vectors[one, "full"] @ vector) for one, same in listed.items()
            }
            # Stored vectors have a length of 1 only to seven digits.
            repeated = [one for one in alike if round(alike[one], 6) >= study.shortlist.duplicate_similarity]
            if not repeated:
                listed[idea_id] = words
            ranking = Ranking.of(corpus_vectors, vector.astype(np.float32))
            closest = corpus["paper_id"][int(ranking.order[0])], ranking.similarity.max()
            place = (None, max(repeated, key=alike.__getitem__)) if repeated else (len(listed), None)
            rows.append((idea_id, topic, *place, *closest))
    return pl.DataFrame(rows, SHORTLIST.schema, orient="row")
