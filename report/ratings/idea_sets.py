"""People's marks on idea sets, and the judges and embedders against them."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from ...studies.errors import counted
from ..elements.agreement import against_chance, agreement_figures, in_words
from ..elements.layout import Block, Finding, Grid
from ..elements.model_wording import small_card_judges
from ..elements.numbers import MISSING, whole
from ..elements.study_view import StudyView, total
from ..elements.wording import SMALL_JUDGE, counted_range, left_out, listed

_MEANS = {
    "promising": "Share of promising cards",
    "distinct": "Distinct ideas in a set",
    "distinct_promising": "Distinct promising ideas in a set",
}
_CHECKS = {
    ("marks", "distance"): "Distance against distinct cards",
    ("marks", "quality"): "Quality against promising cards",
    ("rated_pairs", "distance"): "Distance against rated pairs",
}
_STATISTICS = {"auc": "AUC", "spearman": "Spearman"}
_MOST_NAMED = 6


def mean_blocks(view: StudyView) -> Iterator[Block]:
    uncounted = view["set_marks"].remove("is_current").unique(["rater", "shown"])["standing"].value_counts()
    if causes := [f"{count:,} {cause.replace('_', ' ')}" for cause, count in uncounted.sort("standing").rows()]:
        yield Block(text=f"Pages of marks that are kept in set_marks and not counted: {listed(causes)}.")
    if (rows := view["set_mark_means"]).is_empty():
        return
    figures = agreement_figures(
        "People's marks: {statistic}",
        "Raters saw one set at a time, blind to its generator and mode. A set counts once, by the mean of its raters. "
        "The intervals hold for these raters, and do not allow for the choice of others.",
        rows.with_columns(row="generator", series="mode", n="sets"),
        sorted(set(rows["mode"]), reverse=True),
        dict(reversed(_MEANS.items())),
        lambda part: [f"n = {counted_range(part['sets'], 'set')} of {part['cards'][0]} cards. Bars are 95% intervals."],
        "set_mark_means",
    )
    counts = {"sets": "Sets", "raters": "Raters", "left_out": "Left out", "incomplete": "Incomplete, never shown"}
    lines = []
    for names, own in rows.group_by("generator", "mode", maintain_order=True):
        found = {row["statistic"]: row for row in own.to_dicts()}
        lines.append([*names, *(in_words(found[name]) for name in _MEANS), *(whole(own[name][0]) for name in counts)])
    header = ["Generator", "Mode", *_MEANS.values(), *counts.values()]
    grid = Grid("People's marks, with 95% intervals over instances", header, lines, labels=2)
    yield Block(figures, [grid], "Promising and distinct cards")


def mean_findings(view: StudyView) -> Iterator[Finding]:
    rows = view["set_mark_means"].filter(statistic="distinct_promising")
    marked = rows.drop_nulls("value").sort("value", descending=True, maintain_order=True)
    values = [
        f"{in_words(row)} for {row['generator']} in mode {row['mode']} (n = {counted(row['sets'], 'set')})"
        for row in marked.head(_MOST_NAMED).to_dicts()
    ]
    if values:
        text = f"Distinct promising ideas in a set of {rows['cards'][0]}: {listed(values)}."
        more = f" The section has {marked.height - len(values):,} more." * (marked.height > len(values))
        lost = total(rows, "left_out")
        yield Finding("People on idea sets", text + more + f" Left out: {counted(lost, 'set')}." * bool(lost))


def _checks(view: StudyView) -> Iterator[tuple[str, pl.DataFrame, bool]]:
    """Each check's name, its rows, and whether a small local judge is among them."""
    small = small_card_judges(view)
    who = pl.coalesce(pl.col("measured_by") + " (" + pl.col("basis") + ")", pl.lit("The other raters"))
    for (against, measure), name in _CHECKS.items():
        rows = view["set_agreement"].filter(against=against, measure=measure).with_columns(who=who)
        if rows.height:
            yield name, rows, not small.isdisjoint(rows.filter(basis="judged")["measured_by"])


def _n(row: Mapping[str, Any]) -> str:
    noun = "mark" if row["statistic"] == "auc" else "pair" if row["measure"] == "distance" else "card"
    return f"{counted(row['compared'], noun)} in {counted(row['instances'], 'instance')}{left_out(row['left_out'])}"


def agreement_blocks(view: StudyView) -> Iterator[Block]:
    grids, warning = [], None
    for name, rows, small in _checks(view):
        statistics = [statistic for statistic in _STATISTICS if statistic in rows["statistic"]]
        lines = []
        for (who,), own in rows.group_by("who", maintain_order=True):
            found = {row["statistic"]: [in_words(row), _n(row)] for row in own.to_dicts()}
            lines.append([who, *(cell for statistic in statistics for cell in found.get(statistic, [MISSING] * 2))])
        header = ["Measured by", *(cell for statistic in statistics for cell in (_STATISTICS[statistic], "n"))]
        grids.append(Grid(f"{name}, with 95% intervals", header, lines))
        warning = SMALL_JUDGE if small else warning
    if grids:
        text = (
            "Chance gives an AUC of 0.5 and a correlation of 0; 1 is full agreement with people. "
            "An embedder's quality is a card's similarity to the gold card."
        )
        yield Block([], grids, "Judges and embedders against people", warning, text)


def agreement_findings(view: StudyView) -> Iterator[Finding]:
    for name, rows, small in _checks(view):
        statistic = "auc" if "auc" in rows["statistic"] else "spearman"
        found = rows.filter(statistic=statistic).to_dicts()
        chance = (0.5, 0.1) if statistic == "auc" else ()
        values = [
            f"{row['who']}: {_STATISTICS[statistic]} {in_words(row)}, n = {_n(row)}{against_chance(row, *chance)}."
            for row in found
        ]
        yield Finding(name, " ".join(values + [SMALL_JUDGE] * small))
