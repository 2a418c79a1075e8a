"""The corpus's papers that are most similar to each listed idea."""

import numpy as np
import polars as pl

from ...methods.literature.network import Ranking, as_matrix
from ...models.calls import Calls
from ...studies.schema import Study, required
from ...warehouse.tables.ideas import CLOSEST_PAPERS
from .generation import idea_vectors

CLOSEST = 3


def find_closest(
    study: Study,
    calls: Calls,
    shortlist: pl.DataFrame,
    ideas: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    most: int = CLOSEST,
) -> pl.DataFrame:
    listed = ideas.join(shortlist.drop_nulls("number"), on="idea_id", how="semi", maintain_order="left")
    corpus = paper_embeddings.sort("paper_id")
    matrix, rows = as_matrix(corpus["embedding"]), []
    for (idea_id, _), vector in idea_vectors(calls, required(study.embedder), listed, ["full"]).items():
        ranking = Ranking.of(matrix, vector.astype(np.float32))
        for rank, row in enumerate(ranking.order[:most].tolist(), 1):
            rows.append((idea_id, rank, corpus["paper_id"][row], ranking.similarity[row]))
    return pl.DataFrame(rows, CLOSEST_PAPERS.schema, orient="row")
