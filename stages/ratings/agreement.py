"""Judges against judges, people against people, and people against judges and attribution."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import polars as pl

from ...methods.statistics.agreement import Units, agreement, mean, mean_of_pairs
from ...methods.statistics.topic_means import with_q
from ...warehouse.tables.ratings import HUMAN_AGREEMENT, JUDGE_AGREEMENT, RANKING_AGREEMENT

_Row = dict[str, Any]
_RANKING = ("idea_id", "rater", "component")


@dataclass(frozen=True)
class _Rater:
    """`scores` has `idea_id`, `topic` and a `score`, which is null where a verdict is unscored."""

    name: str | None
    scores: pl.DataFrame
    outdated: int = 0
    small: bool = False


def compare_judges(seed: int, ideas: pl.DataFrame, judge_scores: pl.DataFrame) -> pl.DataFrame:
    rows = [
        row | {"metric": metric}
        for metric, judges in _judges(ideas, judge_scores).items()
        for row in _among(judges, "judge_judge", seed)
    ]
    return with_q(pl.DataFrame(rows, JUDGE_AGREEMENT.schema), pl.lit(0)).sort(JUDGE_AGREEMENT.key)


def compare_people(seed: int, ideas: pl.DataFrame, judge_scores: pl.DataFrame, ratings: pl.DataFrame) -> pl.DataFrame:
    judges = _judges(ideas, judge_scores)
    rated = ratings.join(ideas.select("idea_id", "topic"), on="idea_id", how="left")
    current = pl.col("is_current") & pl.col("topic").is_not_null()
    rows: list[_Row] = []
    for (metric,), given in rated.group_by("metric"):
        people = [
            _Rater(name, own.filter(current), outdated=len(own.filter(~current)))
            for (name,), own in given.sort("rater").group_by("rater", maintain_order=True)
        ]
        found = [*_against_people(judges.get(metric, []), people, seed), *_among(people, "human_human", seed)]
        rows += [row | {"metric": metric} for row in found]
    return with_q(pl.DataFrame(rows, HUMAN_AGREEMENT.schema), pl.lit(0)).sort(HUMAN_AGREEMENT.key)


def _judges(ideas: pl.DataFrame, judge_scores: pl.DataFrame) -> dict[str, list[_Rater]]:
    judged = judge_scores.join(ideas.select("idea_id", "topic"), on="idea_id").sort("judge")
    judges: dict[str, list[_Rater]] = {}
    for (metric, name), own in judged.group_by("metric", "judge", maintain_order=True):
        judges.setdefault(metric, []).append(_Rater(name, own, small="probabilities" in own["format"]))
    return judges


def _among(raters: Sequence[_Rater], comparison: str, seed: int) -> Iterator[_Row]:
    covered = [set(rater.scores["idea_id"]) for rater in raters]
    for first, second in combinations(range(len(raters)), 2):
        # In a large panel most pairs never meet.
        if len(raters) == 2 or not covered[first].isdisjoint(covered[second]):
            yield from _compared([raters[first], raters[second]], comparison, "pair", seed)
    if len(raters) > 2:
        yield from _compared(raters, comparison, "all", seed)
        if comparison == "human_human":
            yield from _compared(raters, comparison, "mean_of_pairs", seed)


def _against_people(judges: Sequence[_Rater], people: Sequence[_Rater], seed: int) -> Iterator[_Row]:
    # Rounding keeps equal means tied, in whatever order their ratings were added.
    means = pl.concat(one.scores for one in people).group_by("idea_id", "topic").agg(pl.mean("score").round(12))
    panel = _Rater(None, means, sum(one.outdated for one in people))
    for judge in judges:
        on_rated = _Rater(judge.name, judge.scores.join(means, on="idea_id", how="semi"), small=judge.small)
        yield from _compared([on_rated, panel], "human_judge", "pair", seed)


def _compared(raters: Sequence[_Rater], comparison: str, pooling: str, seed: int) -> Iterator[_Row]:
    columns = [str(place) for place in range(len(raters))]
    given = pl.concat(
        rater.scores.select("idea_id", "topic", "score", by=pl.lit(column))
        for column, rater in zip(columns, raters, strict=True)
    )
    wide = given.pivot("by", columns, index=["idea_id", "topic"], values="score").sort("idea_id")
    needed, measure = (2, mean_of_pairs) if pooling == "mean_of_pairs" else (len(raters), agreement)
    shared = wide.filter(pl.sum_horizontal(pl.col(columns).is_not_null()) >= needed)
    units = _units(shared)
    about = {"comparison": comparison, "pooling": pooling, "unit": "topic"}
    about |= {"rater": raters[0].name, "other_rater": raters[1].name} if pooling == "pair" else {}
    counts = {
        "raters": len(raters),
        "topics": shared["topic"].n_unique(),
        "ideas": len(shared),
        "left_out": len(wide) - len(shared),
        "unscored": given["score"].null_count(),
        "outdated": sum(rater.outdated for rater in raters),
        "small_judge": any(rater.small for rater in raters),
    }
    for name, measured in measure(shared.select(columns).to_numpy(), units, seed).items():
        yield about | counts | {"statistic": name} | vars(measured)


def _units(rows: pl.DataFrame) -> Units:
    return Units.of(rows["topic"].rank("dense"), rows["idea_id"].rank("dense"))


def compare_rankings(ideas: pl.DataFrame, attributions: pl.DataFrame, rankings: pl.DataFrame) -> pl.DataFrame:
    """Papers that a person left unranked tie for the last place."""
    if rankings.is_empty():
        return pl.DataFrame(schema=RANKING_AGREEMENT.schema)
    current = rankings.filter("is_current").join(ideas.select("idea_id", "topic"), on="idea_id")
    attributions = attributions.join(current, on="idea_id", how="semi")
    everything, standing = rankings.select(*_RANKING, "shown").unique(), current.select(*_RANKING, "shown").unique()
    outdated = everything.join(standing, on=standing.columns, how="anti")
    ranked = current.select(*_RANKING, "topic", "paper_id", x=-pl.col("rank").fill_null(2**31 - 1))
    ranked = ranked.with_columns(x_leads=pl.col("x") == pl.max("x").over(_RANKING))

    # As in `leading_papers`, the earlier position wins a tie.
    order = pl.struct(-pl.col("share").fill_null(0), "position").rank("ordinal").over("idea_id", "scorer", "component")
    shares = attributions.select(
        "idea_id", "component", "paper_id", "scorer", "proxy", y=pl.col("share").fill_null(0), y_leads=order == 1
    )
    others = ranked.select("idea_id", "component", "paper_id", other="rater", y="x", y_leads="x_leads")
    paper = ["idea_id", "component", "paper_id"]
    with_shares = _matched(ranked.join(shares, on=paper), "scorer", "proxy")
    with_others = _matched(ranked.join(others, on=paper).filter(pl.col("rater") < pl.col("other")), "other")
    unattributed = standing.join(with_shares, on=_RANKING, how="anti")
    alone = standing.filter(pl.len().over("idea_id", "component") == 1)

    rows = [*_summed("human_human", with_others, alone, outdated)]
    scorers = attributions.select("scorer", "proxy", "idea_id").unique()
    for (scorer, proxy), own in scorers.group_by("scorer", "proxy"):
        paired, single = (frame.join(own, on="idea_id", how="semi") for frame in (with_others, alone))
        found = [
            *_summed("human_attribution", with_shares.filter(scorer=scorer, proxy=proxy), unattributed, outdated),
            *_summed("human_human", paired, single, outdated),
        ]
        rows += [row | {"scorer": scorer, "proxy": proxy} for row in found]
    return with_q(pl.DataFrame(rows, RANKING_AGREEMENT.schema), pl.lit(0)).sort(RANKING_AGREEMENT.key)


def _matched(papers: pl.DataFrame, *other_side: str) -> pl.DataFrame:
    """One row per ranking `x` and what it meets, `y`. Papers tied for first share the lead equally."""
    leads = pl.sum("x_leads") * pl.sum("y_leads")
    return (
        papers.sort("paper_id")
        .group_by(*_RANKING, "topic", *other_side)
        .agg(
            spearman=pl.corr("x", "y", method="spearman"),
            same_leader=(pl.col("x_leads") & pl.col("y_leads")).sum() / leads,
            chance=1 / pl.len(),
            defined=(pl.n_unique("x") > 1) & (pl.n_unique("y") > 1),
        )
        .sort(*_RANKING, *other_side)
    )


def _summed(comparison: str, matched: pl.DataFrame, unmatched: pl.DataFrame, outdated: pl.DataFrame) -> Iterator[_Row]:
    for component in (None, *matched["component"].unique()):
        own, lone, old = (
            frame if component is None else frame.filter(component=component)
            for frame in (matched, unmatched, outdated)
        )
        defined = own.filter("defined")
        units = _units(defined)
        about = {"comparison": comparison, "component": component, "unit": "topic"}
        counts = {"ideas": defined["idea_id"].n_unique(), "compared": len(defined), "left_out": len(own) - len(defined)}
        counts |= {"unmatched": len(lone), "outdated": len(old)}
        for name, chance in (("spearman", 0.0), ("same_leader", defined.select(pl.mean("chance")).item())):
            measured = mean(defined[name].to_numpy(), units, chance=chance if name == "same_leader" else None)
            yield about | counts | vars(measured) | {"statistic": name, "chance": chance}
