"""The papers behind each idea of the shortlist."""

from collections.abc import Sequence

import polars as pl

from ...models.calls import Calls
from ...studies.schema import Study, required
from ...warehouse.tables.attribution import SHORTLIST_PAPERS
from ..ideas import idea_vectors
from .groups import IdeaGroup
from .scoring import component_shares


def papers_behind(
    study: Study,
    calls: Calls,
    shortlist: pl.DataFrame,
    ideas: pl.DataFrame,
    literature_sets: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    groups: Sequence[IdeaGroup],
    attributed_ideas: pl.DataFrame,
) -> pl.DataFrame:
    listed = ideas.join(shortlist.drop_nulls("number"), on="idea_id", how="semi")
    vectors = idea_vectors(calls, required(study.embedder), listed, ["full"])
    scored = attributed_ideas.filter(status="ok").join(listed, on="idea_id", how="semi")
    keys, attributed = dict(scored.select("idea_id", "call_key").iter_rows()), {}
    for alone in (group.only([member]) for group in groups for member in group.members):
        if alone["idea_id"] in keys and len(shares := component_shares(calls, alone, [keys[alone["idea_id"]]])):
            attributed[alone["idea_id"]] = shares.mean(axis=0)
    places = (
        listed.select("idea_id", "set_id")
        .join(literature_sets, on="set_id")
        .join(paper_embeddings.select("paper_id", "embedding"), on="paper_id")
        .join(scored.select("idea_id", "scorer", "proxy"), on="idea_id", how="left")
    )
    rows = [
        row
        | {"share": attributed[row["idea_id"]][row["position"] - 1] if row["idea_id"] in attributed else None}
        | {"similarity": float(vectors[row["idea_id"], "full"] @ row["embedding"])}
        for row in places.iter_rows(named=True)
    ]
    return pl.DataFrame(rows, SHORTLIST_PAPERS.schema).sort(SHORTLIST_PAPERS.key)
