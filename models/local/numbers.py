"""The form of numbers that a model writes token by token: one, or a list such as ` 3, [1]` or ` none`."""

import re

from ..interface import Field

_NONE = (" none", " None")


def is_numbers(value: str, field: Field) -> bool:
    return value in _NONE or value in _endings(value, field)


def begins_numbers(value: str, field: Field) -> bool:
    return any(whole.startswith(value) for whole in (*_NONE, *_endings(value, field)))


def is_whole(value: str, field: Field) -> bool:
    return bool(re.fullmatch(r" [1-9][0-9]*", value)) and field.low <= int(value) <= field.high


def begins_whole(value: str, field: Field) -> bool:
    if not re.fullmatch(r" [1-9][0-9]*", value):
        return value == " "
    scales = (10**digits for digits in range(len(str(field.high))))
    return any(int(value) * scale <= field.high and (int(value) + 1) * scale > field.low for scale in scales)


def _endings(value: str, field: Field) -> list[str]:
    """The lists that have the value's finished items and one more. No number comes twice."""
    unused = {number: (f" {number}", f" [{number}]") for number in range(field.low, field.high + 1)}
    *finished, last = value.split(",")
    for item in finished:
        number = next((number for number, spellings in unused.items() if item in spellings), None)
        if number is None:
            return []
        del unused[number]
    return [value.removesuffix(last) + spelling for spellings in unused.values() for spelling in spellings]
