"""Matched comparisons: what changed from one list of generators to the other."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import altair as alt
import polars as pl

from ...studies.errors import counted
from ...studies.sections.ideas import COMPONENTS, RESPONSE
from ..elements import charts
from ..elements.figures import Figure, figure, q_words, strategy_label, with_words
from ..elements.layout import Block, Finding, Grid, with_reasons
from ..elements.numbers import interval, number, q_value
from ..elements.study_view import StudyView, distinct
from ..elements.wording import LEVEL, MEASURES, SMALL_JUDGE, counted_range, left_out, listed

_POOLED = pl.col("before_generator").is_null()
_OVER_STRATEGIES = pl.col("strategy").is_null()
_MOST_NAMED = 6


def comparison_blocks(view: StudyView) -> Iterator[Block]:
    for name, rows in _comparisons(view):
        pairs = rows.filter(~_POOLED).with_columns(row=pl.format("{} → {}", "before_generator", "after_generator"))
        pooled = rows.filter(_POOLED).with_columns(row=strategy_label())
        figures = [_figure("by strategy", "Pairs pooled, on the cells that both sides have.", pooled)]
        if pairs["row"].n_unique() > 1 and len(over := pairs.filter(_OVER_STRATEGIES)):
            figures.append(_figure("by pair", "The mean over the strategies with papers.", over))
        small = SMALL_JUDGE if "probabilities" in rows["format"] else None
        yield Block(figures, [_grid(_headline(rows))], name, small, f"Compared: {'; '.join(distinct(pairs, 'row'))}.")


def comparison_findings(view: StudyView) -> Iterator[Finding]:
    for name, rows in _comparisons(view):
        shown = _headline(rows)
        tested, changed = shown.drop_nulls("q"), shown.filter(pl.col("q") < LEVEL)
        size = f"n = {counted_range(shown['topics'], 'topic')}, {counted_range(shown['pairs'], 'pair')}"
        if lost := max(shown["cells_left_out"]):
            size += f"; up to {counted(lost, 'cell')} left out"
        if tested.is_empty():
            text = f"In “{name}”, no change could be tested: {'; '.join(distinct(shown, 'reason'))} ({size})."
        else:
            text = f"In “{name}”, {len(changed) or 'none'} of {counted(len(tested), 'quantity', 'quantities')} tested "
            text += f"changed at q < {LEVEL} ({size})."
        for row in changed.head(_MOST_NAMED).iter_rows(named=True):
            change, ends = number(row["change"], 3, signed=True), interval(row["low"], row["high"], 3)
            text += f" {row['quantity']}: {change} (95% interval {ends})."
        text += " The report's table has the rest." * (len(changed) > _MOST_NAMED)
        if len(tested) > len(changed):
            text += f" The study cannot tell whether {'any other' if len(changed) else 'any'} changed."
        yield Finding(f"Comparison: {name}", text + f" {SMALL_JUDGE}" * ("probabilities" in shown["format"]))


def _comparisons(view: StudyView) -> Iterator[tuple[str, pl.DataFrame]]:
    """The measured changes in the quantities that the rest of the report shows, each named and in order."""
    metrics = {scale.name: scale.label for scale in view.scales}
    order = [*MEASURES, "score", "leaders", "reuse"]
    rows = view["comparison_changes"].filter(
        pl.col("measure").is_in(order),
        pl.col("view").fill_null("full") == "full",
        pl.col("metric").is_in(list(metrics)).fill_null(True),
        pl.col("change").is_not_null(),
    )
    rows = rows.sort(
        pl.col("measure").cast(pl.Enum(order)),
        pl.col("metric").cast(pl.Enum(list(metrics))),
        *("embedder", "judge", "proxy", pl.col("component").cast(pl.Enum([*COMPONENTS, RESPONSE]))),
        pl.col("kind") == "effect",
        maintain_order=True,
    )
    rows = with_words(rows, quantity=lambda row: _quantity(row, metrics))
    for name in distinct(rows, "comparison"):
        yield name, rows.filter(comparison=name).with_row_index("place")


def _quantity(row: dict[str, Any], metrics: dict[str, str]) -> str:
    if row["proxy"] is not None:
        what = f"Leader reuse, {row['component'].replace('_', ' ')}" if row["component"] else "Leading papers per idea"
        return what + " (proxy)" * row["proxy"]
    what = metrics[row["metric"]] if row["metric"] else MEASURES[row["measure"]]
    return f"{what}{', against the baseline' * (row['kind'] == 'effect')} ({row['embedder'] or row['judge']})"


def _headline(rows: pl.DataFrame) -> pl.DataFrame:
    """Over the strategies with papers, or under `none` where that is all that was compared."""
    over = rows.filter(_POOLED, _OVER_STRATEGIES)
    return over if len(over) else rows.filter(_POOLED)


def _figure(split: str, caption: str, rows: pl.DataFrame) -> Figure:
    def about(part: pl.DataFrame) -> list[str]:
        cells = part.filter(~_OVER_STRATEGIES) if part["strategy"].count() else part
        return [
            f"{part['comparison'][0]}; n = {counted_range(part['topics'], 'topic')}"
            + left_out(sum(cells["cells_left_out"]), "cell"),
            *["Lines are 95% intervals over topics."] * bool(part["low"].count()),
            *(f"No interval where there is no line: {reason}." for reason in distinct(part, "reason")),
            *[SMALL_JUDGE] * ("probabilities" in part["format"]),
        ]

    return figure(
        f"Change {split}",
        f"{caption} The baseline is no literature, or semantic retrieval for a score against the papers.",
        _chart(),
        with_words(rows, q=q_words),
        "row place before after change low high q topics",
        about,
        ("quantity",),
        table="comparison_changes",
    )


def _grid(rows: pl.DataFrame) -> Grid:
    lines = [
        [
            *(row["quantity"], number(row["before"], 3), number(row["after"], 3), number(row["change"], 3, True)),
            *(interval(row["low"], row["high"], 3), q_value(row["q"])),
            *(f"{row[name]:,}" for name in ("topics", "cells_left_out")),
        ]
        for row in rows.iter_rows(named=True)
    ]
    where = "with no literature" if rows["strategy"].count() else "over the strategies with papers"
    caption = with_reasons(f"Changes {where}, pairs pooled.", rows)
    header = ["Quantity", "Before", "After", "Change", "95% interval", "q", "Topics", "Cells left out"]
    return Grid(caption, header, lines)


def _chart() -> alt.TopLevelMixin:
    x = partial(charts.across, title="After minus before", padding=14)
    # A pair's names take a line each, since they often differ only at the end.
    rows = charts.row_labels("row", charts.in_order("place"), labelLimit=200, labelExpr="split(datum.value, / (?=→)/)")
    base = charts.plot(alt.Step(36), charts.WIDTH - 60).encode(y=rows)
    bars = charts.interval_rules(base, "change", strokeWidth=2, color=charts.BLUE).encode(x=x("start"), x2="end:Q")
    points = base.mark_point(filled=True, size=70, opacity=1, color=charts.BLUE).encode(
        x=x("change"), tooltip=charts.hover(row="", before=".3f", after=".3f", change="+.3f", q="", topics=",")
    )
    return charts.zero_line(x("zero")) + bars + points


def comparison_methods(view: StudyView) -> Iterator[str]:
    effects = pl.concat([view[name]["effect", "low", "q"] for name in ("diversity_effects", "score_effects")])
    if effects["effect"].count():
        yield (
            "An effect is a strategy's mean minus that without literature (or, for scores against the supplied "
            "papers, that of semantic retrieval), paired by generator and topic. Topics, and families of models, "
            "weigh equally."
        )
        if effects["low"].count():
            yield (
                "We give 95% paired t intervals over the n topics, with (n + 3)/4 degrees of freedom (1 at n = 3) to "
                f"allow for skew{', and Benjamini-Hochberg q values' * bool(effects['q'].count())}."
            )
        elif not view.outdated:
            yield "The topics were too few, or too alike, for intervals."
    made = view["comparison_changes"].filter(pl.col("cells") > 0).drop_nulls("before_generator")
    for name in distinct(made, "comparison"):
        pairs = made.filter(comparison=name)["after_generator", "before_generator"].unique().rows()
        compared = listed(" with ".join(pair) for pair in sorted(pairs))
        yield f"For “{name}” we compared {compared} on matched topics and strategies."
