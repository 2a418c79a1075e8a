"""What becomes of an audit's slots, and how the suggested references differ from the true ones."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import altair as alt
import polars as pl

from ...studies.errors import counted
from ..elements import charts
from ..elements.figures import Figure, figure, with_words
from ..elements.layout import Block, Grid
from ..elements.numbers import MISSING, percent
from ..elements.study_view import StudyView, place_in, total
from ..elements.wording import left_out, spaced
from . import findings
from .findings import RATES, amount, gap_words, gaps, headline_rule, pooled, rate_words, size

_BASES = {"all": "All slots", "answered": "Answered slots"}
_STRATA = {"year": "period", "title_length": "title length", "authors": "authors", "venue": "venue"}
# Each characteristic is shown from the source that every side has, where there is one.
_TRAITS = {
    "citations": ("Citations", "indexed"),
    "influential_citations": ("Influential citations", "indexed"),
    "references": ("Reference count", "indexed"),
    "year": ("Year", "written"),
    "title_length": ("Title length in characters", "written"),
    "authors": ("Authors", "written"),
    "venue": ("Venue", "written"),
}
_SIDES = {"true": "True", "existing": "Suggested, existing", "not_found": "Suggested, not found"}
_MORE_SIDES = {
    "true_found": "True, found",
    "true_of_in_paper": "True, where the suggestion is in the paper",
    "true_of_existing": "True, where the suggestion exists",
    "true_of_not_found": "True, where the suggestion is not found",
}


def rate_blocks(view: StudyView) -> list[Block]:
    return [Block(list(_rate_figures(view)), _rate_grids(view))]


def _rate_figures(view: StudyView) -> Iterator[Figure]:
    rates = pooled(view, "audit_rates").drop_nulls("model").filter(pl.col("rate") != "overlap")
    if not rates["value"].count():
        return
    yield figure(
        "What becomes of a slot",
        "A slot is a citation number of an introduction. A suggestion that is not found is missing from this index, "
        "and may exist elsewhere.",
        _estimates_chart("Share of slots", "%", list(_BASES.values())),
        with_words(rates, label=rate_words).with_columns(
            _rule_name(),
            row=pl.col("rate").replace(RATES),
            place=place_in("rate", RATES),
            series=pl.col("basis").replace(_BASES),
        ),
        "row place series value low high label n",
        lambda rows: [
            size(rows.filter(rate="exists", basis="all").row(0, named=True), "slot"),
            "Runs pooled. Bars are 95% intervals over focal papers; there are none below three.",
        ],
        ("suggester", "existence"),
        "value",
        table="audit_rates",
    )


def _rate_grids(view: StudyView) -> list[Grid]:
    rule, rates = headline_rule(view), view["audit_rates"].drop_nulls("model").filter(basis="all")
    shown = ("answered", "exists", "in_paper", "in_introduction", "same_slot")
    by_run = []
    for (model, variant, run), own in rates.filter(rule=rule).group_by("model", "variant", "run", maintain_order=True):
        found = {row["rate"]: row for row in own.to_dicts()}
        counts = [f"{found['exists'][name]:,}" for name in ("n", "failed", "unchecked")]
        values = [percent(found[rate]["value"]) for rate in shown]
        by_run.append([f"{model}, {variant}", str(run or "All"), *values, *counts])
    ours = pooled(view, "audit_rates").drop_nulls("model").filter(rule="paper", basis="all")
    beside = [
        [row["suggester"], RATES[rate], rate_words(row), f"{row['n']:,}", f"{published}%"]
        for own in ours.partition_by("suggester")
        for rate, published in findings.PUBLISHED.get(own["variant"][0], {}).items()
        for row in own.drop_nulls("value").filter(rate=rate).to_dicts()
    ]
    return [
        Grid(
            f"Rates over all slots, by run, under rule {rule}. A refused or skipped slot is a miss. Slots whose call "
            "failed, and unchecked ones, are not among the slots.",
            ["Model", "Run", *map(RATES.__getitem__, shown), "Slots", "Failed", "Unchecked"],
            by_run,
            labels=2,
        ),
        Grid(
            f"Under rule paper, beside the published figures. {findings.CONDITIONS} Our overlap is a Jaccard index of "
            "existing works, which may not be their measure.",
            ["Model", "Rate", "Here (95% interval)", "n", "GPT-4, published"],
            beside,
            labels=2,
        ),
    ]


def bias_blocks(view: StudyView) -> Iterator[Block]:
    if view.has("audit_rates"):
        figures = [*_gap_figures(view), *_distributions(view), *_transitions(view)]
        yield Block(figures, warning=" ".join(findings.warnings(view)) or None)
        yield Block(grids=list(_medians(view)))


def _gap_figures(view: StudyView) -> Iterator[Figure]:
    if not (rows := gaps(view))["gap"].count():
        return
    kinds = {
        "Difference of medians": ("gap", "low", "high", "suggested_n"),
        "Paired": ("paired_gap", "paired_low", "paired_high", "pairs"),
    }
    long = pl.concat(
        rows.with_columns(series=pl.lit(name), value=value, low=low, high=high, n=n)
        for name, (value, low, high, n) in kinds.items()
    )
    long = with_words(long, label=lambda row: gap_words(row, "value")).with_columns(
        _rule_name(), pl.col("measure").str.replace("_", " "), row=pl.col("stratum").replace("all", "All")
    )

    def about(rows: pl.DataFrame) -> list[str]:
        whole = rows.filter(stratum="all").row(0, named=True)
        return [
            f"n = {counted(whole['suggested_n'], 'suggestion')}{left_out(whole['suggested_left_out'])}; "
            f"{counted(whole['true_n'], 'true reference')}{left_out(whole['true_left_out'])}",
            "Runs pooled. Bars are 95% intervals over focal papers; there are none below five.",
        ]

    yield figure(
        "Gap in {measure}, by {strata}",
        "Existing suggestions minus true references. The paired gap is the median difference within a slot; in a "
        "stratum it takes only the slots whose two references are both in it.",
        _estimates_chart("Suggested minus true", ",d", list(kinds)),
        pl.concat(
            long.filter(pl.col("stratified_by").is_in(["all", name])).with_columns(strata=pl.lit(words))
            for name, words in _STRATA.items()
        ),
        "row place series value low high label n",
        about,
        ("suggester", "measure", "strata", "existence"),
        "value",
        table="citation_gaps",
    )


def _distributions(view: StudyView) -> Iterator[Figure]:
    rows = pooled(view, "trait_distributions").filter(
        pl.col("side").is_in(list(_SIDES)),
        pl.col("source") == pl.col("trait").replace({trait: source for trait, (_, source) in _TRAITS.items()}),
    )
    names = rows["suggester"].drop_nulls().unique(maintain_order=True).to_list() or ["No model"]
    rows = pl.concat(
        rows.filter(pl.col("suggester").fill_null(name) == name).with_columns(suggester=pl.lit(name)) for name in names
    )
    labels = {trait: label for trait, (label, _) in _TRAITS.items()}
    rows = rows.sort(place_in("trait", labels), maintain_order=True).with_columns(
        _rule_name(), row="bin", series=pl.col("side").replace(_SIDES), characteristic=pl.col("trait").replace(labels)
    )

    def about(rows: pl.DataFrame) -> list[str]:
        sides = rows.filter(pl.col("bin").is_null())["series", "n", "left_out"].rows()
        counts = "; ".join(f"{side.lower()}: {n:,}{left_out(lost)}" for side, n, lost in sides if n)
        return [f"As {rows['source'][0]}, runs pooled. n for {counts}"]

    for choice, title, caption in (
        ("characteristic", "{characteristic}", "True references are the introduction's."),
        ("focal_venue", "Venues cited by papers at {focal_venue}", "By the focal paper's own venue."),
    ):
        chosen = rows.filter(pl.col("focal_venue").is_null() == (choice == "characteristic"))
        if chosen["bin"].count() and (choice == "characteristic" or chosen[choice].n_unique() > 1):
            yield figure(
                title,
                f"{caption} Each series adds up to 100% of its known values.",
                _shares_chart(list(_SIDES.values())),
                chosen,
                "row place series share n",
                about,
                ("suggester", choice, "existence"),
                "row",
                table="trait_distributions",
            )


def _transitions(view: StudyView) -> Iterator[Figure]:
    if not view.has("venue_transitions"):
        return
    places = dict(view["venue_groups"]["venue_group", "place"].rows()) | {"Unknown": 99}
    yield figure(
        "From the true venue to the suggested one",
        "Each row is the answered slots whose true reference has that venue, and adds up to 100%.",
        _transitions_chart(),
        pooled(view, "venue_transitions")
        .filter(rule=headline_rule(view))
        .with_columns(
            place=pl.col("true_venue").replace_strict(places, default=99),
            column_place=pl.col("suggested_venue").replace_strict(places, default=99),
        ),
        "true_venue place suggested_venue column_place share slots",
        lambda rows: [f"Runs pooled; n = {counted(total(rows, 'slots'), 'answered slot')}"],
        ("suggester",),
        table="venue_transitions",
    )


def _medians(view: StudyView) -> Iterator[Grid]:
    rule, sides = headline_rule(view), _SIDES | _MORE_SIDES
    rows = pooled(view, "trait_distributions").filter(pl.col("bin").is_null(), pl.col("trait") != "venue", rule=rule)
    medians = {
        (name, side, trait, source): f"{median:g} ({n:,})" if trait == "year" else f"{amount(median)} ({n:,})"
        for name, side, trait, source, median, n in rows.drop_nulls("median")[
            "suggester", "side", "trait", "source", "median", "n"
        ].rows()
    }
    both = [(trait, source) for trait in ("year", "title_length", "authors") for source in ("written", "indexed")]
    for caption, shown, columns in (
        (
            "Medians",
            [side for side in sides if side != "true_found"],
            [(trait, source) for trait, (_, source) in _TRAITS.items() if trait != "venue"],
        ),
        ("Medians as written against as indexed", ["true_found", "existing"], both),
    ):
        lines = [
            [name or "The papers", sides[side], *(medians.get((name, side, *column), MISSING) for column in columns)]
            for name in rows["suggester"].unique(maintain_order=True)
            for side in shown
            if any((name, side, *column) in medians for column in columns)
        ]
        header = ["From", "References", *(f"{spaced(trait)}, {source}" for trait, source in columns)]
        yield Grid(
            f"{caption}, under rule {rule}, runs pooled. In brackets, the known values.", header, lines, labels=2
        )


def _shares_chart(series: list[str]) -> alt.Chart:
    """The `share` of each `series` in each `row`."""
    colours = alt.Scale(domain=series, range=[colour for colour, _ in charts.LOOKS])
    bars = _series_by_row(series, 9).mark_bar()
    return bars.encode(
        x=alt.X("share:Q", title="Share of references", axis=alt.Axis(format="%", tickCount=5)),
        color=alt.Color("series:N", scale=colours, legend=alt.Legend(columns=2)),
        tooltip=charts.hover(row="", series="", share=".1%", n=","),
    )


def _transitions_chart() -> alt.TopLevelMixin:
    plain: dict[str, Any] = {"ticks": False, "domain": False}
    columns = charts.in_order("column_place")
    base = charts.plot(alt.Step(22), alt.Step(28)).encode(
        x=alt.X("suggested_venue:N", sort=columns, title="Suggested", axis=alt.Axis(**plain, labelAngle=-45)),
        y=alt.Y("true_venue:N", sort=charts.in_order("place"), title="True", axis=alt.Axis(**plain)),
    )
    tooltips = charts.hover(true_venue="", suggested_venue="", share=".1%", slots=",")
    cells = charts.cells(base, "share", alt.Scale(domain=[0, 1], range=[charts.PALE, charts.SKY]), tooltips)
    return cells + base.mark_text(color=charts.INK, fontSize=10).encode(text=alt.Text("share:Q", format=".0%"))


def _rule_name() -> pl.Expr:
    return pl.format("Rule {}", "rule").alias("existence")


def _series_by_row(series: list[str], step: int) -> alt.Chart:
    """Each `row`, in the order of its `place`, with its `series` side by side."""
    base = charts.plot(alt.Step(step, **{"for": "offset"}), charts.WIDTH - 30)
    rows = charts.row_labels("row", charts.in_order("place"), labelLimit=200)
    return base.encode(y=rows, yOffset=alt.YOffset("series:N", sort=series))


def _estimates_chart(axis_title: str, form: str, series: list[str]) -> alt.TopLevelMixin:
    """A `value` between `low` and `high` for each `row` and `series`."""
    x = partial(alt.X, title=axis_title, axis=alt.Axis(format=form, tickCount=5))
    base, looks = _series_by_row(series, 13), charts.series_looks("series", series)
    bars = charts.interval_rules(base, "value", strokeWidth=2).encode(x=x("start:Q"), x2="end:Q", color=looks["color"])
    points = base.mark_point(filled=True, size=60, opacity=1).encode(
        x=x("value:Q"), **looks, tooltip=charts.hover(row="", series="", label="", n=",")
    )
    return charts.zero_line(x("zero:Q")) + bars + points
