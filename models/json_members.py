"""The members of a JSON object inside a reply, with the characters that each takes up."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .interface import Span

DECODER = json.JSONDecoder(strict=False)
LONGEST_KEY = 400
_MOST_READ, _READ_A_TRY = 4_000_000, 200
_STRING = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"', re.DOTALL)
_GAP = re.compile(r"[\s,:]*")
_OTHER_NAMES = {"validation_plan": "validation"}


class TangledError(Exception):
    """A reply with so many broken or nested objects that trying each would take quadratic time."""


class Values:
    """Decodes the JSON values that stand in one reply, within a limit on the characters that all tries read."""

    def __init__(self, text: str) -> None:
        self._text, self._left = text, _MOST_READ

    def at(self, start: int) -> tuple[Any, int]:
        """The value and its end. Raises as `raw_decode` does, or TangledError."""
        if self._left < 0:
            raise TangledError("it holds too much broken or nested JSON to be read")
        read = len(self._text)
        try:
            value, end = DECODER.raw_decode(self._text, start)
            read = end - start
            return value, end
        except json.JSONDecodeError as error:
            # Its message counts the lines from the start of the text, which is ten times as quick as decoding.
            read = error.pos - start + error.pos // 10 if error.pos > start + 1 else read
            raise
        finally:
            self._left -= read + _READ_A_TRY


def member_name(literal: str) -> str | None:
    """The field that a JSON key, in its quotation marks, stands for."""
    try:
        name = re.sub(r"[\s_-]+", "_", DECODER.decode(literal).strip().lower())
    except ValueError:
        return None
    # Padding would carry a planted key past the search for one.
    return _OTHER_NAMES.get(name, name) if len(literal) <= LONGEST_KEY else None


def past_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def members_at(text: str, start: int) -> Iterator[tuple[str | None, tuple[Any, Span]]]:
    """The members of the valid JSON object at `start`, each with where its value stands."""
    at = past_gap(text, start + 1)
    while text[at] != "}":
        _, key_end = DECODER.raw_decode(text, at)
        name = member_name(text[at:key_end])
        value, end = DECODER.raw_decode(text, at := past_gap(text, key_end))
        yield name, (value, (at, end))
        at = past_gap(text, end)


def string_spans(text: str, span: Span) -> list[Span]:
    """Where the strings of a JSON value stand, without their quotation marks."""
    return [found.span(1) for found in _STRING.finditer(text, *span)]
