"""A strategy's effect on diversity or on a score: in a sentence, a grid and a chart's subtitle."""

from collections.abc import Callable
from typing import Any

import polars as pl

from ...studies.errors import counted
from . import charts
from .figures import with_words
from .layout import Grid, with_reasons
from .numbers import decimals, interval, number, percent, q_value, with_span
from .study_view import distinct, total
from .wording import LEVEL, answer, counted_range, left_out, listed

# The share of the baseline's diversity, or of a judge's scale, below which an effect is called small.
SMALL = 0.05
EFFECT_TOOLTIPS = charts.hover(strategy="", effect="+.3f", interval="", q="", topics=",", ideas=",", cells_left_out=",")


def effects_in_words(
    effects: pl.DataFrame, size: Callable[[dict[str, Any]], str], digits: int, small: pl.Expr, bound: str
) -> str:
    """`bound` is `small` in words."""
    measured = effects.drop_nulls("effect")
    sizes = listed(f"{size(row)} for {row['strategy']}" for row in measured.iter_rows(named=True))
    n = (
        f"n = {counted_range(measured['topics'], 'topic')}, {counted_range(measured['generators'], 'generator')}, "
        f"{counted_range(measured['ideas'], 'idea')} a strategy against "
        f"{counted_range(measured['baseline_ideas'], 'baseline idea')}"
    )
    sentences = [f"{sizes} ({n}{left_out(total(effects, 'cells_left_out'), 'cell')})."]

    def which(rows: pl.DataFrame) -> str:
        return "any of these" if len(rows) == len(measured) > 1 else listed(rows["strategy"])

    tested = measured.drop_nulls("low").with_columns(small=small)
    tested = with_words(tested, answer=lambda row: answer(row, row["low"], row["small"], by_q=False))
    if clauses := [
        f"lies {side} zero for {which(rows).replace('any of', 'each of')}"
        for side in ("below", "above")
        if len(rows := tested.filter(answer=side))
    ]:
        sentences.append(f"The 95% interval {'; it '.join(clauses)}.")
    for kind, words in (
        ("small", f"Any effect for {{}} is smaller than {bound}"),
        ("cannot tell", "The data cannot tell whether there is an effect for {}"),
    ):
        if len(rows := tested.filter(answer=kind)):
            ranges = listed(
                interval(row["low"], row["high"], digits) + f" for {row['strategy']}" * (len(rows) > 1)
                for row in rows.to_dicts()
            )
            sentences.append(f"{words.format(which(rows))}: the 95% interval of the difference is {ranges}.")
    if measured["q"].count():
        passed = measured.filter(pl.col("q") < LEVEL)
        whom = "all of these" if len(passed) == len(measured) > 1 else listed(passed["strategy"]) if len(passed) else ""
        sentences.append(f"Corrected for the number of comparisons, q is below 0.05 for {whom or 'no strategy'}.")
    for reason in distinct(measured, "reason"):
        rows = measured.filter(reason=reason)
        sentences.append(f"There is no interval for {which(rows)} ({reason}), so no effect is established.")
    if len(unmeasured := effects.filter(pl.col("effect").is_null())):
        sentences.append(f"No comparison was possible for {listed(unmeasured['strategy'])}.")
    return " ".join(sentences)


def means_in_words(means: pl.DataFrame, value: str, ideas: str, digits: int) -> str:
    measured = means.drop_nulls(value)
    sizes = listed(f"{with_span(row, value, decimals(digits))} for {row['strategy']}" for row in measured.to_dicts())
    n = f"n = {counted_range(measured['topics'], 'topic')}, {counted(total(measured, ideas), 'idea')}"
    n += left_out(total(means, "cells_left_out"), "cell")
    return f"{sizes} ({n}). There is no comparison with a baseline."


def effects_grid(caption: str, effects: pl.DataFrame, digits: int, relative: bool) -> Grid:
    """A judge's scale has no true zero, so a percentage of its scores would mean nothing."""
    header = ["Strategy", "Mean", "Baseline", "Difference", "95% interval", "q"]
    header += [*["Relative"] * relative, "Topics", "Ideas"]
    rows = [
        [
            row["strategy"],
            number(row["value"], digits),
            number(row["baseline"], digits),
            number(row["effect"], digits, signed=True),
            interval(row["low"], row["high"], digits),
            q_value(row["q"]),
            *[percent(row["relative"], signed=True)] * relative,
            *(f"{row[name]:,}" for name in ("topics", "ideas", "cells_left_out")),
        ]
        for row in effects.iter_rows(named=True)
    ]
    return Grid(with_reasons(caption, effects), [*header, "Cells left out"], rows if effects["effect"].count() else [])


def sample_size(rows: pl.DataFrame, ideas: str = "ideas") -> str:
    measured = rows.filter(pl.col("topics") > 0)
    # A cell has a row for each measure, and is counted once.
    lost = total(rows.group_by("strategy").agg(pl.col("cells_left_out").max()), "cells_left_out")
    n = f"n = {counted_range(measured['topics'], 'topic')}, {counted_range(measured[ideas], 'idea')} a strategy"
    return n + left_out(lost, "cell")
