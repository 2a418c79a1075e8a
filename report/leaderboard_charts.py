"""The leaderboard's charts. As in `charts`, a study's text reaches them only as data."""

from typing import Any

import altair as alt

from .charts import _MORE_COLOURS, _ROWS, _WIDTH, BLUE, ORANGE, Spec, _spec, _tooltips

_TOOLTIPS = _tooltips(entry="", value=".3f", interval="", instances=",", left_out=",")
# An entry's mode and failures take a line of their own, so that a long name cannot push them out.
_TWO_LINES = r"split(datum.value, /, (?=(?:set|sampled)(?: \([^(]*\))?$)/)"


def _looks(legend: bool = True) -> dict[str, Any]:
    colours = alt.Scale(range=[BLUE, ORANGE, *_MORE_COLOURS])
    shapes = alt.Scale(domain=["set", "sampled"], range=["circle", "diamond"])
    key = alt.Legend(columns=1, labelLimit=_WIDTH) if legend else None
    return {
        "color": alt.Color("generator:N", scale=colours, legend=key),
        "shape": alt.Shape("mode:N", scale=shapes, legend=key),
    }


def _bars(base: alt.Chart, value: str, prefix: str = "") -> alt.Chart:
    # A missing interval is a bar of no length. Filtered out, it can leave the layer empty, and Vega then warns.
    start, end = (f"isValid(datum.{prefix}{end}) ? datum.{prefix}{end} : datum.{value}" for end in ("low", "high"))
    return base.transform_calculate(start=start, end=end).mark_rule(strokeWidth=1.5, opacity=0.7, aria=False)


def estimates(row: str) -> Spec:
    """A `value` and its interval for each `row`. Unless the rows are the entries, each holds them side by side."""
    order, side_by_side = alt.EncodingSortField("order", op="min"), row != "entry"
    axis = alt.Axis(ticks=False, domain=False, grid=not side_by_side, labelLimit=280)
    if not side_by_side:
        axis.labelExpr, axis.labelOffset = _TWO_LINES, -6
    base = alt.Chart(_ROWS, width=_WIDTH - 40, height=alt.Step(36))
    base = base.encode(y=alt.Y(f"{row}:N", sort=order, title=None, axis=axis))
    if side_by_side:
        base = base.encode(yOffset=alt.YOffset("entry:N", sort=alt.EncodingSortField("rank", op="min")))
        base = base.properties(height=alt.Step(11, **{"for": "offset"}))
    looks = _looks(side_by_side)

    def across(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title=None, scale=alt.Scale(zero=False, padding=14), axis=alt.Axis(tickCount=5))

    points = base.mark_point(filled=True, size=65, opacity=1).encode(x=across("value"), **looks, tooltip=_TOOLTIPS)
    return _spec(_bars(base, "value").encode(x=across("start"), x2="end:Q", color=looks["color"]) + points)


def utility_and_grounding() -> Spec:
    base, looks = alt.Chart(_ROWS, width=_WIDTH + 50, height=230), _looks()
    free = alt.Scale(zero=False, padding=14)

    def across(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title="Grounding", scale=free, axis=alt.Axis(tickCount=5))

    def up(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q", title="Creative Utility", scale=free, axis=alt.Axis(tickCount=5))

    wide = _bars(base, "grounded", "grounded_").encode(x=across("start"), x2="end:Q", y=up("value"))
    tall = _bars(base, "value").encode(x=across("grounded"), y=up("start"), y2="end:Q")
    points = base.mark_point(filled=True, size=95, opacity=1).encode(
        x=across("grounded"), y=up("value"), **looks, tooltip=[*_TOOLTIPS, *_tooltips(grounded=".3f")]
    )
    return _spec(wide.encode(color=looks["color"]) + tall.encode(color=looks["color"]) + points)


def label_shares() -> Spec:
    plain: Spec = {"ticks": False, "domain": False, "labelLimit": 280}
    base = alt.Chart(_ROWS, width=alt.Step(84), height=alt.Step(36)).encode(
        x=alt.X("label:N", sort=None, title=None).axis(**plain, labelAngle=0, labelExpr="split(datum.value, ' ')"),
        y=alt.Y("entry:N", sort=None, title=None).axis(**plain, labelExpr=_TWO_LINES, labelOffset=-6),
    )
    shade = alt.Color("share:Q", scale=alt.Scale(range=["#f5f7f9", "#56b4e9"], zero=True, interpolate="rgb"))
    cells = base.mark_rect(stroke="white").encode(
        color=shade.legend(None), tooltip=_tooltips(entry="", label="", cards=",", labelled=",", left_out=",")
    )
    return _spec(cells + base.mark_text().encode(text=alt.Text("share:Q", format=".0%")))
