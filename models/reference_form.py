"""The form of suggested references, read so that a faulty entry costs only itself."""

import re
from dataclasses import dataclass
from typing import Any

from .idea_form import answer_start
from .interface import Field, Reply
from .json_members import TangledError, Values
from .parsing import LONGEST_FIELD, Answer, as_meant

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

_OBJECT = re.compile(r'\{(?=\s*")')


@dataclass(frozen=True)
class Written:
    """A reference as a model wrote it. `authors` is text where the model did not tell the names apart."""

    number: int
    title: str | None
    authors: tuple[str, ...] | str
    author_count: int | None
    year: int | None
    venue: str | None


def listed_references(reply: Reply) -> list[Written] | None:
    """Every whole entry, be the JSON around it whole or not. None where the reply holds no answer at all."""
    text, found, declined = reply.text, [], False
    # An answer may itself quote a think block's closing tag.
    at = 0 if text.lstrip().startswith(("{", "[", "```")) else answer_start(text)
    if not at and text.lstrip().startswith("<think>"):
        return None
    values = Values(text)
    while start := _OBJECT.search(text, at):
        at = start.end()
        try:
            members, end = values.at(start.start())
        except TangledError:
            return None
        except (ValueError, RecursionError):
            continue
        members = {name.strip().lower(): value for name, value in members.items()}
        declined |= members.get("references") == []
        if (number := _whole(members.get("number"), 0, 10**9)) is not None:
            found.append(_written(number, members))
            at = end
    return found if found or declined else None


def slot_reference(number: int, answer: Answer) -> Written:
    values = answer.values | {name: answer.values[name].removesuffix(".") for name in ("title", "venue")}
    # The form parts the list at every comma, also at the one after a surname.
    return _written(number, values | {"authors": ", ".join(values["authors"])})


def _written(number: int, members: dict[str, Any]) -> Written:
    authors = members.get("authors")
    if isinstance(authors, list):
        authors = tuple(filter(None, (_text(name.get("name") if isinstance(name, dict) else name) for name in authors)))
    else:
        authors = _text(authors) or ()
    count, year = _whole(members.get("author_count"), *_COUNTS), _whole(members.get("year"), *_YEARS)
    return Written(number, _text(members.get("title")), authors, count, year, _text(members.get("venue")))


def _text(value: Any) -> str | None:
    if not isinstance(value, str) or len(value) > LONGEST_FIELD:
        return None
    text = " ".join(as_meant(value).replace("\0", "").split())
    says_nothing = text.lower() in ("n/a", "none", "null", "unknown") or not any(map(str.isalnum, text))
    return None if says_nothing else text


def _whole(value: Any, low: int, high: int) -> int | None:
    found = re.fullmatch(r"\[?([0-9]{1,9})(?:\.0)?\]?", str(value).strip())
    return int(found[1]) if found and low <= int(found[1]) <= high else None
