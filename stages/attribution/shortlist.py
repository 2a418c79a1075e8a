"""The papers behind each idea of the shortlist."""

import polars as pl

from ...models.calls import Calls
from ...studies.schema import Study, required
from ...warehouse.tables.attribution import SHORTLIST_PAPERS
from ..ideas import idea_vectors
from .groups import IdeaGroup
from .scoring import component_rows


def papers_behind(
    study: Study,
    calls: Calls,
    shortlist: pl.DataFrame,
    ideas: pl.DataFrame,
    literature_sets: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    groups: list[IdeaGroup],
    attributed_ideas: pl.DataFrame,
    idea_sources: pl.DataFrame,
) -> pl.DataFrame:
    listed = ideas.join(shortlist.drop_nulls("number"), on="idea_id", how="semi")
    vectors = idea_vectors(calls, required(study.embedder), listed, ["full"])
    scored = attributed_ideas.filter(status="ok").join(listed, on="idea_id", how="semi")
    keys = dict(scored.select("idea_id", "call_key").iter_rows())
    alone = (group.only([member]) for group in groups for member in group.members if member.idea["idea_id"] in keys)
    shares = pl.DataFrame(
        [row for one in alone for row in component_rows(calls, one, [keys[one["idea_id"]]])],
        {name: SHORTLIST_PAPERS.schema[name] for name in ("idea_id", "position", "share")},
    )
    place = ["idea_id", "position"]
    sources = idea_sources.group_by(place).agg(pl.col("traced").any(), evidence=pl.col("idea_evidence").first())
    places = (
        listed.select("idea_id", "set_id")
        .join(literature_sets, on="set_id")
        .join(paper_embeddings.select("paper_id", "embedding"), on="paper_id")
        .join(scored.select("idea_id", "scorer", "proxy"), on="idea_id", how="left")
        .join(shares.group_by(place).mean(), on=place, how="left")
        .join(sources, on=place, how="left")
    )
    rows = [
        row | {"similarity": float(vectors[row["idea_id"], "full"] @ row["embedding"])}
        for row in places.iter_rows(named=True)
    ]
    return pl.DataFrame(rows, SHORTLIST_PAPERS.schema).sort(SHORTLIST_PAPERS.key)
