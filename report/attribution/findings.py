"""Sentences on the traced sources, and on the leading papers beside their controls. Generators are pooled."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ...studies.errors import counted
from ..elements.layout import Finding
from ..elements.numbers import interval, interval_or_reason, number, percent, percent_range, with_span
from ..elements.study_view import StudyView, distinct, total
from ..elements.wording import counted_range, in_topics, left_out
from .control_contrasts import against_controls
from .sources import traced_finding
from .summary import AGREEMENTS, DESIGNS, OCCASIONS, AttributionSummary, best_regression, p_value, summarise_attribution

_CONDITIONS = "Conditions: open-weight models scored as themselves, 5 topics, sets of 8 papers, 20 ideas a group"
_SHUFFLED = "Conditions: four models, sets of 8 papers in shuffled orders."
_PUBLISHED = {
    "Leading papers": f"At most two papers in 79.3% of ideas, and one in 39.5%. {_CONDITIONS}.",
    "Reuse": f"38.7% to 43.2% of pairs, against a uniform chance of 12.5%. {_CONDITIONS}.",
    **dict.fromkeys(("Position", "Shuffled orders"), f"21.7% to 34.5% for the first paper. {_SHUFFLED}"),
    "Sources and diversity": f"r = 0.70, with a 95% interval of 0.56 to 0.81. {_CONDITIONS}, text-embedding-3-large.",
    "Length": f"+4.62 points for twice the length. {_SHUFFLED}",
    "Reported sources": "The leading paper: 77.6% against 53.0% after generation, and 71.9% against 48.4% during it. "
    "Conditions: 11,200 components each, sets of 8 papers, 20 ideas a group.",
}


def attribution_findings(view: StudyView) -> Iterator[Finding]:
    for summary in summarise_attribution(view):
        label = f"{summary.label}. " * summary.proxy
        for heading, text in (
            ("Traced sources", traced_finding(view, summary)),
            ("Leading papers", _leaders(view, summary)),
            ("Reuse", _reuse(view, summary)),
            ("Position", _position(view, summary)),
            ("Sources and diversity", _variation(summary)),
            ("Shuffled orders", _shuffled_orders(view, summary)),
            ("Length", _length(view, summary)),
            ("Doubtful leaders", _doubtful_leaders(view, summary)),
            ("Reported sources", _reported_sources(view, summary)),
        ):
            if text:
                yield Finding(heading + " (proxy)" * summary.proxy, label + text, _PUBLISHED.get(heading))


def _leaders(view: StudyView, summary: AttributionSummary) -> str | None:
    if not (ideas := total(summary.leaders, "ideas")):
        return None
    one, two, *_ = summary.leaders.sort("leaders").to_dicts()
    few = {"share": one["share"] + two["share"], "low": two["at_most_low"], "high": two["at_most_high"]}
    text = (
        f"At most two papers led the four components in {with_span(few, 'share', percent)} of ideas, "
        f"and one paper led all four in {with_span(one, 'share', percent)} "
        f"(n = {counted(ideas, 'idea')}{left_out(summary.chosen - ideas)}; "
        f"sets of {counted_range(summary.set_sizes, 'paper')})."
    )
    effect = "a focus on one paper that comes from reading the set"
    return f"{text} {against_controls(view, summary, 'one_leader', 'the share led by one paper', effect)}"


def _reuse(view: StudyView, summary: AttributionSummary) -> str | None:
    rows = summary.reuse.drop_nulls("reuse")
    if rows.is_empty():
        return None
    n = f"{counted_range(rows['pairs'], 'pair')} in {counted_range(rows['groups'], 'group')}"
    if total(rows, "left_out"):
        n += f"; {counted_range(rows['left_out'], 'idea')} left out"
    if not rows["low"].has_nulls():
        n += f"; the 95% intervals lie within {percent_range([*rows['low'], *rows['high']])}"
    return (
        f"Two ideas from one group had the same leading paper for a component in {percent_range(rows['reuse'])} of "
        f"pairs (the range over components; n = {n}). "
        + against_controls(view, summary, "reuse", "it", "reuse that comes from reading the set")
    )


def _position(view: StudyView, summary: AttributionSummary) -> str | None:
    if summary.shares.is_empty() or summary.usual_size < 2:
        return None
    first, *_, last = summary.shares.filter(curve="position").iter_rows(named=True)
    return (
        f"The first of {summary.usual_size} papers in the prompt took {with_span(first, 'share', percent)} of the "
        f"divergence and the last {with_span(last, 'share', percent)} "
        f"(n = {counted(first['components'], 'component')} of ideas{left_out(first['left_out'])}). "
        "This is the set's own order, so it mixes the position with the paper that stands there. "
        + against_controls(view, summary, "first_share", "the first paper's share", "a preference for the first paper")
    )


def _variation(summary: AttributionSummary) -> str | None:
    sentences = []
    embedders = distinct(summary.correlations, "embedder")
    for embedder in embedders:
        raw, centred = summary.correlations.filter(embedder=embedder).sort("centred").iter_rows(named=True)
        by = f" by {embedder}" if len(embedders) > 1 else ""
        n = f"n = {counted(raw['groups'], 'group')}{in_topics(raw)}{left_out(raw['left_out'])}"
        subject = f"The correlation of a group's variation in core-idea shares with its diversity{by}"
        sentences.append(f"{subject} ({n}) {_correlation(raw)}.")
        if raw["r"] is not None:
            sentences.append(
                f"With the means of {counted(centred['cells'], 'cell')} removed it {_correlation(centred)}."
            )
    if len(summary.correlations.drop_nulls("r")):
        sentences.append("Texts that are alike get like shares from any set, so this does not show a cause.")
    return " ".join(sentences) or None


def _correlation(row: dict[str, Any]) -> str:
    if row["r"] is None:
        return f"could not be estimated ({row['reason']})"
    if row["low"] is None:
        return f"was r = {number(row['r'], 2)}, with no interval ({row['reason']})"
    side = "above zero" if row["low"] > 0 else "below zero" if row["high"] < 0 else "so the data cannot tell its sign"
    return f"was r = {number(row['r'], 2)} (95% interval {interval(row['low'], row['high'], 2)}, {side})"


def _checks(view: StudyView, summary: AttributionSummary) -> dict[str, Any] | None:
    return next(view.pooled("leader_trust", proxy=summary.proxy).iter_rows(named=True), None)


def _of(count: int, total: int) -> str:
    return f"{percent(count / total)} ({count:,} of {counted(total, 'component')})"


def _shuffled_orders(view: StudyView, summary: AttributionSummary) -> str | None:
    openings = {"rescored": "With the same ideas scored under", "rewritten": "With new ideas written from"}
    sentences = [
        f"{openings[first['curve']]} shuffled orders, the first of {summary.usual_size} papers took "
        f"{with_span(first, 'share', percent)} (n = {counted(first['components'], 'component')}, once for each order"
        f"{left_out(first['left_out'])})."
        for first in summary.shuffled_shares.filter(place=1).iter_rows(named=True)
    ]
    if sentences:
        sentences.append("Position also sways the scorer, so this has no bearing by itself on what the ideas drew on.")
    if (row := _checks(view, summary)) and row["order_checked"]:
        changed = _of(row["order_changed"], row["order_checked"])
        sentences.append(f"Averaging an idea's shares over the orders changed the leading paper in {changed}.")
    return " ".join(sentences) or None


def _length(view: StudyView, summary: AttributionSummary) -> str | None:
    for row in best_regression(view, summary.proxy).filter(term="length").iter_rows(named=True):
        spread = interval_or_reason(row, lambda share: number(100 * share, 1, True))
        return (
            f"Twice the words in a paper's title and abstract went with {number(100 * row['coefficient'], 1, True)} "
            f"points of share, position held fixed ({spread}; n = {counted(row['sets'], 'set')}{in_topics(row)}"
            f"{left_out(row['left_out'], 'prompt')}; {DESIGNS[row['design']].lower()}). "
            + against_controls(view, summary, "longest_share", "the longest paper's share", "a preference for length")
        )
    return None


def _doubtful_leaders(view: StudyView, summary: AttributionSummary) -> str | None:
    if (row := _checks(view, summary)) is None:
        return None
    text = f"The leading paper was within 5 points of the runner-up in {_of(row['near_ties'], row['leaders'])}."
    if row["floor_checked"]:
        text += (
            f" An off-topic decoy, in its best position, earned a median {percent(row['floor_share'])} of the papers' "
            f"total, and the leader did not clear it in {_of(row['below_floor'], row['floor_checked'])}."
        )
    if row["float32_checked"]:
        text += (
            " On a sample scored again in float32, another paper led than in the scorer's own precision in "
            f"{_of(row['float32_changed'], row['float32_checked'])}."
        )
    return text


def _reported_sources(view: StudyView, summary: AttributionSummary) -> str | None:
    sentences = []
    for table, paper in AGREEMENTS.items():
        for row in view.pooled(table, proxy=summary.proxy).filter(pl.col("component").is_null()).to_dicts():
            subject, n = f"Sources reported {OCCASIONS[row['asked']]}", counted(row["compared"], "component")
            sentences.append(
                f"{subject} included the {paper} in {percent(row['own'])} of components, against "
                f"{percent(row['other'])} for another idea's report from the same group "
                f"(n = {n}{left_out(row['left_out'])}; Holm-adjusted p = {p_value(row['p_holm'])})."
                if row["compared"]
                else f"{subject} could not be compared with a {paper}: no group has one, and two usable reports."
            )
    return " ".join(sentences) or None
