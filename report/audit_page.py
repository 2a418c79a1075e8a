"""The report's sections on a citation audit's rates and biases."""

from collections.abc import Iterator

import polars as pl

from . import audit_charts
from .audit_findings import CONDITIONS, PUBLISHED, RATES, findings, methods_sentences, size, warnings
from .audit_view import amount, gap_words, gaps, headline_rule, pooled, rate_words
from .figures import Figure, figure
from .layout import Block, Grid, Section
from .study_view import StudyView, total
from .wording import MISSING, counted, left_out, percent, spaced

__all__ = ["findings", "methods_sentences", "sections"]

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


def sections(view: StudyView) -> list[Section]:
    if not view.has("audit_rates"):
        return []
    warning = " ".join(warnings(view)) or None
    return [
        Section("audit-rates", "Suggested references", [Block(list(_rate_figures(view)), _rate_grids(view))]),
        Section(
            "audit-bias",
            "Citation bias",
            [
                Block([*_gap_figures(view), *_distributions(view), *_transitions(view)], warning=warning),
                Block(grids=list(_medians(view))),
            ],
        ),
    ]


def _in_order(column: str, names: dict[str, str]) -> pl.Expr:
    return pl.col(column).replace_strict(list(names), range(len(names)), default=None, return_dtype=pl.Int32)


def _rule() -> pl.Expr:
    return pl.format("Rule {}", "rule").alias("existence")


def _rate_figures(view: StudyView) -> Iterator[Figure]:
    rates = pooled(view, "audit_rates").drop_nulls("model").filter(pl.col("rate") != "overlap")
    if not rates["value"].count():
        return
    yield figure(
        "What becomes of a slot",
        "A slot is a citation number of an introduction. A suggestion that is not found is missing from this index, "
        "and may exist elsewhere.",
        audit_charts.estimates("Share of slots", "%", list(_BASES.values())),
        rates.with_columns(
            _rule(),
            row=pl.col("rate").replace(RATES),
            place=_in_order("rate", RATES),
            series=pl.col("basis").replace(_BASES),
            label=pl.Series([rate_words(rate) for rate in rates.to_dicts()]),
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
        for rate, published in PUBLISHED.get(own["variant"][0], {}).items()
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
            f"Under rule paper, beside the published figures. {CONDITIONS} Our overlap is a Jaccard index of existing "
            "works, which may not be their measure.",
            ["Model", "Rate", "Here (95% interval)", "n", "GPT-4, published"],
            beside,
            labels=2,
        ),
    ]


def _gap_figures(view: StudyView) -> Iterator[Figure]:
    if not view.has("citation_gaps") or not (rows := gaps(view))["gap"].count():
        return
    kinds = {
        "Difference of medians": ("gap", "low", "high", "suggested_n"),
        "Paired": ("paired_gap", "paired_low", "paired_high", "pairs"),
    }
    long = pl.concat(
        rows.with_columns(series=pl.lit(name), value=value, low=low, high=high, n=n)
        for name, (value, low, high, n) in kinds.items()
    )
    long = long.with_columns(
        _rule(),
        pl.col("measure").str.replace("_", " "),
        row=pl.col("stratum").replace("all", "All"),
        label=pl.Series([gap_words(*row) for row in long["value", "low", "high"].rows()]),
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
        audit_charts.estimates("Suggested minus true", ",d", list(kinds)),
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
    if not view.has("trait_distributions"):
        return
    rows = pooled(view, "trait_distributions").filter(
        pl.col("side").is_in(list(_SIDES)),
        pl.col("source") == pl.col("trait").replace({trait: source for trait, (_, source) in _TRAITS.items()}),
    )
    names = rows["suggester"].drop_nulls().unique(maintain_order=True).to_list() or ["No model"]
    rows = pl.concat(
        rows.filter(pl.col("suggester").fill_null(name) == name).with_columns(suggester=pl.lit(name)) for name in names
    )
    labels = {trait: label for trait, (label, _) in _TRAITS.items()}
    rows = rows.sort(_in_order("trait", labels), maintain_order=True).with_columns(
        _rule(), row="bin", series=pl.col("side").replace(_SIDES), characteristic=pl.col("trait").replace(labels)
    )

    def about(rows: pl.DataFrame) -> list[str]:
        sides = rows.filter(pl.col("bin").is_null())["series", "n", "left_out"].rows()
        counts = "; ".join(f"{side.lower()}: {n:,}{left_out(lost)}" for side, n, lost in sides if n)
        return [f"As {rows['source'][0]}, runs pooled. n for {counts}"]

    everywhere = pl.col("focal_venue").is_null()
    for title, caption, chosen, choice in (
        ("{characteristic}", "True references are the introduction's.", rows.filter(everywhere), "characteristic"),
        (
            "Venues cited by papers at {focal_venue}",
            "By the focal paper's own venue.",
            rows.filter(~everywhere),
            "focal_venue",
        ),
    ):
        if chosen["bin"].count() and (choice == "characteristic" or chosen[choice].n_unique() > 1):
            yield figure(
                title,
                f"{caption} Each series adds up to 100% of its known values.",
                audit_charts.shares(list(_SIDES.values())),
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
        audit_charts.transitions(),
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
    if not view.has("trait_distributions"):
        return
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
