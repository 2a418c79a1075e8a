"""The charts of the audit's graphs and of popularity. As in `charts`, a study's text reaches them only as data."""

import altair as alt

from .charts import _ROWS, _WIDTH, BLUE, GREY, INK, ORANGE, Spec, _estimates, _series, _spec, _tooltips

FOCAL = "Focal paper"
_STAR = "M0,-1.3L.3,-.4L1.25,-.4L.5,.15L.75,1.05L0,.5L-.75,1.05L-.5,.15L-1.25,-.4L-.3,-.4Z"
_LOOKS = {
    FOCAL: (INK, _STAR),
    "In introduction": ("#009e73", "square"),
    "In paper": (BLUE, "diamond"),
    "Linked": (ORANGE, "triangle-up"),
    "Isolated": ("#cc79a7", "triangle-down"),
    "Unknown": ("#e69f00", "cross"),
    "Missed": ("#b9bec6", "circle"),
}


def _in_order(field: str) -> alt.Y:
    axis = alt.Axis(ticks=False, domain=False, grid=True, labelLimit=260)
    return alt.Y(f"{field}:N", sort=alt.EncodingSortField("row", op="min"), title=None, axis=axis)


def citation_graph() -> Spec:
    """A row with `x2` is an edge, and one without is a node."""
    scale = alt.Scale(domain=[-1.08, 1.08], nice=False)
    base = alt.Chart(_ROWS, width=_WIDTH + 110, height=_WIDTH + 50)
    base = base.encode(x=alt.X("x:Q", scale=scale, axis=None), y=alt.Y("y:Q", scale=scale, axis=None))
    # A node is an edge of no length. Filtered out, it can leave the layer empty, and Vega then warns.
    ends = {f"to_{axis}": f"isValid(datum.{axis}2) ? datum.{axis}2 : datum.{axis}" for axis in "xy"}
    edges = base.transform_calculate(**ends).mark_rule(color=GREY, opacity=0.4, aria=False)
    looks = {channel: look.legend(columns=4) for channel, look in _series("node", _LOOKS).items()}
    nodes = base.transform_filter("!isValid(datum.x2)").mark_point(filled=True, size=150, opacity=1)
    return _spec(
        edges.encode(x2="to_x:Q", y2="to_y:Q")
        + nodes.encode(**looks, tooltip=_tooltips(work="", node="", citations=""))
    )


def class_citations() -> Spec:
    def across(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title="Median citations", scale=alt.Scale(padding=14), axis=alt.Axis(tickCount=5))

    base = alt.Chart(_ROWS, width=_WIDTH, height=alt.Step(30)).encode(y=_in_order("node"))
    looks = {channel: look.legend(None) for channel, look in _series("node", _LOOKS).items()}
    ends = {f"bar_{end}": f"isValid(datum.{end}) ? datum.{end} : datum.median_citations" for end in ("low", "high")}
    bars = base.transform_calculate(**ends).mark_rule(strokeWidth=2, aria=False)
    points = base.mark_point(filled=True, size=90, opacity=1).encode(
        x=across("median_citations"),
        **looks,
        tooltip=_tooltips(node="", median_citations=",", nodes=",", papers=",", uncounted=","),
    )
    return _spec(bars.encode(x=across("bar_low"), x2="bar_high:Q", color=looks["color"]) + points)


def popularity_steps() -> Spec:
    base = alt.Chart(_ROWS, width=_WIDTH, height=alt.Step(26)).encode(y=_in_order("change"))
    tooltips = _tooltips(
        change="", baseline=".1f", value=".1f", effect="+.1f", interval="", q="", topics=",", ideas=",", left_out=","
    )
    return _estimates(base, "Change in mean citation percentile", {"color": alt.value(BLUE)}, tooltips)
