"""How far ideas lie from their papers, how far sets lie apart, and whether generators follow a set the same way."""

from collections.abc import Iterator, Mapping

import altair as alt
import polars as pl

from ...studies.errors import counted
from ..elements import charts
from ..elements.figures import Figure, figure, strategy_label
from ..elements.layout import Block, Finding, Grid, with_reasons
from ..elements.numbers import MISSING, decimals, interval, interval_or_reason, number, q_value, span
from ..elements.study_view import StudyView, distinct, total
from ..elements.wording import counted_range, in_topics, left_out

_TO = {"centroid": "To their centroid", "nearest": "To the nearest", "mean": "Mean over papers"}
_AGAINST = {"overall": "Overall diversity", "gap": "Overall minus within-set diversity"}
_SETS = {"same_set": "The same set", "different_sets": "Different sets"}
_MOST_POINTS = 600


def distance_blocks(view: StudyView) -> Iterator[Block]:
    if len(rows := view.pooled("strategy_distances").drop_nulls("value")):
        yield Block([_distance_figure(rows)], [_distance_grid(rows)], "Distance from an idea to its papers")
    if len(points := view.pooled("set_separation").drop_nulls("separation")) > 1:
        correlations = view.pooled("separation_correlations").drop_nulls("r")
        yield Block([_separation_figure(points)], [_correlation_grid(correlations)], "Distance between sets")
    if len(rows := view.pooled("set_directions").drop_nulls("difference")):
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
                f"{number(row['r'], 2)} ({interval_or_reason(row, decimals(2, True))}; "
                f"n = {counted(row['points'], 'point')}{in_topics(row)}{left_out(row['left_out'])})."
            )
        yield Finding("Distance to the literature", text)
    for row in _main(view, "set_directions", "difference").iter_rows(named=True):
        if row["strategy"] is None:
            yield Finding(
                "Set directions",
                f"From their means with no literature, two generators' directions have a mean cosine similarity of "
                f"{number(row['same_set'], 3)} for the same set and {number(row['different_sets'], 3)} for different "
                f"sets, by {row['embedder']}: a difference of "
                f"{number(row['difference'], 3, True)} ({interval_or_reason(row, decimals(3, True))}; "
                f"n = {counted(row['topics'], 'topic')}{left_out(row['cells_left_out'], 'cell')}).",
            )


def _main(view: StudyView, table: str, value: str, **equal: object) -> pl.DataFrame:
    if (rows := view.pooled(table).drop_nulls(value)).is_empty():
        return rows
    spec = view.section("embedder")
    return rows.filter(embedder=spec.get("label") or spec.get("model") or distinct(rows, "embedder")[0], **equal)


def _size(distances: pl.DataFrame) -> str:
    once = distances.unique("strategy")
    ideas = f"{counted(total(once, 'ideas'), 'idea')}{left_out(total(once, 'left_out'))}"
    return f"n = {counted_range(once['topics'], 'topic')}, {ideas}"


def _distance_figure(rows: pl.DataFrame) -> Figure:
    return figure(
        "Distance from an idea to its papers",
        "Cosine distance from the whole idea to the titles and abstracts of its set.",
        _levels_chart("Mean cosine distance", _TO, ideas=","),
        rows.with_row_index("place").with_columns(row=strategy_label(), series=pl.col("measure").replace(_TO)),
        "row place series value ideas",
        lambda part: [f"Generators pooled; {_size(part)}"],
        ("embedder",),
        table="strategy_distances",
    )


def _distance_grid(rows: pl.DataFrame) -> Grid:
    lines = []
    for key, part in rows.sort("embedder", maintain_order=True).group_by("embedder", "strategy", maintain_order=True):
        figures = {row["measure"]: f"{number(row['value'], 3)} ({span(row, decimals(3))})" for row in part.to_dicts()}
        counts = part["topics", "ideas", "left_out"].row(-1)
        lines.append([*key, *(figures.get(measure, MISSING) for measure in _TO), *(f"{n:,}" for n in counts)])
    header = ["Embedder", "Strategy", *_TO.values(), "Topics", "Ideas", "Left out"]
    return Grid(with_reasons("Mean distance to the papers, with 95% intervals over topics", rows), header, lines, 2)


def _separation_figure(points: pl.DataFrame) -> Figure:
    long = points.unpivot(
        list(_AGAINST), index=["embedder", "topic", "strategy", "separation", "cells_left_out"], variable_name="measure"
    )
    long = long.with_columns(pl.col("measure").replace(_AGAINST), points=pl.len().over("embedder", "measure"))

    def size(rows: pl.DataFrame) -> list[str]:
        drawn = f"; a random {len(rows):,} are drawn" if len(rows) < rows["points"][0] else ""
        lost = drawn or left_out(total(rows, "cells_left_out"), "cell")
        return [f"Generators pooled; n = {counted(rows['points'][0], 'point')}{lost}"]

    colours = alt.Scale(range=[charts.BLUE, charts.ORANGE, charts.GREEN, charts.PINK, charts.GREY, charts.YELLOW])
    scatter = charts.plot(215).mark_point(filled=True, size=55, opacity=0.8)
    scatter = scatter.encode(
        x=charts.across("separation", "Mean cosine distance between set centroids", zero=False, padding=10),
        y=charts.up("value", "Mean cosine distance between ideas", zero=False, padding=10),
        color=alt.Color("strategy:N", scale=colours, legend=alt.Legend(columns=3)),
        shape="strategy:N",
        tooltip=charts.hover(topic="", strategy="", separation=".3f", value=".3f"),
    )
    return figure(
        "{measure} against distance between sets",
        "One point per topic and strategy. A set's centroid is the mean of its papers' embeddings.",
        scatter,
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
    return Grid(with_reasons("Correlation with the distance between sets, generators pooled", rows), header, lines, 3)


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
        _levels_chart("Mean cosine similarity of directions", _SETS, topics=","),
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
    caption = with_reasons("Cosine similarity of two generators' directions", rows)
    return Grid(caption, [*header, "Cells left out"], lines, 2)


def _levels_chart(axis_title: str, series: Mapping[str, str], **tooltips: str) -> alt.TopLevelMixin:
    """A `value` for each `row` and `series`."""
    base = charts.plot(alt.Step(30), charts.WIDTH).encode(
        x=charts.across("value", axis_title, zero=False, padding=14),
        y=charts.row_labels("row", charts.in_order("place"), labelLimit=200, labelExpr="datum.value"),
    )
    points = base.mark_point(filled=True, size=80, opacity=0.9).encode(
        **charts.series_looks("series", series.values()),
        tooltip=charts.hover(row="", series="", value=".3f", **tooltips),
    )
    return base.mark_line(color="#d9dde2", strokeWidth=1.5).encode(detail="row:N") + points
