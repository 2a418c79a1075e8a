"""How far ideas lie from their papers, how far sets lie apart, and whether generators follow a set the same way."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from . import inference_charts
from .figures import Figure, figure
from .heat_maps import strategy_label
from .layout import Block, Finding, Grid
from .study_view import StudyView, distinct, total
from .wording import MISSING, counted, counted_range, in_topics, interval, left_out, number, q_value

_TO = {"centroid": "To their centroid", "nearest": "To the nearest", "mean": "Mean over papers"}
_AGAINST = {"overall": "Overall diversity", "gap": "Overall minus within-set diversity"}
_SETS = {"same_set": "The same set", "different_sets": "Different sets"}
_MOST_POINTS = 600


def distance_blocks(view: StudyView) -> Iterator[Block]:
    if len(rows := _pooled(view, "strategy_distances", "value")):
        yield Block([_distance_figure(rows)], [_distance_grid(rows)], "Distance from an idea to its papers")
    if len(points := _pooled(view, "set_separation", "separation")) > 1:
        correlations = _pooled(view, "separation_correlations", "r")
        yield Block([_separation_figure(points)], [_correlation_grid(correlations)], "Distance between sets")
    if len(rows := _pooled(view, "set_directions", "difference")):
        yield Block([_direction_figure(rows)], [_direction_grid(rows)], "Set directions")


def distance_findings(view: StudyView) -> Iterator[Finding]:
    """Under the study's main embedder; the tables have the others."""
    if len(rows := _main(view, "strategy_distances", "value", measure="centroid")):
        ends = rows.sort("value")[[0, -1]].unique(maintain_order=True)
        spread = " to ".join(f"{number(value, 3)} under {name}" for name, value in ends["strategy", "value"].rows())
        text = (
            f"The mean cosine distance from an idea to the centroid of its papers is {'from ' * (len(ends) > 1)}"
            f"{spread}, by {rows['embedder'][0]} ({_size(rows)})."
        )
        correlations = _main(view, "separation_correlations", "low", measure="overall", adjusted=True)
        for row in correlations.iter_rows(named=True):
            text += (
                f" Adjusted for topic and strategy, the distance between sets and overall diversity have r = "
                f"{number(row['r'], 2)} ({_interval(row, 2)}; n = {counted(row['points'], 'point')}{in_topics(row)}"
                f"{left_out(row['left_out'])})."
            )
        yield Finding("Distance to the literature", text)
    for row in _main(view, "set_directions", "difference").iter_rows(named=True):
        if row["strategy"] is None:
            yield Finding(
                "Set directions",
                f"From their means with no literature, two generators' directions have a mean cosine similarity of "
                f"{number(row['same_set'], 3)} for the "
                f"same set and {number(row['different_sets'], 3)} for different sets, by {row['embedder']}: a "
                f"difference of {number(row['difference'], 3, signed=True)} ({_interval(row, 3)}; "
                f"n = {counted(row['topics'], 'topic')}{left_out(row['cells_left_out'], 'cell')}).",
            )


def _pooled(view: StudyView, table: str, value: str) -> pl.DataFrame:
    return view.pooled(table).drop_nulls(value) if view.has(table) else pl.DataFrame()


def _main(view: StudyView, table: str, value: str, **equal: object) -> pl.DataFrame:
    if (rows := _pooled(view, table, value)).is_empty():
        return rows
    spec = view.settings.get("embedder") or {}
    return rows.filter(embedder=spec.get("label") or spec.get("model") or distinct(rows, "embedder")[0], **equal)


def _interval(row: dict[str, Any], digits: int) -> str:
    if row["reason"]:
        return f"no interval: {row['reason']}"
    return f"95% interval {interval(row['low'], row['high'], digits)}"


def _size(distances: pl.DataFrame) -> str:
    once = distances.unique("strategy")
    ideas = f"{counted(total(once, 'ideas'), 'idea')}{left_out(total(once, 'left_out'))}"
    return f"n = {counted_range(once['topics'], 'topic')}, {ideas}"


def _caption(text: str, rows: pl.DataFrame) -> str:
    reasons = distinct(rows, "reason") if len(rows) else []
    return f"{text}. No interval ({MISSING}): {'; '.join(reasons)}." if reasons else text


def _distance_figure(rows: pl.DataFrame) -> Figure:
    return figure(
        "Distance from an idea to its papers",
        "Cosine distance from the whole idea to the titles and abstracts of its set.",
        inference_charts.levels("Mean cosine distance", list(_TO.values()), ideas=","),
        rows.with_row_index("place").with_columns(row=strategy_label(), series=pl.col("measure").replace(_TO)),
        "row place series value ideas",
        lambda part: [f"Generators pooled; {_size(part)}"],
        ("embedder",),
        table="strategy_distances",
    )


def _distance_grid(rows: pl.DataFrame) -> Grid:
    def written(value: float, low: float | None, high: float | None) -> str:
        return f"{number(value, 3)} ({MISSING if low is None else f'{number(low, 3)} to {number(high, 3)}'})"

    lines = []
    for key, part in rows.sort("embedder", maintain_order=True).group_by("embedder", "strategy", maintain_order=True):
        figures = {measure: written(*rest) for measure, *rest in part["measure", "value", "low", "high"].rows()}
        counts = part["topics", "ideas", "left_out"].row(-1)
        lines.append([*key, *(figures.get(measure, MISSING) for measure in _TO), *(f"{n:,}" for n in counts)])
    header = ["Embedder", "Strategy", *_TO.values(), "Topics", "Ideas", "Left out"]
    return Grid(_caption("Mean distance to the papers, with 95% intervals over topics", rows), header, lines, 2)


def _separation_figure(points: pl.DataFrame) -> Figure:
    long = points.unpivot(
        list(_AGAINST), index=["embedder", "topic", "strategy", "separation", "cells_left_out"], variable_name="measure"
    )
    long = long.with_columns(pl.col("measure").replace(_AGAINST), points=pl.len().over("embedder", "measure"))

    def size(rows: pl.DataFrame) -> list[str]:
        drawn = f"; a random {len(rows):,} are drawn" if len(rows) < rows["points"][0] else ""
        lost = drawn or left_out(total(rows, "cells_left_out"), "cell")
        return [f"Generators pooled; n = {counted(rows['points'][0], 'point')}{lost}"]

    return figure(
        "{measure} against distance between sets",
        "One point per topic and strategy. A set's centroid is the mean of its papers' embeddings.",
        inference_charts.separation_scatter(),
        long.filter(pl.int_range(pl.len()).shuffle(seed=0).over("embedder", "measure") < _MOST_POINTS),
        "topic strategy separation value",
        size,
        ("measure", "embedder"),
        table="set_separation",
    )


def _correlation_grid(rows: pl.DataFrame) -> Grid:
    lines = [
        [
            *(row["embedder"], _AGAINST[row["measure"]], "Topic and strategy" if row["adjusted"] else "Nothing"),
            *(number(row["r"], 2), interval(row["low"], row["high"], 2), f"{row['points']:,}", f"{row['left_out']:,}"),
        ]
        for row in rows.iter_rows(named=True)
    ]
    header = ["Embedder", "Against", "Adjusted for", "r", "95% interval", "Points", "Left out"]
    return Grid(_caption("Correlation with the distance between sets, generators pooled", rows), header, lines, 3)


def _direction_figure(rows: pl.DataFrame) -> Figure:
    placed = rows.with_row_index("place").with_columns(row=strategy_label())
    long = placed.unpivot(list(_SETS), index=placed.drop(_SETS).columns, variable_name="series")

    def size(part: pl.DataFrame) -> list[str]:
        whole = part.filter(pl.col("strategy").is_null()).row(0, named=True)
        lost = left_out(whole["cells_left_out"], "cell")
        return [f"All pairs of generators; n = {counted(whole['topics'], 'topic')}{lost}"]

    return figure(
        "Do generators follow a set the same way?",
        "A direction is the mean of a set's ideas minus the generator's mean with no literature. All of a generator's "
        "directions start from that one mean, so even different sets agree: only the gap is the set's own.",
        inference_charts.levels("Mean cosine similarity of directions", list(_SETS.values()), topics=","),
        long.with_columns(pl.col("series").replace(_SETS)),
        "row place series value topics",
        size,
        ("embedder",),
        table="set_directions",
    )


def _direction_grid(rows: pl.DataFrame) -> Grid:
    lines = [
        [
            *(row["embedder"], row["row"], *(number(row[name], 3) for name in _SETS)),
            number(row["difference"], 3, signed=True),
            *(interval(row["low"], row["high"], 3), q_value(row["q"])),
            *(f"{row[name]:,}" for name in ("topics", "cells_left_out")),
        ]
        for row in rows.sort("embedder", maintain_order=True).with_columns(row=strategy_label()).iter_rows(named=True)
    ]
    header = ["Embedder", "Strategy", *_SETS.values(), "Difference", "95% interval", "q", "Topics"]
    caption = _caption("Cosine similarity of two generators' directions", rows)
    return Grid(caption, [*header, "Cells left out"], lines, 2)
