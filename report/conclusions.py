"""The three things that a finding can say of an estimate."""

from collections.abc import Mapping
from typing import Any

LEVEL = 0.05


def conclusion(row: Mapping[str, Any], value: float, words: tuple[str, str, str], small: float, null: float = 0) -> str:
    """`words` say that `value` is below `null`, that it is above, and what would be smaller than `small`.

    An effect needs the row's `q`, which allows for the other tests of its table.
    """
    below, above, noun = words
    if (q := row.get("q")) is not None and q < LEVEL:
        return above if value > null else below
    if row["low"] is not None and null - small < row["low"] and row["high"] < null + small:
        return f"any {noun} is smaller than {small:g}"
    return f"the study cannot tell whether there is any {noun}"
