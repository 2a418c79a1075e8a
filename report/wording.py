"""Numbers and lists as the report writes them."""

from collections.abc import Callable, Iterable, Mapping
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

MISSING = "–"
SMALL_JUDGE = "A small local judge's ratings prove the plumbing and little else."
STARTER = (
    "The starter corpus's summaries and citation links are model-written. "
    "It is for trying the pipeline, not for findings."
)
STARTER_CHART = "Starter corpus, with model-written summaries: not for findings."
MEASURES = {"within_set": "Within-set diversity", "overall": "Overall diversity"}
METRICS = {"quality": "Quality", "local_novelty": "Local novelty"}


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def counted_range(numbers: Iterable[int], noun: str) -> str:
    """`15 topics`, or `12 to 15 topics`."""
    least, *_, most = sorted([*numbers] * 2)
    return counted(most, noun) if least == most else f"{least:,} to {counted(most, noun)}"


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def number(value: float | None, digits: int, signed: bool = False) -> str:
    if value is None:
        return MISSING
    # Halves go up, as in DuckDB and the browser. Python's own formatting would print a mean of 5.125 as 5.12.
    size = Decimal(f"{abs(value):.12f}").quantize(Decimal(10) ** -digits, ROUND_HALF_UP)
    # The sign of a value that rounds to zero is kept: at an interval's end it is the whole verdict.
    return f"{'−' if value < 0 else '+' if signed and value else ''}{size:f}"


def percent(share: float | None, signed: bool = False) -> str:
    return MISSING if share is None else f"{number(100 * share, 1, signed)}%"


def percent_range(shares: Iterable[float]) -> str:
    least, *_, most = sorted([*shares] * 2)
    return percent(most) if percent(least) == percent(most) else f"{percent(least)} to {percent(most)}"


def whole(count: int | None) -> str:
    return MISSING if count is None else f"{count:,}"


def interval(low: float | None, high: float | None, digits: int) -> str:
    return MISSING if low is None else f"{number(low, digits, True)} to {number(high, digits, True)}"


def span(row: Mapping[str, Any], written: Callable[[float], str]) -> str:
    """The interval of a level, which takes no sign."""
    return MISSING if row["low"] is None else f"{written(row['low'])} to {written(row['high'])}"


def with_span(row: Mapping[str, Any], value: str, written: Callable[[float], str]) -> str:
    """`12.0% (95% interval 8.1% to 17.3%)`, or the value alone."""
    return written(row[value]) + f" (95% interval {span(row, written)})" * (row["low"] is not None)


def in_topics(row: Mapping[str, Any]) -> str:
    return f" in {counted(row['topics'], 'topic')}" if row.get("topics") else ""


def left_out(count: int, noun: str = "") -> str:
    """The end of an n: `, 3 left out`, or `, 3 cells left out`."""
    return f", {counted(count, noun) if noun else f'{count:,}'} left out" if count else ""


def baseline_name(strategy: str) -> str:
    return "no literature" if strategy == "none" else f"the {strategy} strategy"


def scale_top(metric: str) -> int:
    """Of one of `METRICS`."""
    return 5 if metric == "local_novelty" else 10


def q_value(q: float | None) -> str:
    return "<0.001" if q is not None and q < 0.001 else number(q, 3)


def spaced(name: str) -> str:
    return name.replace("_", " ").capitalize()
