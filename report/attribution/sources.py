"""How often ideas are traced to a paper of their set at all."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import polars as pl

from ...methods.tracing import FALSE_RATE
from ...studies.errors import counted
from ..elements import charts
from ..elements.figures import Figure, about_bars, figure, pooled_first, strategy_label, with_spans
from ..elements.layout import Grid
from ..elements.numbers import interval_or_reason, number, percent, percent_range, span
from ..elements.study_view import StudyView, distinct, in_protocol_order, total
from ..elements.wording import in_topics, left_out, listed
from .summary import AttributionSummary

_ALL = pl.col("strategy").is_null()


def _use(view: StudyView, summary: AttributionSummary) -> pl.DataFrame:
    rows = view["source_use"].filter(pl.col("ideas") > 0, proxy=summary.proxy)
    return in_protocol_order(rows).sort(_ALL, maintain_order=True)


def traced_finding(view: StudyView, summary: AttributionSummary) -> str | None:
    rows = _use(view, summary)
    pooled = rows.filter(pl.col("generator").is_null())
    if (row := next(pooled.filter(_ALL).iter_rows(named=True), None)) is None:
        return None
    text = (
        f"{percent(row['share'])} of ideas were traced to a paper of their set ({interval_or_reason(row, percent)}; "
        f"n = {counted(row['ideas'], 'idea')}{in_topics(row)}{left_out(row['left_out'])})"
    )
    text += f", and {percent(row['several'] / row['ideas'])} to more than one." if row["several"] else "."
    text += " In the others, no paper stands out." * (0 < row["traced"] < row["ideas"])
    for name, arms in (("strategy", pooled.filter(~_ALL)), ("generator", rows.filter(_ALL).drop_nulls("generator"))):
        if len(arms) > 1 and arms["share"].n_unique() > 1:
            text += f" By {name}, the share was {percent_range(arms['share'])}."
    return f"{text} {_beyond_false_traces(row)}"


def _beyond_false_traces(row: dict[str, Any]) -> str:
    text = f"Up to {FALSE_RATE:.0%} of ideas can be traced to a set that they never saw"
    if row["controls"]:
        text += f" (here {row['controls_traced']:,} of {counted(row['controls'], 'such control')})"
    if row["share"] <= FALSE_RATE or (row["low"] is not None and row["low"] <= FALSE_RATE):
        text += ", so this does not show that the ideas drew on their papers"
    elif row["low"] is None:
        text += ", and without an interval the study cannot tell whether its share is above that"
    return text + "."


def traced_figures(view: StudyView, summary: AttributionSummary) -> Iterator[Figure]:
    if (rows := _use(view, summary)).is_empty():
        return
    base = charts.plot(alt.Step(26)).encode(
        y=charts.row_labels("arm", charts.in_order("row"), grid=True),
        x=alt.X(
            "share:Q", title="Ideas with a traced source", scale=alt.Scale(domain=[0, 1]), axis=alt.Axis(format="%")
        ),
    )
    points = base.mark_point(filled=True, size=90, opacity=1, color=charts.BLUE).encode(
        tooltip=charts.hover(arm="", share=".1%", interval="", ideas=",", traced=",")
    )
    rate = alt.Chart().mark_rule(strokeDash=[4, 3], color=charts.INK).encode(x=alt.datum(FALSE_RATE))
    yield figure(
        "Ideas that drew on a paper of their set",
        "An idea is traced to a paper that makes its words much likelier than the set's other papers do. The dashed "
        "line is the most that ideas written without the set should reach.",
        charts.interval_bars(base, "x", "share", color=alt.value(charts.BLUE)) + points + rate,
        with_spans(pooled_first(rows), percent).with_columns(arm=strategy_label()).with_row_index("row"),
        "row arm share low high interval ideas traced",
        lambda own: [summary.label, f"n = {counted(own['ideas'][-1], 'idea')}", *about_bars(own, "share")],
        ("generator",),
        table="source_use",
    )


def traced_grid(view: StudyView, summary: AttributionSummary) -> Grid:
    rows = [
        [
            *(row[name] for name in ("generator", "arm")),
            percent(row["share"]),
            span(row, percent),
            *(f"{row[name]:,}" for name in ("several", "ideas", "left_out")),
            f"{row['controls_traced']:,} of {row['controls']:,}",
        ]
        for row in pooled_first(_use(view, summary)).with_columns(arm=strategy_label()).to_dicts()
    ]
    header = ["Generator", "Strategy", "Traced", "95% interval", "To several", "Ideas", "Left out", "Controls traced"]
    return Grid(f"Ideas with a traced source. {summary.label}.", header, rows, labels=2)


def tracing_methods(view: StudyView) -> Iterator[str]:
    if not view.count("traced_ideas", "status = 'ok'"):
        return
    controls = view.counts("control_traces", "factor, status").filter(status="ok")
    text = (
        "We traced each idea to the papers that alone made its tokens likelier than the set's other papers did, by a "
        "likelihood ratio over its passages. The threshold was that of ideatrace's benchmark of known sources"
    )
    if len(controls):
        text += f", checked on {counted(total(controls, 'n'), 'idea')} scored against sets that they never saw"
    if raised := [number(factor, 2) for factor in distinct(controls, "factor") if factor > 1]:
        text += f", which raised it by a factor of {listed(raised)}"
    yield text + "."
