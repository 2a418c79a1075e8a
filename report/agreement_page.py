"""The report's sections on agreement and calibration."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import cycle
from typing import Any

import polars as pl

from ..studies.sections.ideas import COMPONENTS, RESPONSE
from ..studies.sections.judging import BUILT_IN
from . import charts
from .conclusions import conclusion
from .figures import figure
from .layout import Block, Finding, Grid, Section
from .study_view import StudyView, total
from .wording import MISSING, SMALL_JUDGE, counted, counted_range, left_out, number, percent, spaced, whole

_Row = Mapping[str, Any]
_STATISTICS = {"kappa": "Weighted κ", "icc_a1": "ICC(A,1)", "icc_c1": "ICC(C,1)", "spearman": "Spearman"}
_ERRORS = {"mae": "MAE", "macro_f1": "Macro-F1", "spearman": "Spearman"}
_RANKINGS = {"spearman": "Spearman", "same_leader": "Same leading paper"}
_DRAWN = "row series value low high interval n"
_COLOURS = (charts.BLUE, charts.ORANGE, charts.GREY, "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_SHAPES = ("circle", "diamond", "square", "triangle-up", "cross", "triangle-down")
_MOST_PAIRS = 10
_MOST_FINDINGS = 6


def sections(view: StudyView) -> list[Section]:
    agreement = [*_score_blocks(view), *_ranking_blocks(view)]
    found = [("agreement", "Agreement", agreement), ("calibration", "Calibration", list(_calibration_blocks(view)))]
    return [Section(anchor, heading, blocks) for anchor, heading, blocks in found if blocks]


def findings(view: StudyView) -> list[Finding]:
    return [*_score_findings(view), *_ranking_findings(view), *_calibration_findings(view)]


def _estimate(row: _Row) -> str:
    """`0.41 (0.20 to 0.58)`, or without what is missing."""
    write = percent if row.get("statistic") == "same_leader" else lambda value: number(value, 2)
    return write(row["value"]) + ("" if row["low"] is None else f" ({write(row['low'])} to {write(row['high'])})")


def in_words(row: _Row) -> str:
    if row["value"] is None:
        return f"undefined ({row['reason']})"
    return _estimate(row) + (f" (no interval: {row['reason']})" if row["reason"] else "")


def answer(row: _Row, chance: float = 0, small: float = 0.2) -> str:
    """The end of a sentence, on what an estimate shows. Agreement within `small` of chance is slight."""
    words = "it is below chance", "it is above chance", "difference from chance"
    return "" if row["low"] is None else f", so {conclusion(row, row['value'], words, small, chance)}"


def _reasons(rows: pl.DataFrame) -> str:
    return "; ".join(rows["reason"].drop_nulls().unique(maintain_order=True))


def _units(rows: pl.DataFrame) -> str:
    over = " or ".join(f"{unit}s" for unit in sorted(set(rows["unit"]), reverse=True))
    return f"Bars are 95% jackknife intervals over {over}."


def _chartable(rows: pl.DataFrame, statistics: Mapping[str, str], n: str) -> pl.DataFrame:
    words = pl.Series([in_words(row) for row in rows.iter_rows(named=True)], dtype=pl.String)
    rows = rows.with_columns(interval=words, n=n).filter(pl.col("statistic").is_in(list(statistics)))
    rows = rows.sort(pl.col("statistic").cast(pl.Enum(list(statistics))), maintain_order=True)
    return rows.with_columns(pl.col("statistic").replace(statistics))


def estimate_chart(series: Iterable[str]) -> charts.Spec:
    """Estimates by row, in the order of the data."""
    looks = dict(zip(dict.fromkeys(series), zip(cycle(_COLOURS), cycle(_SHAPES)), strict=False))
    colour = {"domain": list(looks), "range": [look[0] for look in looks.values()]}
    shape = {"domain": list(looks), "range": [look[1] for look in looks.values()]}
    by = {"field": "series", "type": "nominal", "sort": None}
    legend = {"columns": 1, "labelLimit": 380}
    across = {"type": "quantitative", "title": None, "scale": {"zero": True, "padding": 14}, "axis": {"tickCount": 5}}
    axis = {"ticks": False, "domain": False, "grid": True, "labelLimit": 170}
    bars = {
        # A missing interval is a bar of no length. Filtered out, it can leave the layer empty, and Vega then warns.
        "transform": [
            {"calculate": f"isValid(datum.{end}) ? datum.{end} : datum.value", "as": f"bar_{end}"}
            for end in ("low", "high")
        ],
        "mark": {"type": "rule", "strokeWidth": 2, "aria": False},
        "encoding": {"x": across | {"field": "bar_low"}, "x2": {"field": "bar_high"}},
    }
    tooltips = [{"field": field, "type": "nominal"} for field in ("row", "series", "interval", "n")]
    points = {
        "mark": {"type": "point", "filled": True, "size": 70, "opacity": 1},
        "encoding": {
            "x": across | {"field": "value"},
            "shape": by | {"scale": shape, "legend": legend},
            "tooltip": tooltips,
        },
    }
    usual = charts.coefficients()
    return {
        "$schema": usual["$schema"],
        "config": usual["config"],
        "height": {"step": 15, "for": "offset"},
        "width": 290,
        "data": {"name": "rows"},
        "encoding": {
            "y": {"field": "row", "type": "nominal", "sort": None, "title": None, "axis": axis},
            "yOffset": by,
            "color": by | {"scale": colour, "legend": legend},
        },
        "layer": [bars, points],
    }


def _labels(view: StudyView, searched: bool) -> dict[str, str]:
    """Metrics in the report's order, each before its parts."""
    return {
        name: (scale.label if searched else scale.title) if name == scale.name else spaced(name)
        for scale in view.scales
        for name in (scale.name, *scale.parts)
    }


def _by_metric(view: StudyView, rows: pl.DataFrame) -> pl.DataFrame:
    # A labelled file brings its own prior work.
    labels = _labels(view, searched="dataset" not in rows.columns)
    labels |= {name: spaced(name) for name in sorted(set(rows["metric"]) - set(labels))}
    rows = rows.sort(pl.col("metric").cast(pl.Enum(list(labels))), maintain_order=True)
    return rows.with_columns(row=pl.col("metric").replace(labels))


def _scores(view: StudyView, table: str) -> pl.DataFrame:
    """With a name for the raters of each row, pooled rows first. Many pairs stay in the table, and are counted."""
    who = pl.when(comparison="judge_judge").then(pl.lit("judges")).otherwise(pl.lit("people"))
    series = (
        pl.when(pooling="all")
        .then("All " + who + " together")
        .when(pooling="mean_of_pairs")
        .then(pl.lit("People, mean over pairs"))
        .when(comparison="human_judge")
        .then(pl.col("rater") + " and the mean human rating")
        .otherwise(pl.col("rater") + " and " + pl.col("other_rater"))
    )
    rows = view[table].with_columns(series=series).sort(pl.col("comparison") != "human_judge", "pooling", "series")
    return _by_metric(view, rows)


def _score_blocks(view: StudyView) -> Iterator[Block]:
    for table, heading in (("judge_agreement", "Judge against judge"), ("human_agreement", "People against judges")):
        if not view.has(table):
            continue
        rows = _scores(view, table)
        heading = "People against each other" if set(rows["comparison"]) == {"human_human"} else heading
        among = (pl.col("pooling") == "pair") & (pl.col("comparison") != "human_judge")
        text = None
        if (pairs := rows.filter(among)["series"].n_unique()) > _MOST_PAIRS:
            rows, text = rows.filter(~among), f"The {pairs:,} pairs of raters are in the table {table}."

        def subtitle(part: pl.DataFrame) -> list[str]:
            small = [SMALL_JUDGE] if part["small_judge"].any() else []
            return [*small, f"n = {counted_range(part['ideas'], 'idea')}. {_units(part)}"]

        caption = (
            "κ has quadratic weights. ICC(A,1) is agreement on the score itself; ICC(C,1) forgives a rater who is "
            "harsher throughout. 0 is chance and 1 is perfect."
        )
        drawn = _chartable(rows, _STATISTICS, "ideas")
        chart = figure(
            f"{heading}: {{statistic}}",
            caption,
            estimate_chart(rows["series"]),
            drawn,
            _DRAWN,
            subtitle,
            ("statistic",),
            "value",
            table=table,
        )
        warning = SMALL_JUDGE if rows["small_judge"].any() else None
        yield Block([chart] if chart.variants else [], _score_grids(rows), heading, warning, text)


def _score_grids(rows: pl.DataFrame) -> list[Grid]:
    counts = [name for name in ("left_out", "unscored", "outdated") if name in rows.columns]
    grids: dict[str, list[list[str]]] = {}
    for (raters, metric), own in rows.group_by("series", "row", maintain_order=True):
        found = {row["statistic"]: row for row in own.iter_rows(named=True)}
        notes = [f"{own[name][0]:,} {spaced(name).lower()}" for name in counts if own[name][0]]
        note = "; ".join(filter(None, [*notes, _reasons(own)]))
        numbers = [*(_estimate(found[name]) for name in _STATISTICS), whole(own["ideas"][0])]
        grids.setdefault(raters, []).append([metric + (note and f" ({note})"), *numbers])
    header = ["Metric", *_STATISTICS.values(), "Ideas"]
    return [Grid(f"{raters}, with 95% intervals", header, lines) for raters, lines in grids.items()]


def _score_findings(view: StudyView) -> Iterator[Finding]:
    parts = list(BUILT_IN["quality"].parts)
    for table, comparison, statistic, heading in (
        ("judge_agreement", "judge_judge", "icc_a1", "Judge against judge"),
        ("human_agreement", "human_judge", "spearman", "People against judges"),
        ("human_agreement", "human_human", "spearman", "People against each other"),
    ):
        if not view.has(table):
            continue
        rows = _scores(view, table).filter(~pl.col("metric").is_in(parts), comparison=comparison, statistic=statistic)
        widest = "mean_of_pairs" if comparison == "human_human" else "all"
        rows = rows.filter((pl.col("pooling") == widest) | ~(pl.col("pooling") == widest).any().over("metric"))
        sentences = []
        for (raters,), own in rows.group_by("series", maintain_order=True):
            values = [
                f"{in_words(row)} for {row['row'].lower()} (n = {row['ideas']:,}{left_out(row['left_out'])})"
                + answer(row)
                for row in own.iter_rows(named=True)
            ]
            sentences.append(f"{raters}: {_STATISTICS[statistic]} was {'; '.join(values)}.")
        if sentences:
            yield Finding(heading, " ".join(sentences + [SMALL_JUDGE] * rows["small_judge"].any()))


def _rankings(view: StudyView) -> pl.DataFrame:
    """People against each other on all ranked ideas is shown only where no scorer's ideas are all of them."""
    rows = view["ranking_agreement"]
    among = rows.filter(pl.col("component").is_null(), comparison="human_human", statistic="spearman")
    if among.filter(pl.col("scorer").is_not_null(), compared=pl.max("compared")).height:
        rows = rows.drop_nulls("scorer")
    places = {name: place for place, name in enumerate((*COMPONENTS, RESPONSE))}
    ideas = (
        pl.when(pl.col("scorer").is_null())
        .then(pl.lit("All ranked ideas"))
        .when("proxy")
        .then("Scored by proxy, with " + pl.col("scorer") + " standing in for the generator")
        .otherwise("Scored by " + pl.col("scorer"))
    )
    series = {"human_attribution": "People and attribution", "human_human": "People and each other"}
    return rows.with_columns(
        scored=ideas,
        series=pl.col("comparison").replace(series),
        row=pl.col("component").replace({name: spaced(name) for name in places}).fill_null("All components"),
    ).sort(pl.col("scorer").is_null(), "scored", pl.col("component").replace_strict(places, default=-1), "comparison")


def _ranking_blocks(view: StudyView) -> Iterator[Block]:
    if not view.has("ranking_agreement"):
        return
    rows = _rankings(view)
    chance = rows.filter(statistic="same_leader").sort("comparison", maintain_order=True).drop_nulls("chance")
    chance = chance.unique(["scored", "row"], keep="first", maintain_order=True).with_columns(
        series=pl.lit("Chance"), value="chance", low=None, high=None, reason=None
    )
    chart = figure(
        "Rankings of papers: {statistic}",
        "Each person's ranking of the papers behind a component, against its shares and against another person's. "
        "Papers left unranked tie for last.",
        estimate_chart(["People and attribution", "People and each other", "Chance"]),
        _chartable(pl.concat([rows, chance], how="vertical_relaxed"), _RANKINGS, "compared"),
        _DRAWN,
        lambda part: [f"n = {counted_range(part['compared'], 'comparison')}. {_units(part)}"],
        ("statistic", "scored"),
        "value",
        table="ranking_agreement",
    )
    counts = ("compared", "left_out", "unmatched", "outdated")
    header = ["Component", "Comparison", *_RANKINGS.values(), "Chance", *map(spaced, counts)]
    grids: dict[str, list[list[str]]] = {}
    for (scored, component, series), own in rows.group_by("scored", "row", "series", maintain_order=True):
        leader, spearman = own.sort("statistic").iter_rows(named=True)
        note = f" ({_reasons(own)})" if _reasons(own) else ""
        numbers = [_estimate(spearman), _estimate(leader), percent(leader["chance"])]
        grids.setdefault(scored, []).append([component, series + note, *numbers, *(whole(leader[n]) for n in counts)])
    tables = [Grid(scored, header, lines, labels=2) for scored, lines in grids.items()]
    yield Block([chart] if chart.variants else [], tables, "People's rankings of papers")


def _ranking_findings(view: StudyView) -> Iterator[Finding]:
    if not view.has("ranking_agreement"):
        return
    pooled = _rankings(view).filter(pl.col("component").is_null(), pl.col("compared") > 0)
    for (scored,), rows in pooled.group_by("scored", maintain_order=True):
        sentences = [f"{scored}."]
        for (series,), own in rows.group_by("series", maintain_order=True):
            leader, spearman = own.sort("statistic").iter_rows(named=True)
            sentences.append(
                f"{series}: mean Spearman {in_words(spearman)}{answer(spearman)}; "
                f"the same leading paper in {in_words(leader)} "
                f"where chance gives {percent(leader['chance'])}{answer(leader, leader['chance'], 0.1)} "
                f"(n = {leader['compared']:,}{left_out(leader['left_out'])})."
            )
        yield Finding("People's rankings of papers", " ".join(sentences))


def _calibration_blocks(view: StudyView) -> Iterator[Block]:
    if not view.has("calibration_results"):
        return
    results = _by_metric(view, view["calibration_results"]).sort("dataset", "judge", maintain_order=True)
    judged = results.with_columns(series=pl.lit("Judge"))
    blank = {"reason": None, "low": None, "high": None}
    constant = results.with_columns(series=pl.lit("Constant guess"), value="constant", **blank)
    second = results.with_columns(
        series=pl.lit("Second rater"),
        value="second_rater",
        low="second_low",
        high="second_high",
        reason=None,
        items="second_items",
    )
    rows = pl.concat([judged, second.drop_nulls("value"), constant.drop_nulls("value")], how="vertical_relaxed")

    def subtitle(part: pl.DataFrame) -> list[str]:
        own = part.filter(series="Judge")
        n = f"n = {counted_range(own['items'], 'item')}{left_out(total(own, 'unscored'), 'verdict')}"
        return [*[SMALL_JUDGE] * ("probabilities" in own["format"]), f"{n}. {_units(own)}"]

    chart = figure(
        "Judges against people's labels: {statistic}",
        "A lower MAE is better, and a higher macro-F1 or Spearman. The constant guess gives every item the one label "
        "that does best. The second rater is measured on the items that have one.",
        estimate_chart(["Judge", "Second rater", "Constant guess"]),
        _chartable(rows, _ERRORS, "items"),
        _DRAWN,
        subtitle,
        ("statistic", "dataset", "judge"),
        "value",
        table="calibration_results",
    )
    grids = [
        Grid(
            f"{judge} on {dataset} ({counted(own['file_items'][0], 'item')} in the file), with 95% intervals",
            ["Metric", "Statistic", "Judge", "Constant guess", "Second rater", "Items", "Rated twice", "Unscored"],
            [_calibration_line(row) for row in own.iter_rows(named=True)],
            labels=2,
        )
        for (dataset, judge), own in results.group_by("dataset", "judge", maintain_order=True)
    ]
    warning = SMALL_JUDGE if "probabilities" in results["format"] else None
    yield Block([chart] if chart.variants else [], grids, warning=warning)


def _calibration_line(row: _Row) -> list[str]:
    second = {"value": row["second_rater"], "low": row["second_low"], "high": row["second_high"]}
    return [
        f"{row['row']} ({row['label_low']} to {row['label_high']})",
        _ERRORS[row["statistic"]] + (f" ({row['reason']})" if row["reason"] else ""),
        _estimate(row),
        number(row["constant"], 2),
        _estimate(second),
        whole(row["items"]),
        whole(row["second_items"]) if row["second_items"] else MISSING,
        whole(row["unscored"]),
    ]


def _calibration_findings(view: StudyView) -> Iterator[Finding]:
    if not view.has("calibration_results"):
        return
    results = _by_metric(view, view["calibration_results"]).sort("judge", "dataset", maintain_order=True)
    for (judge,), rows in results.group_by("judge", maintain_order=True):
        sentences = []
        for (dataset, metric), own in rows.group_by("dataset", "row", maintain_order=True):
            found = {row["statistic"]: row for row in own.iter_rows(named=True)}
            error, order = found["mae"], found["spearman"]
            constant = f" against a constant guess's {number(error['constant'], 2)}" if error["items"] else ""
            second = (
                "" if order["second_rater"] is None else f" against a second rater's {number(order['second_rater'], 2)}"
            )
            sentences.append(
                f"{metric} in {dataset} (n = {error['items']:,}{left_out(error['unscored'])}): "
                f"MAE {in_words(error)}{constant}; Spearman {in_words(order)}{second}{answer(order)}."
            )
        if more := len(sentences[_MOST_FINDINGS:]):
            sentences[_MOST_FINDINGS:] = [f"The section on calibration has {more:,} more."]
        small = [SMALL_JUDGE] * ("probabilities" in rows["format"])
        yield Finding("Calibration", " ".join([f"Judged by {judge}.", *sentences, *small]))
