"""The charts of a citation audit. Each takes its rows in the order of their `place`."""

import altair as alt

from .charts import _ROWS, _WIDTH, BLUE, GREY, INK, ORANGE, Spec, _series, _spec, _tooltips

_LOOKS = [(BLUE, "circle"), (ORANGE, "diamond"), (GREY, "square")]
_IN_ORDER = alt.EncodingSortField("place", op="min")


def _base(step: int) -> alt.Chart:
    rows = alt.Y("row:N", sort=_IN_ORDER, title=None, axis=alt.Axis(ticks=False, domain=False, labelLimit=200))
    return alt.Chart(_ROWS, width=_WIDTH - 30, height=alt.Step(step, **{"for": "offset"})).encode(y=rows)


def estimates(axis_title: str, form: str, series: list[str]) -> Spec:
    """A `value` between `low` and `high` for each `row` and `series`."""

    def across(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title=axis_title, axis=alt.Axis(format=form, tickCount=5))

    looks = _series("series", dict(zip(series, _LOOKS, strict=False)))
    base = _base(13).encode(yOffset=alt.YOffset("series:N", sort=series))
    # A missing interval is a bar of no length, since Vega warns of an empty layer.
    start, end = (f"isValid(datum.{name}) ? datum.{name} : datum.value" for name in ("low", "high"))
    bars = base.transform_calculate(start=start, end=end).mark_rule(strokeWidth=2, aria=False)
    points = base.mark_point(filled=True, size=60, opacity=1).encode(
        x=across("value"), **looks, tooltip=_tooltips(row="", series="", label="", n=",")
    )
    zero = alt.Chart(alt.InlineData([{"zero": 0}])).mark_rule(color=INK).encode(x=across("zero"))
    return _spec(zero + bars.encode(x=across("start"), x2="end:Q", color=looks["color"]) + points)


def shares(series: list[str]) -> Spec:
    """The `share` of each `series` in each `row`."""
    colours = alt.Scale(domain=series, range=[colour for colour, _ in _LOOKS])
    return _spec(
        _base(9)
        .mark_bar()
        .encode(
            x=alt.X("share:Q", title="Share of references", axis=alt.Axis(format="%", tickCount=5)),
            yOffset=alt.YOffset("series:N", sort=series),
            color=alt.Color("series:N", scale=colours, legend=alt.Legend(columns=2)),
            tooltip=_tooltips(row="", series="", share=".1%", n=","),
        )
    )


def transitions() -> Spec:
    plain: Spec = {"ticks": False, "domain": False}
    columns = alt.EncodingSortField("column_place", op="min")
    base = alt.Chart(_ROWS, width=alt.Step(28), height=alt.Step(22)).encode(
        x=alt.X("suggested_venue:N", sort=columns, title="Suggested", axis=alt.Axis(**plain, labelAngle=-45)),
        y=alt.Y("true_venue:N", sort=_IN_ORDER, title="True", axis=alt.Axis(**plain)),
    )
    cells = base.mark_rect(stroke="white").encode(
        color=alt.Color("share:Q", scale=alt.Scale(domain=[0, 1], range=["#f5f7f9", "#56b4e9"]), legend=None),
        tooltip=_tooltips(true_venue="", suggested_venue="", share=".1%", slots=","),
    )
    return _spec(cells + base.mark_text(color=INK, fontSize=10).encode(text=alt.Text("share:Q", format=".0%")))
