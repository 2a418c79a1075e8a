"""Diversity and scores by topic, diversity by component, and a map of each topic's ideas."""

import json
from collections.abc import Iterator

import altair as alt
import polars as pl

from ...methods.literature.strategies import STRATEGIES
from ...studies.errors import counted
from ..elements import charts
from ..elements.figures import Figure, figure, q_words, strategy_label, with_words
from ..elements.layout import Block
from ..elements.numbers import number, percent
from ..elements.study_view import StudyView, distinct, named, place_in, total
from ..elements.wording import LEVEL, MEASURES, SMALL_JUDGE, baseline_name, counted_range, left_out
from .strategies import VIEWS

_MOST_TOPICS = 40
_CELLS = "row place column column_place value label"
_MOST_MAPPED_IDEAS = 50_000


def topic_blocks(view: StudyView) -> list[Block]:
    return [Block([*_topic_figures(view), *_component_figures(view)])]


def _topic_figures(view: StudyView) -> Iterator[Figure]:
    if len(topics := distinct(view["topic_effects"], "topic")) < 2:
        return
    effects = _by_strategy(view["topic_effects"].filter(pl.col("topic").is_in(topics[:_MOST_TOPICS]))).with_columns(
        row="topic", place=pl.col("topic").rank("dense"), value="difference"
    )
    metrics = {scale.name: scale.label for scale in view.scales}

    def about(rows: pl.DataFrame) -> list[str]:
        return [
            f"Each strategy minus {baseline_name(rows['baseline_strategy'][0])}, generators pooled",
            f"n = {counted(total(rows, 'cells'), 'cell')}{left_out(total(rows, 'cells_left_out'))}",
            *[f"The first {_MOST_TOPICS} of {len(topics):,} topics"] * (len(topics) > _MOST_TOPICS),
            *[SMALL_JUDGE] * ("probabilities" in rows["format"]),
        ]

    for quantity, names, by, digits in (("measure", MEASURES, "embedder", 3), ("metric", metrics, "judge", 2)):
        rows = named(effects.filter(pl.col("view").fill_null("full") == "full"), quantity, names).drop_nulls(by)
        if rows["value"].count():
            yield figure(
                f"{{{quantity}}} by topic",
                "One number for each topic, so without an interval. The mean of a column is the strategy's effect.",
                _heat_map(signed=True, cells=","),
                rows.with_columns(label=pl.Series([number(value, digits, signed=True) for value in rows["value"]])),
                f"{_CELLS} cells",
                about,
                (quantity, by),
                "value",
                table="topic_effects",
            )


def _component_figures(view: StudyView) -> Iterator[Figure]:
    def shown(table: str) -> pl.DataFrame:
        rows = named(_by_strategy(view.pooled(table)), "measure", MEASURES).drop_nulls("embedder")
        return rows.with_columns(row=pl.col("view").replace(VIEWS), place=place_in("view", VIEWS))

    def size(rows: pl.DataFrame) -> list[str]:
        lost = left_out(total(rows.filter(view="full"), "cells_left_out"), "cell")
        return [f"Generators pooled; n = {counted_range(rows.drop_nulls('value')['topics'], 'topic')}{lost}"]

    levels, effects = shown("strategy_diversity"), shown("diversity_effects").with_columns(value="effect")
    if levels.drop_nulls("value")["view"].n_unique() > 1:
        yield figure(
            "{measure} by component",
            "Mean cosine distance when only one part of each idea is embedded. The parts differ in length, "
            "so compare along a row.",
            _heat_map(signed=False, topics=","),
            with_words(levels, label=lambda row: number(row["value"], 3)),
            f"{_CELLS} topics",
            size,
            ("measure", "embedder"),
            "value",
            table="strategy_diversity",
        )
    if effects.drop_nulls("value")["view"].n_unique() > 1:
        labels = [number(x, 3, True) + "*" * (q is not None and q < LEVEL) for x, q in effects["value", "q"].rows()]
        yield figure(
            "{measure} by component, against no literature",
            "Each strategy minus no literature, paired by generator and topic. Each row is corrected on its own.",
            _heat_map(signed=True, q="", topics=","),
            with_words(effects.with_columns(label=pl.Series(labels)), q=q_words),
            f"{_CELLS} q topics",
            lambda rows: [*size(rows), f"* marks q < {LEVEL}."],
            ("measure", "embedder"),
            "value",
            table="diversity_effects",
        )


def _by_strategy(rows: pl.DataFrame) -> pl.DataFrame:
    order = rows["strategy"].unique(maintain_order=True).to_list()
    return rows.with_columns(column=strategy_label(), column_place=place_in("strategy", order))


def _heat_map(signed: bool, **tooltips: str) -> alt.TopLevelMixin:
    """A `value` by `row` and `column`, written as its `label`."""
    top = alt.Axis(ticks=False, domain=False, orient="top", labelAngle=0, labelExpr="split(datum.value, ' ')")
    base = charts.plot(alt.Step(24), alt.Step(62)).encode(
        x=alt.X("column:N", sort=charts.in_order("column_place"), title=None, axis=top),
        y=charts.row_labels("row", charts.in_order("place"), labelLimit=200, labelExpr="datum.value"),
    )
    # Both signs share one scale, so that equal shades mean equal sizes.
    shaded = base.transform_calculate(size="abs(datum.value)").transform_joinaggregate(reach="max(size)")
    shaded = shaded.transform_calculate(shade="datum.value / (datum.reach || 1)")
    both_ways = alt.Scale(domain=[-1, 0, 1], range=["#f0a06a", charts.PALE, charts.SKY], interpolate="rgb")
    scale = both_ways if signed else alt.Scale(range=[charts.PALE, charts.SKY], interpolate="rgb")
    cells = charts.cells(shaded, "shade", scale, charts.hover(row="", column="", label="", **tooltips))
    labels = base.mark_text(color=charts.INK, fontSize=11).encode(text="label:N")
    # An axis label of several lines grows downwards from its first.
    return (cells + labels).configure_axisTop(labelBaseline="top", labelPadding=30)


def map_blocks(view: StudyView) -> list[Block]:
    points = view.query(
        """select embedder, idea_map.topic, generator, strategy, string_split(set_id, '/')[-1] as set,
                  round(x, 4) as x, round(y, 4) as y, x_variance, y_variance,
                  count(*) over (partition by embedder, idea_map.topic, generator) as ideas,
                  row_number() over (partition by embedder, idea_map.topic, generator, strategy order by sample, set_id)
                      as turn
           from idea_map join ideas using (study, idea_id)
           where study = $study and x_variance is not null
           order by turn, idea_id limit $most""",
        most=_MOST_MAPPED_IDEAS,
    ).sort("embedder", "topic", "generator", "strategy", "turn")

    def subtitle(rows: pl.DataFrame) -> list[str]:
        first = rows.row(0, named=True)
        sample = f" (a balanced sample of {len(rows):,} is drawn)" if len(rows) < first["ideas"] else ""
        return [
            f"Embedded by {first['embedder']}; n = {counted(first['ideas'], 'idea')}{sample}. The axes hold "
            f"{percent(first['x_variance'])} and {percent(first['y_variance'])} of the variance of the topic's ideas."
        ]

    def drawn(rows: pl.DataFrame) -> Figure:
        reach = 1.08 * rows.select(pl.max_horizontal(pl.col("x", "y").abs()).max()).item()
        return figure(
            "Ideas on their topic's first two principal components",
            "Each panel picks out one strategy, with the others in grey; spokes join the ideas of a group. "
            "A picture only: every statistic uses the full embeddings.",
            _map_chart(distinct(rows, "strategy"), reach),
            rows,
            "strategy set x y",
            subtitle,
            ("topic", "generator"),
            wide=True,
            table="idea_map",
        )

    return [Block([drawn(rows) for rows in points.partition_by("embedder")])]


def _map_chart(strategies: list[str], reach: float) -> alt.FacetChart:
    """Both axes span `reach` either side of zero, so that distances are not stretched."""
    shown = [strategy for strategy in STRATEGIES if strategy in strategies]
    # An import's label is letters, digits and dashes, and so is safe in the expression below.
    shown += [strategy for strategy in strategies if strategy not in STRATEGIES]
    scale, axis = alt.Scale(domain=[-reach, reach], nice=False), alt.Axis(tickCount=3, grid=False, domain=False)
    base = alt.Chart(width=290, height=290, view=alt.ViewBackground(stroke="#d9dde2")).encode(
        x=alt.X("x:Q", title="First component", scale=scale, axis=axis),
        y=alt.Y("y:Q", title="Second component", scale=scale, axis=axis),
    )
    own = base.transform_filter("datum.strategy === datum.panel")
    spokes = own.transform_joinaggregate(centre_x="mean(x)", centre_y="mean(y)", groupby=["set"])
    layers = alt.layer(
        base.mark_circle(color="#cfd4da", size=20, opacity=0.8, aria=False),
        spokes.mark_rule(color=charts.BLUE, opacity=0.35, aria=False).encode(x2="centre_x:Q", y2="centre_y:Q"),
        own.mark_circle(color=charts.BLUE, size=34, opacity=0.9).encode(tooltip=charts.hover(strategy="", set="")),
        data=charts.ROWS,
    )
    panels = layers.facet(
        alt.Facet("panel:N", sort=shown, title=None).header(labelExpr=charts.STRATEGY_LABEL), columns=3
    )
    return panels.transform_calculate(panel=json.dumps(shown)).transform_flatten(["panel"])
