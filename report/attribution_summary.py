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
    # Its rows of `leader_counts`.
    leaders: pl.DataFrame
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
        curves = view.derived("attribution", "share_curves").filter(proxy=proxy, papers=usual_size)
        curves = curves.select("place", "share", "low", "high", "reason", "components", "left_out", order="curve")
        counts = view.derived("attribution", "leader_counts").filter(proxy=proxy)
        summaries.append(
            Attributed(
                proxy=proxy,
                label=label,
                generators=distinct(scored, "generator"),
                chosen=len(chosen),
                leaders=counts,
                set_sizes=distinct(scored, "papers"),
                usual_size=usual_size,
                shares=curves.filter(pl.col("order").is_in(["position", "rank"])),
                reuse=view.pooled("reuse", proxy=proxy),
                correlations=view.pooled("variation_correlations", proxy=proxy),
            )
        )
    return summaries
