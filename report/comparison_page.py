"""Matched comparisons: what changed from one list of generators to the other."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ..studies.sections.ideas import COMPONENTS, RESPONSE
from . import inference_charts
from .conclusions import LEVEL
from .figures import Figure, figure
from .heat_maps import strategy_label
from .layout import Block, Finding, Grid
from .study_view import StudyView, distinct
from .wording import MEASURES, MISSING, SMALL_JUDGE, counted, counted_range, interval, left_out, number, q_value

_POOLED = pl.col("before_generator").is_null()
_OVER_STRATEGIES = pl.col("strategy").is_null()
_MOST_NAMED = 6


def comparison_blocks(view: StudyView) -> Iterator[Block]:
    for name, rows in _comparisons(view):
        pairs = rows.filter(~_POOLED).with_columns(row=pl.format("{} → {}", "before_generator", "after_generator"))
        by_strategy = rows.filter(_POOLED).with_columns(row=strategy_label())
        figures = [_figure("by strategy", "Pairs pooled, on the cells that both sides have.", by_strategy)]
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
    if not view.has("comparison_changes"):
        return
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
    names = pl.Series([_quantity(row, metrics) for row in rows.iter_rows(named=True)], dtype=pl.String)
    for name in distinct(rows, "comparison"):
        yield name, rows.with_columns(quantity=names).filter(comparison=name).with_row_index("place")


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
        inference_charts.changes(),
        rows.with_columns(q=pl.Series([q_value(q) for q in rows["q"]])),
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
    caption = f"Changes {where}, pairs pooled."
    if reasons := distinct(rows, "reason"):
        caption += f" No interval ({MISSING}): {'; '.join(reasons)}."
    header = ["Quantity", "Before", "After", "Change", "95% interval", "q", "Topics", "Cells left out"]
    return Grid(caption, header, lines)
