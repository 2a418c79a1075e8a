"""The attribution figures that both the findings and the charts show, pooled over generators."""

from dataclasses import dataclass

import polars as pl

from .study_view import StudyView, distinct
from .wording import listed


@dataclass(frozen=True)
class Attributed:
    """Either the ideas that their own generator scored, or those that a proxy scored. Never both."""

    proxy: bool
    label: str
    generators: list[str]
    chosen: int
    # Ideas by their number of distinct leading papers.
    leaders: dict[int, int]
    set_sizes: list[int]
    usual_size: int
    # Mean share by `order` (`position` or `rank`) and `place`. Sets of the usual size only, so that shares sum to 1.
    shares: pl.DataFrame
    reuse: pl.DataFrame
    correlations: pl.DataFrame


def summarise_attribution(view: StudyView) -> list[Attributed]:
    summaries = []
    for proxy in (False, True):
        chosen = view["idea_leaders"].filter(proxy=proxy)
        scored = chosen.filter(pl.col("components") > 0)
        if scored.is_empty():
            continue
        usual_size = scored["papers"].mode().sort()[-1]
        label = "Scored by the generators themselves"
        if proxy:
            label = f"Scored by proxy, with {listed(distinct(scored, 'scorer'))} standing in for the generator"
        summaries.append(
            Attributed(
                proxy=proxy,
                label=label,
                generators=distinct(scored, "generator"),
                chosen=len(chosen),
                leaders={count: len(chosen.filter(leaders=count)) for count in (1, 2, 3, 4)},
                set_sizes=distinct(scored, "papers"),
                usual_size=usual_size,
                shares=pl.concat(
                    _mean_shares(view[table].filter(proxy=proxy, papers=usual_size), order)
                    for table, order in (("position_shares", "position"), ("share_profile", "rank"))
                )
                if len(view["position_shares"]) and len(view["share_profile"])
                else pl.DataFrame(),
                reuse=view.pooled("reuse", proxy=proxy),
                correlations=view.pooled("variation_correlations", proxy=proxy),
            )
        )
    return summaries


def _mean_shares(rows: pl.DataFrame, order: str) -> pl.DataFrame:
    return (
        rows.group_by(place=pl.col(order).cast(pl.Int64))
        .agg(
            order=pl.lit(order),
            share=(pl.col("share") * pl.col("ideas")).sum() / pl.col("ideas").sum(),
            components=pl.col("ideas").sum(),
            left_out=pl.col("left_out").sum(),
        )
        .sort("place")
    )
