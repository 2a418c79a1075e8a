"""The charts, as Vega-Lite without data. Study text reaches a chart only as data or a title, never in an expression."""

import json
from typing import Any

import altair as alt

from ..studies.sections.ideas import COMPONENTS
from ..studies.sections.literature import ALL_STRATEGIES
from .wording import spaced

Spec = dict[str, Any]

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness. Shapes repeat the distinction.
BLUE, ORANGE, GREY, INK = "#0072b2", "#d55e00", "#8a9099", "#1d232b"
_MORE_COLOURS = ["#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK]
_ROWS = alt.NamedData("rows")
_WIDTH = 330
_STRATEGY_LABEL = "datum.value === 'none' ? 'no literature' : replace(datum.value, /_/g, ' ')"
# Where all values are equal, Vega rounds their one tick to a whole number: 0.5 would read as 1.
_NUMBER_LABEL = (
    "datum.label && abs(toNumber(replace(datum.label, '−', '-')) - datum.value) > 1e-9"
    " ? format(datum.value, '.3~f') : datum.label"
)
_CONFIG: Spec = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "white",
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "labelColor": INK,
        "labelFlush": False,
        "labelPadding": 5,
        "titlePadding": 7,
        "titleColor": INK,
        "gridColor": "#eceef1",
        "domainColor": "#b9bec6",
        "tickColor": "#b9bec6",
    },
    "axisQuantitative": {"labelExpr": _NUMBER_LABEL},
    "legend": {"orient": "bottom", "labelFontSize": 12, "labelColor": INK, "title": None},
    "header": {"labelFontSize": 12, "labelFontWeight": "bold", "labelColor": INK},
    "title": {
        "anchor": "start",
        "fontSize": 14,
        "color": INK,
        "subtitleColor": "#565e69",
        "subtitleFontSize": 11,
        "offset": 12,
    },
}


def _spec(chart: alt.TopLevelMixin) -> Spec:
    # Validating against Vega-Lite's schema takes longer than the rest of the report; the tests do it.
    return chart.to_dict(validate=False) | {"config": _CONFIG}


def _by_strategy() -> alt.Chart:
    axis = alt.Axis(ticks=False, domain=False, grid=True, labelExpr=_STRATEGY_LABEL)
    strategy = alt.Y("strategy:N", sort=list(ALL_STRATEGIES), title=None, axis=axis)
    return alt.Chart(_ROWS, width=_WIDTH, height=alt.Step(30)).encode(y=strategy)


def _series(field: str, looks: dict[str, tuple[str, str]]) -> dict[str, Any]:
    """A colour and a shape for each series, in one legend."""
    colours, shapes = zip(*looks.values(), strict=True)
    return {
        "color": alt.Color(f"{field}:N", scale=alt.Scale(domain=list(looks), range=list(colours))),
        "shape": alt.Shape(f"{field}:N", scale=alt.Scale(domain=list(looks), range=list(shapes))),
    }


def _tooltips(**formats: str) -> list[alt.Tooltip]:
    return [
        alt.Tooltip(f"{field}:Q", title=spaced(field), format=form)
        if form
        else alt.Tooltip(f"{field}:N", title=spaced(field))
        for field, form in formats.items()
    ]


def _bars(base: alt.Chart, channel: str, value: str, **looks: Any) -> alt.Chart:
    """The intervals of `value`, which `base` has on that channel. A missing one is a bar of no length.

    Filtered out, it could leave the layer empty, and Vega then warns.
    """
    low, high = (f"isValid(datum.{end}) ? datum.{end} : datum.{value}" for end in ("low", "high"))
    ends = base.transform_calculate(bar_high=high).transform_calculate(**{value: low})
    return ends.mark_rule(strokeWidth=1.5, color=INK, aria=False).encode(**{f"{channel}2": "bar_high:Q"}, **looks)


_MEASURES = {"Within-set": (ORANGE, "diamond"), "Overall": (BLUE, "circle")}


def diversity_levels() -> Spec:
    distance = alt.X("value:Q", title="Mean cosine distance", scale=alt.Scale(zero=False, padding=14))
    base = _by_strategy().encode(x=distance.axis(tickCount=5))
    base = base.encode(yOffset=alt.YOffset("measure:N", sort=list(_MEASURES)))
    base, looks = base.properties(height=alt.Step(36, **{"for": "position"})), _series("measure", _MEASURES)
    points = base.mark_point(filled=True, size=70, opacity=1).encode(
        **looks,
        tooltip=_tooltips(strategy="", measure="", value=".3f", interval="", topics=",", ideas=",", cells_left_out=","),
    )
    return _spec(_bars(base, "x", "value", color=looks["color"]) + points)


def effects(axis_title: str, by_measure: bool) -> Spec:
    base = _by_strategy()
    if by_measure:
        base = base.encode(yOffset=alt.YOffset("measure:N", sort=list(_MEASURES)))
        base = base.properties(height=alt.Step(36, **{"for": "position"}))
    looks = _series("measure", _MEASURES) if by_measure else {"color": alt.value(BLUE)}
    tooltips = _tooltips(strategy="", effect="+.3f", interval="", q="", topics=",", ideas=",", cells_left_out=",")
    return _estimates(base, axis_title, looks, tooltips)


def instruments(axis_title: str) -> Spec:
    """One bar for each embedder or judge, side by side for each strategy, in the order of the legend."""
    base = _by_strategy().encode(yOffset="instrument:N").properties(height=alt.Step(14, **{"for": "offset"}))
    legend = alt.Legend(columns=1, labelLimit=_WIDTH)
    looks = {"color": alt.Color("instrument:N", scale=alt.Scale(range=[BLUE, ORANGE, *_MORE_COLOURS]), legend=legend)}
    return _estimates(base, axis_title, looks, _tooltips(strategy="", instrument="", effect="+.3f", interval="", q=""))


def coefficients() -> Spec:
    axis = alt.Axis(ticks=False, domain=False, grid=True, labelLimit=200)
    term = alt.Y("term:N", sort=alt.EncodingSortField("row", op="min"), title=None, axis=axis)
    base = alt.Chart(_ROWS, width=_WIDTH - 60, height=alt.Step(20)).encode(y=term)
    tooltips = _tooltips(term="", unit="", effect="+.2f", interval="")
    return _estimates(base, "Points of share", {"color": alt.value(BLUE)}, tooltips)


def _estimates(base: alt.Chart, axis_title: str, looks: dict[str, Any], tooltips: list[alt.Tooltip]) -> Spec:
    def across(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title=axis_title, scale=alt.Scale(padding=14), axis=alt.Axis(tickCount=5))

    zero = alt.Chart(alt.InlineData([{"zero": 0}])).mark_rule(color=INK).encode(x=across("zero"))
    base = base.encode(x=across("effect"))
    points = base.mark_point(filled=True, size=70, opacity=1).encode(**looks, tooltip=tooltips)
    return _spec(zero + _bars(base, "x", "effect", color=looks["color"]) + points)


def score_levels(top: int, bottom: int = 1) -> Spec:
    scale = alt.Scale(domain=[bottom, top], nice=False)
    score = alt.X("score:Q", title=f"Mean score ({bottom} to {top})", scale=scale)
    base = _by_strategy().encode(x=score.axis(tickCount=min(10, top - bottom), tickMinStep=1, format="d"))
    points = base.mark_point(filled=True, size=80, opacity=1, color=BLUE).encode(
        tooltip=_tooltips(strategy="", score=".2f", interval="", topics=",", scored=",", unscored=",")
    )
    labels = base.mark_text(align="left", dx=6, dy=-8, color=INK).encode(text="label:N")
    return _spec(_bars(base, "x", "score", color=alt.value(BLUE)) + points + labels)


def leader_counts() -> Spec:
    base = alt.Chart(_ROWS, width=_WIDTH + 50, height=170).encode(
        x=alt.X("leaders:O", title="Distinct leading papers", axis=alt.Axis(labelAngle=0)),
        y=alt.Y("share:Q", title="Ideas", axis=alt.Axis(format="%", tickCount=4)),
    )
    tooltips = _tooltips(leaders="d", ideas=",", share=".1%", interval="")
    columns = base.mark_bar(color="#56b4e9", size=52).encode(tooltip=tooltips)
    labels = base.mark_text(align="left", dx=4, dy=-8, color=INK).encode(text="label:N")
    return _spec(columns + _bars(base, "y", "share") + labels)


def reuse() -> Spec:
    looks = {"Observed": (BLUE, "circle"), "Position alone": (ORANGE, "diamond"), "Uniform chance": (GREY, "square")}
    order = [spaced(component) for component in COMPONENTS]
    base = alt.Chart(_ROWS, width=_WIDTH + 20, height=alt.Step(38)).encode(
        y=alt.Y("component:N", sort=order, title=None, axis=alt.Axis(ticks=False, domain=False, grid=True)),
        x=alt.X("share:Q", title="Pairs with the same leading paper", axis=alt.Axis(format="%", tickCount=5)),
    )
    points = base.mark_point(filled=True, size=90, opacity=0.9).encode(
        **_series("series", looks),
        tooltip=_tooltips(component="", series="", share=".1%", interval="", pairs=",", left_out=","),
    )
    return _spec(_bars(base, "x", "share", color=alt.value(BLUE)) + points)


def share_curves() -> Spec:
    return _curves("Rank or position", {"By rank, largest first": (BLUE, "circle"), "By position": (ORANGE, "diamond")})


def position_curves(designs: list[str]) -> Spec:
    looks = dict(zip(designs, [(GREY, "square"), (BLUE, "circle"), (ORANGE, "diamond")], strict=True))
    return _curves("Position", looks) | {"config": _CONFIG | {"legend": _CONFIG["legend"] | {"columns": 2}}}


def _curves(axis_title: str, series: dict[str, tuple[str, str]]) -> Spec:
    looks = _series("series", series)
    base = alt.Chart(_ROWS, width=_WIDTH + 50, height=190).encode(
        x=alt.X("place:O", title=axis_title, axis=alt.Axis(labelAngle=0, labelOverlap=True)),
        y=alt.Y("share:Q", title="Mean share", axis=alt.Axis(format="%", tickCount=4)),
    )
    points = base.mark_point(filled=True, size=70, opacity=1).encode(
        **looks, tooltip=_tooltips(series="", place="d", share=".1%", interval="", components=",", left_out=",")
    )
    lines = base.mark_line(strokeWidth=1.5).encode(color=looks["color"])
    return _spec(lines + _bars(base, "y", "share", color=looks["color"]) + points)


def variation_scatter(groups: int) -> Spec:
    size, opacity = (55, 0.75) if groups < 200 else (16, 0.35)
    free = alt.Scale(zero=False, padding=10)
    chart = alt.Chart(_ROWS, width=_WIDTH + 50, height=215).mark_circle(color=BLUE, size=size, opacity=opacity)
    return _spec(
        chart.encode(
            x=alt.X("variation:Q", title="Source variation (mean total variation)", scale=free).axis(tickCount=5),
            y=alt.Y("diversity:Q", title="Diversity (mean cosine distance)", scale=free).axis(tickCount=5),
            tooltip=_tooltips(generator="", set_id="", variation=".3f", diversity=".3f", ideas=","),
        )
    )


def papers_by_year(first: int, last: int) -> Spec:
    scale = alt.Scale(domain=[first - 1, last + 1], nice=False)
    axis = alt.Axis(format="d", tickMinStep=1, tickCount=min(8, last - first + 2), grid=False)
    chart = alt.Chart(_ROWS, width=_WIDTH + 50, height=190).mark_bar(color=BLUE)
    return _spec(
        chart.transform_calculate(start="datum.year - 0.42", end="datum.year + 0.42").encode(
            x=alt.X("start:Q", title="Year", scale=scale, axis=axis),
            x2="end:Q",
            y=alt.Y("papers:Q", title="Papers", axis=alt.Axis(tickCount=4, tickMinStep=1, format=",d")),
            y2=alt.datum(0),
            tooltip=_tooltips(year="d", papers=","),
        )
    )


def papers_by_range(axis_title: str, series: list[str]) -> Spec:
    """A logarithmic count of the papers in each range of values; `least` orders the ranges."""
    order = alt.EncodingSortField("least", op="min")
    looks = _series("series", dict(zip(series, [(BLUE, "circle"), (ORANGE, "diamond")], strict=False)))
    powers = alt.Axis(values=[10**power for power in range(9)], format=",d")
    chart = alt.Chart(_ROWS, width=_WIDTH + 50, height=190).mark_point(filled=True, size=70, opacity=0.85)
    return _spec(
        chart.encode(
            x=alt.X("range:O", title=axis_title, sort=order, axis=alt.Axis(labelAngle=-40)),
            y=alt.Y("papers:Q", title="Papers (log scale)", axis=powers).scale(type="log", domainMin=0.7, nice=False),
            **(looks if len(series) > 1 else {"color": alt.value(BLUE)}),
            tooltip=_tooltips(series="", range="", papers=","),
        )
    )


def set_bars(axis_title: str, form: str) -> Spec:
    axis = alt.Axis(format=form, tickCount=5)
    base = _by_strategy().encode(x=alt.X("value:Q", title=axis_title, axis=axis))
    bars = base.mark_bar(color=BLUE, size=16).encode(tooltip=_tooltips(strategy="", label="", sets=","))
    return _spec(bars + base.mark_text(align="left", dx=5, color=INK).encode(text="label:N"))


def set_percentiles(bases: list[str]) -> Spec:
    looks = _series("basis", dict(zip(bases, [(BLUE, "circle"), (ORANGE, "diamond")], strict=False)))
    percentile = alt.X("value:Q", title="Mean percentile in the corpus", scale=alt.Scale(domain=[0, 100]))
    return _spec(
        _by_strategy()
        .mark_point(filled=True, size=90, opacity=0.85)
        .encode(x=percentile.axis(tickCount=5), **looks, tooltip=_tooltips(strategy="", basis="", value=".1f"))
    )


def set_overlap() -> Spec:
    plain: Spec = {"ticks": False, "domain": False, "labelExpr": _STRATEGY_LABEL}
    base = alt.Chart(_ROWS, width=_WIDTH, height=alt.Step(30)).encode(
        x=alt.X("other_strategy:N", sort=list(ALL_STRATEGIES), title=None, axis=alt.Axis(**plain, labelAngle=-30)),
        y=alt.Y("strategy:N", sort=list(ALL_STRATEGIES), title=None, axis=alt.Axis(**plain)),
    )
    shade = alt.Color("shared_papers:Q", scale=alt.Scale(range=["#f5f7f9", "#56b4e9"], zero=True), legend=None)
    cells = base.mark_rect(stroke="white").encode(
        color=shade, tooltip=_tooltips(strategy="", other_strategy="", shared_papers=".2f", set_pairs=",")
    )
    return _spec(cells + base.mark_text(color=INK).encode(text="label:N"))


def idea_map(strategies: list[str], reach: float) -> Spec:
    """Both axes span `reach` either side of zero, so that distances are not stretched."""
    shown = [strategy for strategy in ALL_STRATEGIES if strategy in strategies]
    # An import's label is letters, digits and dashes, and so is safe in the expression below.
    shown += [strategy for strategy in strategies if strategy not in ALL_STRATEGIES]
    scale, axis = alt.Scale(domain=[-reach, reach], nice=False), alt.Axis(tickCount=3, grid=False, domain=False)
    base = alt.Chart(width=290, height=290, view=alt.ViewBackground(stroke="#d9dde2")).encode(
        x=alt.X("x:Q", title="First component", scale=scale, axis=axis),
        y=alt.Y("y:Q", title="Second component", scale=scale, axis=axis),
    )
    own = base.transform_filter("datum.strategy === datum.panel")
    spokes = own.transform_joinaggregate(centre_x="mean(x)", centre_y="mean(y)", groupby=["set"])
    layers = alt.layer(
        base.mark_circle(color="#cfd4da", size=20, opacity=0.8, aria=False),
        spokes.mark_rule(color=BLUE, opacity=0.35, aria=False).encode(x2="centre_x:Q", y2="centre_y:Q"),
        own.mark_circle(color=BLUE, size=34, opacity=0.9).encode(tooltip=_tooltips(strategy="", set="")),
        data=_ROWS,
    )
    panels = layers.facet(alt.Facet("panel:N", sort=shown, title=None).header(labelExpr=_STRATEGY_LABEL), columns=3)
    return _spec(panels.transform_calculate(panel=json.dumps(shown)).transform_flatten(["panel"]))
