"""The form of a list of paper numbers that a model writes token by token: ` 3, [1]` or ` none`."""

from ..interface import Field

_NONE = (" none", " None")


def is_numbers(value: str, field: Field) -> bool:
    return value in _NONE or value in _endings(value, field)


def begins_numbers(value: str, field: Field) -> bool:
    return any(whole.startswith(value) for whole in (*_NONE, *_endings(value, field)))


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
