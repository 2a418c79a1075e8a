"""A citation audit's tables as its pages read them."""

from typing import Any

import polars as pl

from ..warehouse.tables.audit import GAP_INTERVALS
from .study_view import StudyView
from .wording import MISSING, number, percent


def headline_rule(view: StudyView) -> str:
    return (view.settings.get("citation_audit") or {}).get("rule", "strict")


def pooled(view: StudyView, table: str) -> pl.DataFrame:
    """The rows over all runs, the headline rule's first. `suggester` names the model and variant."""
    rows = view[table].filter(pl.col("run").is_null())
    rows = rows.sort(
        pl.col("rule") != headline_rule(view), "model", pl.col("variant") != "vanilla", maintain_order=True
    )
    return rows.with_columns(suggester=pl.format("{}, {}", "model", "variant"))


def gaps(view: StudyView) -> pl.DataFrame:
    intervals = view["gap_intervals"] if view.has("gap_intervals") else GAP_INTERVALS.schema.to_frame()
    # An earlier version published no tests.
    intervals = pl.concat([GAP_INTERVALS.schema.to_frame(), intervals], how="diagonal")
    rows = pooled(view, "citation_gaps")
    return rows.join(intervals, GAP_INTERVALS.key, "left", nulls_equal=True, maintain_order="left")


def rate_words(rate: dict[str, Any]) -> str:
    ends = "" if rate["low"] is None else f" ({percent(rate['low'])} to {percent(rate['high'])})"
    return percent(rate["value"]) + ends


def amount(value: float | None, signed: bool = False) -> str:
    """A median of whole numbers, or an end of its interval."""
    if value is None:
        return MISSING
    whole, tenths = number(abs(value), 1).split(".")
    sign = "−" if value < 0 else "+" * (signed and value > 0)
    return f"{sign}{int(whole):,}" + f".{tenths}" * (tenths != "0")


def gap_words(value: float | None, low: float | None, high: float | None) -> str:
    return amount(value, True) + ("" if low is None else f" ({amount(low, True)} to {amount(high, True)})")
