"""The JSON objects that stand in a reply, mended where they are whole, with the characters that each string takes up.

`json_repair` sees only the syntax, with a number in the place of each key and value. Given the text itself, it would
complete a reply that breaks off, and now and then alter a string.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

import json_repair

from ..interface import Span
from .json_strings import decoded

LONGEST_KEY = 400
# The most work for one reply, in characters read, and what a try, a token or escape, and a token's repair count as.
_MOST_READ, _A_TRY, _A_TOKEN, _A_REPAIR = 4_000_000, 200, 25, 200
# In tokens. A longer list of references is mended entry by entry.
_LONGEST_REPAIR, _DEEPEST = 1000, 50
OPENING = r"""\{(?=\s*+(?:["'“]|/[/*]|[^\W\d]\w{0,40}+\s*+(?::|\Z)|/?\Z))"""
OBJECT_OR_LIST = re.compile(rf"(?:\[\s*+)?{OPENING}")
# A quotation mark ends its string where syntax follows. Any other stands for inches, or opens a quotation.
_ENDS = r"""(?=\s*+(?:[,:}\]]|/[/*]|\Z)|\s++(?:["']|\w{1,40}+\s*+:))"""
_PLAIN = r'(?:[^"\\]++|\\.)*+'
_TOKEN = re.compile(
    r"(?:\s++|//[^\n]*+|/\*(?:(?!\*/).)*+\*/)*+(?:(?P<syntax>[{}\[\],:])"
    rf'|(?:"(?P<double>(?:{_PLAIN}"(?!{_ENDS})(?:(?<=\d")|{_PLAIN}"))*+{_PLAIN})"'
    rf"|'(?P<single>(?:[^'\\]++|\\.|'(?!{_ENDS}))*+)'|“(?P<curly>(?:[^”]++|”(?!{_ENDS}))*+)”"
    r"|(?P<number>-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?|NaN|-?Infinity)|(?P<word>[^\W\d]\w*+))(?P<colon>(?=\s*+:))?)?",
    re.DOTALL,
)
_WORDS = {"true": True, "false": False, "null": None, "none": None}
_OTHER_NAMES = {"validation_plan": "validation"}


class TangledError(Exception):
    """A reply with so many broken or nested objects that trying each would take quadratic time."""


class Text(str):
    """A string, with where it stands in the reply, without its quotation marks."""

    span: Span


@dataclass(frozen=True)
class Members:
    """An object. Its keys are the fields that they stand for, and may come twice."""

    pairs: tuple[tuple[str | None, Any], ...]


@dataclass(frozen=True)
class Whole:
    """An object or an array. It is `mended` unless a plain JSON reader gives the same."""

    start: int
    end: int
    value: Any
    mended: bool


@dataclass(frozen=True)
class Broken:
    """What could be read, up to `end`, of an object or array that is `cut` off by the reply's end, or past mending."""

    start: int
    end: int
    cut: bool
    keys: tuple[str | None, ...]
    texts: tuple[Text, ...]


class Values:
    """Reads the JSON values that stand in one reply, within a limit on the work of all tries."""

    def __init__(self, text: str) -> None:
        self._text, self._left = text, _MOST_READ

    def at(self, start: int) -> Whole | Broken:
        """Raises TangledError."""
        text, at, closer = self._text, start, "}" if self._text[start] == "{" else "]"
        syntax: list[str] = []
        scalars: list[tuple[bool, Any]] = []
        depth, plain, cut = 0, True, False
        self._spend(_A_TRY)
        while token := _TOKEN.match(text, at):
            self._spend(token.end() - at + _A_TOKEN * (1 + text.count("\\", at, token.end())))
            at, plain = token.end(), plain and not token[0].lstrip().startswith("/")
            if mark := token["syntax"]:
                syntax.append(mark)
                if not (depth := depth + (mark == text[start]) - (mark == closer)):
                    break
            elif scalar := _scalar(token):
                is_key, value, is_plain = scalar
                syntax.append(f'"{len(scalars)}"')
                scalars.append((is_key, value))
                plain &= is_plain
            else:
                # A string or a comment without an end was read to the end of the reply.
                endless = not token["word"] and text.startswith(('"', "'", "“", "/*"), at)
                self._spend((len(text) - at) * endless)
                cut = endless or at >= len(text) - 1
                break
        if not depth and (read := self._tree(" ".join(syntax), scalars)):
            return Whole(start, at, read[0], read[1] or not plain)
        keys = tuple(_name(value) for is_key, value in scalars if is_key)
        texts = tuple(value for is_key, value in scalars if not is_key and isinstance(value, Text))
        return Broken(start, len(text) if cut else at, cut, keys, texts)

    def _tree(self, syntax: str, scalars: list[tuple[bool, Any]]) -> tuple[Any, bool] | None:
        """With whether its syntax was repaired. None unless every key is still a key, and every value a value."""
        places: list[tuple[bool, str]] = []

        def filled(node: Any, depth: int, is_key: bool = False) -> Any:
            if depth > _DEEPEST:
                raise ValueError
            if isinstance(node, dict):
                pairs = ((filled(key, depth, True), filled(value, depth + 1)) for key, value in node.items())
                return Members(tuple((_name(key), value) for key, value in pairs))
            if isinstance(node, list):
                return [filled(item, depth + 1) for item in node]
            places.append((is_key, node))
            return scalars[int(node)][1]

        try:
            try:
                node, repaired = json.loads(syntax), False
            except ValueError:
                if (tokens := syntax.count(" ")) > _LONGEST_REPAIR:
                    return None
                self._spend(_A_REPAIR * tokens)
                node, repaired = json_repair.loads(syntax, skip_json_loads=True), True
            value = filled(node, 0)
        except (ValueError, TypeError, IndexError, RecursionError):
            return None
        is_kept = places == [(is_key, str(place)) for place, (is_key, _) in enumerate(scalars)]
        return (value, repaired) if is_kept and isinstance(value, Members if syntax[0] == "{" else list) else None

    def _spend(self, work: int) -> None:
        self._left -= work
        if self._left < 0:
            raise TangledError("it holds too much broken or nested JSON to be read")


def _scalar(token: re.Match[str]) -> tuple[bool, Any, bool] | None:
    """Whether it is a key, its value, and whether it is plain JSON."""
    is_key = token["colon"] is not None
    for kind in ("double", "single", "curly"):
        if (written := token[kind]) is not None:
            text = Text(decoded(written))
            text.span = token.span(kind)
            return is_key, text, kind == "double" and _is_plain(written, text)
    if number := token["number"]:
        # Python refuses to read the thousands of digits that a model stuck in a loop writes.
        return is_key, int(number) if len(number) < 100 and number.lstrip("-").isdecimal() else float(number), True
    if (word := token["word"]) and (is_key or word.lower() in _WORDS):
        return is_key, word if is_key else _WORDS[word.lower()], word in ("true", "false", "null")
    return None


def _is_plain(written: str, text: str) -> bool:
    if "\\" not in written:
        return '"' not in written
    try:
        return json.loads(f'"{written}"', strict=False) == text
    except ValueError:
        return False


def _name(key: Any) -> str | None:
    # Padding would carry a planted key past the search for one.
    if isinstance(key, Text) and key.span[1] - key.span[0] + 2 > LONGEST_KEY:
        return None
    name = re.sub(r"[\s_-]+", "_", str(key).strip().lower())
    return _OTHER_NAMES.get(name, name)


def member_name(literal: str) -> str | None:
    """The field that a JSON key, in its quotation marks, stands for."""
    return _name(decoded(literal[1:-1])) if len(literal) <= LONGEST_KEY else None


def string_spans(value: Any) -> list[Span]:
    """Where a string, or the strings of an array, stand."""
    return [part.span for part in (value if isinstance(value, list) else [value]) if isinstance(part, Text)]
