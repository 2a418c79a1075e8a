"""The form of suggested references, read so that a faulty entry costs only itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..interface import Field, Reply
from .drafts import THOUGHT, announcements, is_broken_template, is_placeholder, parts_of, taken_back
from .json_members import OBJECT_OR_LIST, Broken, Members, TangledError, Values, Whole
from .parsing import LONGEST_FIELD, Answer, storable

_YEARS = (1500, 2099)
_COUNTS = (1, 9999)
# All of a paper's references in one reply.
REFERENCES_FORM = (Field("references", "References", "references"),)
# One reference, written field by field.
SLOT_FORM = (
    Field("title", "Title", "title"),
    Field("authors", "Authors", "list", high=10),
    Field("author_count", "Author count", "whole", *_COUNTS),
    Field("year", "Year", "whole", *_YEARS),
    Field("venue", "Venue", "line"),
)


@dataclass(frozen=True)
class WrittenReference:
    """A reference as a model wrote it. `authors` is text where the model did not tell the names apart."""

    number: int
    title: str | None
    authors: tuple[str, ...] | str
    author_count: int | None
    year: int | None
    venue: str | None


def listed_references(reply: Reply) -> list[WrittenReference] | None:
    """Every whole entry, be the JSON around it whole or not. None where the reply holds no answer at all."""
    text = reply.text
    # An answer may itself quote a think block's closing tag.
    thought = None if re.match(r"\s*+(?:\{|```|\[(?![a-zA-Z]))", text) else THOUGHT.match(text)
    try:
        return _last_list(text, thought.end() if thought else 0)
    except TangledError:
        return None


def _last_list(text: str, at: int) -> list[WrittenReference] | None:
    """A list takes the place of those before it if it is announced so, answers a number again, or gives nothing."""
    values, earlier, found, declined, announced = (
        Values(text),
        list[WrittenReference](),
        list[WrittenReference](),
        False,
        False,
    )
    last: Whole | None = None
    while opening := OBJECT_OR_LIST.search(text, at):
        value, before, at = values.at(opening.start()), at, opening.start() + 1
        announced |= any(announcements(text, max(before - 1, 0), value.start))
        entries = list(_entries(value.value)) if isinstance(value, Whole) else []
        if isinstance(value, Broken):
            # The entries of a broken list are read from just past its opening.
            is_list = "references" in value.keys or (opening[0][0] == "[" and "number" in value.keys)
            is_new = value.cut and (announced or not (last and _is_entry(last.value)))
            begins = is_new or (is_list and not is_broken_template(text, value))
        else:
            is_empty = isinstance(value.value, Members) and ("references", []) in value.value.pairs
            begins, at = bool(entries or is_empty) and (announced or not _is_entry(value.value)), value.end
            declined, last = declined or is_empty, value if entries or is_empty else last
        if begins:
            earlier, found, announced = [] if announced else _joined(earlier, found), [], False
        found += entries
    if last and (announced or taken_back(text, last.start, last.end) or any(announcements(text, max(at - 1, 0)))):
        return None
    return _joined(earlier, found) or ([] if declined else None)


def _joined(earlier: list[WrittenReference], later: list[WrittenReference]) -> list[WrittenReference]:
    numbers = {entry.number for entry in later}
    return later if not later or any(entry.number in numbers for entry in earlier) else earlier + later


def _is_entry(value: Any) -> bool:
    return isinstance(value, Members) and _whole(dict(value.pairs).get("number"), 0, 10**9) is not None


def _entries(value: Any) -> Iterator[WrittenReference]:
    if not _is_entry(value):
        yield from (entry for part in parts_of(value) for entry in _entries(part))
    elif not is_placeholder((members := dict(value.pairs)).get("title")):
        yield _written(_whole(members["number"], 0, 10**9) or 0, members)


def slot_reference(number: int, answer: Answer) -> WrittenReference:
    values = answer.values | {name: answer.values[name].removesuffix(".") for name in ("title", "venue")}
    # The form parts the list at every comma, also at the one after a surname.
    return _written(number, values | {"authors": ", ".join(values["authors"])})


def _written(number: int, members: dict[Any, Any]) -> WrittenReference:
    authors = members.get("authors")
    if isinstance(authors, list):
        names = (dict(name.pairs).get("name") if isinstance(name, Members) else name for name in authors)
        authors = tuple(filter(None, map(_text, names)))
    else:
        authors = _text(authors) or ()
    count, year = _whole(members.get("author_count"), *_COUNTS), _whole(members.get("year"), *_YEARS)
    return WrittenReference(number, _text(members.get("title")), authors, count, year, _text(members.get("venue")))


def _text(value: Any) -> str | None:
    if not isinstance(value, str) or len(value) > LONGEST_FIELD:
        return None
    text = " ".join(storable(value).replace("\0", "").split())
    says_nothing = text.lower() in ("n/a", "none", "null", "unknown") or not any(map(str.isalnum, text))
    return None if says_nothing else text


def _whole(value: Any, low: int, high: int) -> int | None:
    found = re.fullmatch(r"\[?([0-9]{1,9})(?:\.0)?\]?", str(value).strip())
    return int(found[1]) if found and low <= int(found[1]) <= high else None
