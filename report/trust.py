"""Sentences on how far the attributions can be trusted, generators pooled."""

from typing import Any

import polars as pl

from .attribution_summary import Attributed
from .study_view import StudyView
from .wording import counted, in_topics, interval, left_out, number, percent, with_span

DESIGNS = {
    "original": "Strategy's order",
    "rescored": "Rescored in shuffled orders",
    "rewritten": "Written from shuffled orders",
}
OCCASIONS = {"during": "while writing", "after": "after writing"}


def shuffled_shares(view: StudyView, attributed: Attributed) -> pl.DataFrame:
    """The mean share by design and position, for sets of the usual size."""
    rows = view.derived("attribution", "share_curves").filter(proxy=attributed.proxy, papers=attributed.usual_size)
    rows = rows.filter(pl.col("curve").is_in(list(DESIGNS)), pl.col("components") > 0)
    return rows.select("place", "components", "left_out", "share", "low", "high", "reason", design="curve")


def best_regression(view: StudyView, proxy: bool) -> pl.DataFrame:
    """The pooled terms of the design that best parts position from paper."""
    terms = view.pooled("share_regressions", proxy=proxy).drop_nulls("coefficient")
    return terms.filter(design=next((name for name in reversed(DESIGNS) if name in terms["design"]), ""))


def _checks(view: StudyView, attributed: Attributed) -> dict[str, Any] | None:
    return next(view.pooled("leader_trust", proxy=attributed.proxy).iter_rows(named=True), None)


def _of(count: int, total: int) -> str:
    return f"{percent(count / total)} ({count:,} of {counted(total, 'component')})"


def doubtful_leaders(view: StudyView, attributed: Attributed) -> str | None:
    if (row := _checks(view, attributed)) is None:
        return None
    text = f"The leading paper was within 5 points of the runner-up in {_of(row['near_ties'], row['leaders'])}."
    if row["floor_checked"]:
        text += (
            f" An off-topic decoy, in its best position, earned a median {percent(row['floor_share'])} of the papers' "
            f"total, and the leader did not clear it in {_of(row['below_floor'], row['floor_checked'])}."
        )
    if row["float32_checked"]:
        text += (
            " On a sample scored again in float32, another paper led than in half precision in "
            f"{_of(row['float32_changed'], row['float32_checked'])}."
        )
    return text


def shuffled_orders(view: StudyView, attributed: Attributed) -> str | None:
    ways = {"rescored": "With the same ideas scored under", "rewritten": "With new ideas written from"}
    sentences = [
        f"{ways[first['design']]} shuffled orders, the first of {attributed.usual_size} papers took "
        f"{with_span(first, 'share', percent)} (n = {counted(first['components'], 'component')}, once for each order"
        f"{left_out(first['left_out'])})."
        for first in shuffled_shares(view, attributed).filter(place=1).iter_rows(named=True)
    ]
    if (row := _checks(view, attributed)) and row["order_checked"]:
        changed = _of(row["order_changed"], row["order_checked"])
        sentences.append(f"Averaging an idea's shares over the orders changed the leading paper in {changed}.")
    return " ".join(sentences) or None


def length_effect(view: StudyView, attributed: Attributed) -> str | None:
    for row in best_regression(view, attributed.proxy).filter(term="length").iter_rows(named=True):
        spread = f"no interval: {row['reason']}"
        if row["low"] is not None:
            spread = f"95% interval {interval(100 * row['low'], 100 * row['high'], 1)}"
        return (
            f"Twice the words in a paper's title and abstract went with {number(100 * row['coefficient'], 1, True)} "
            f"points of share, position held fixed ({spread}; n = {counted(row['sets'], 'set')}{in_topics(row)}"
            f"{left_out(row['left_out'], 'prompt')}; {DESIGNS[row['design']].lower()})."
        )
    return None


def reported_sources(view: StudyView, attributed: Attributed) -> str | None:
    sentences = []
    rows = view.pooled("source_agreement", proxy=attributed.proxy).filter(pl.col("component").is_null())
    for row in rows.iter_rows(named=True):
        subject, n = f"Sources reported {OCCASIONS[row['asked']]}", counted(row["compared"], "component")
        sentences.append(
            f"{subject} included the leading paper in {percent(row['own'])} of components, against "
            f"{percent(row['other'])} for another idea's report from the same group "
            f"(n = {n}{left_out(row['left_out'])}; Holm-adjusted p = {p_value(row['p_holm'])})."
            if row["compared"]
            else f"{subject} could not be compared: no group has two usable reports."
        )
    return " ".join(sentences) or None


def p_value(p: float) -> str:
    return number(p, 5 if p < 0.001 else 3)
