"""The charts of topics, components, distances and comparisons. Each takes its rows in the order of their `place`."""

import altair as alt

from .charts import _ROWS, _WIDTH, BLUE, GREY, INK, ORANGE, Spec, _series, _spec, _tooltips

_LOOKS = [(BLUE, "circle"), (ORANGE, "diamond"), (GREY, "square")]
_IN_ORDER = alt.EncodingSortField("place", op="min")


def _rows(label: str = "datum.value") -> alt.Y:
    axis = alt.Axis(ticks=False, domain=False, labelLimit=200, labelExpr=label)
    return alt.Y("row:N", sort=_IN_ORDER, title=None, axis=axis)


def heat_map(signed: bool, **tooltips: str) -> Spec:
    """A `value` by `row` and `column`, written as its `label`. The shades stay light enough for dark text."""
    top = alt.Axis(ticks=False, domain=False, orient="top", labelAngle=0, labelExpr="split(datum.value, ' ')")
    base = alt.Chart(_ROWS, width=alt.Step(62), height=alt.Step(24)).encode(
        x=alt.X("column:N", sort=alt.EncodingSortField("column_place", op="min"), title=None, axis=top), y=_rows()
    )
    # Both signs share one scale, so that equal shades mean equal sizes.
    shaded = base.transform_calculate(size="abs(datum.value)").transform_joinaggregate(reach="max(size)")
    shaded = shaded.transform_calculate(shade="datum.value / (datum.reach || 1)")
    both_ways = alt.Scale(domain=[-1, 0, 1], range=["#f0a06a", "#f5f7f9", "#56b4e9"], interpolate="rgb")
    scale = both_ways if signed else alt.Scale(range=["#f5f7f9", "#56b4e9"], interpolate="rgb")
    cells = shaded.mark_rect(stroke="white").encode(
        color=alt.Color("shade:Q", scale=scale, legend=None), tooltip=_tooltips(row="", column="", label="", **tooltips)
    )
    chart = _spec(cells + base.mark_text(color=INK, fontSize=11).encode(text="label:N"))
    # An axis label of several lines grows downwards from its first.
    return chart | {"config": chart["config"] | {"axisTop": {"labelBaseline": "top", "labelPadding": 30}}}


def levels(axis_title: str, series: list[str], **tooltips: str) -> Spec:
    """A `value` for each `row` and `series`."""
    looks = _series("series", dict(zip(series, _LOOKS, strict=False)))
    across = alt.X("value:Q", title=axis_title, scale=alt.Scale(zero=False, padding=14), axis=alt.Axis(tickCount=5))
    base = alt.Chart(_ROWS, width=_WIDTH, height=alt.Step(30)).encode(x=across, y=_rows())
    points = base.mark_point(filled=True, size=80, opacity=0.9)
    return _spec(
        base.mark_line(color="#d9dde2", strokeWidth=1.5).encode(detail="row:N")
        + points.encode(**looks, tooltip=_tooltips(row="", series="", value=".3f", **tooltips))
    )


def changes() -> Spec:
    """A `change` for each `row`, with its interval as a line."""

    def across(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title="After minus before", scale=alt.Scale(padding=14), axis=alt.Axis(tickCount=5))

    # A pair's names take a line each, since they often differ only at the end.
    base = alt.Chart(_ROWS, width=_WIDTH - 60, height=alt.Step(36)).encode(y=_rows("split(datum.value, / (?=→)/)"))

    # As in the charts of effects, a missing interval is a bar of no length.
    start, end = (f"isValid(datum.{name}) ? datum.{name} : datum.change" for name in ("low", "high"))
    bars = base.transform_calculate(start=start, end=end).mark_rule(strokeWidth=2, color=BLUE, aria=False)
    zero = alt.Chart(alt.InlineData([{"zero": 0}])).mark_rule(color=INK).encode(x=across("zero"))
    points = base.mark_point(filled=True, size=70, opacity=1, color=BLUE).encode(
        x=across("change"), tooltip=_tooltips(row="", before=".3f", after=".3f", change="+.3f", q="", topics=",")
    )
    return _spec(zero + bars.encode(x=across("start"), x2="end:Q") + points)


def separation_scatter() -> Spec:
    free = alt.Scale(zero=False, padding=10)
    colours = alt.Scale(range=[BLUE, ORANGE, "#009e73", "#cc79a7", GREY, "#e69f00"])
    chart = alt.Chart(_ROWS, width=_WIDTH + 50, height=215).mark_point(filled=True, size=55, opacity=0.8)
    return _spec(
        chart.encode(
            x=alt.X("separation:Q", title="Mean cosine distance between set centroids", scale=free).axis(tickCount=5),
            y=alt.Y("value:Q", title="Mean cosine distance between ideas", scale=free).axis(tickCount=5),
            color=alt.Color("strategy:N", scale=colours, legend=alt.Legend(columns=3)),
            shape="strategy:N",
            tooltip=_tooltips(topic="", strategy="", separation=".3f", value=".3f"),
        )
    )
