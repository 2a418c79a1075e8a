"""Reads the fields out of a raw reply, with the characters that each value takes up."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..interface import Field, Span
from .card_layouts import found_cards, source_numbers
from .drafts import (
    THOUGHT_CLOSES,
    THOUGHT_OPENS,
    announcements,
    is_broken_template,
    is_template,
    is_unfilled,
    parts_of,
    taken_back,
)
from .json_members import OPENING, Broken, Members, TangledError, Values, Whole, member_name, string_spans

# In characters. No embedder takes much more than the longest field.
LONGEST_REPLY, LONGEST_FIELD = 500_000, 20_000
_LANDMARK = re.compile(rf"{OPENING}|{THOUGHT_OPENS}|(?P<closes>{THOUGHT_CLOSES})", re.IGNORECASE)
_NUMBERS = re.compile(r"(?:\d|papers?|sources?|none|and|p|[\s,;.'\"\[\]])*", re.IGNORECASE)
# Wherever a key is given a number, be the JSON around it whole or not. The key of a quotation in a string ends in \".
_SCORED = re.compile(
    r'(?=("(?:[^"\\]|\\u[0-9a-fA-F]{4}){1,400}")\s*:\s*"?(-?\d+(?:\.\d+)?|NaN|-?Infinity|null)"?\s*(?:[,}/]|\Z))'
)
_RESTATED = re.compile(r"[^\d\n{]{0,40}\s*(\d{1,3}(?:\.\d{1,9})?)")
_NOTHING = re.compile(r"(?:n/?a|none|null|unknown|not (?:applicable|available)|text|x+)\.?", re.IGNORECASE)
_TEMPLATE = "it only repeats the format, with placeholders for an answer"


class MalformedError(ValueError):
    """Says what the reply lacks."""


@dataclass(frozen=True)
class Answer:
    """Each field's value by name. `spans` locate text values in the reply, without labels or JSON syntax.

    It is `mended` where a plain JSON reader would refuse the object, or give other text.
    """

    values: dict[str, Any]
    spans: dict[str, list[Span]] = field(default_factory=dict)
    mended: bool = False


def parse(text: str, format: str, fields: Sequence[Field]) -> Answer:
    readers = {"json": _from_json, "fields": _from_lines, "probabilities": _from_probabilities}
    try:
        if fields and fields[0].name == "gap_1":
            return _from_cards(text, format, fields)
        return readers[format](text, fields)
    except TangledError as error:
        raise MalformedError(str(error)) from None


def storable(text: str) -> str:
    """Without what a table cannot hold, such as half of a surrogate pair."""
    return text.strip().encode(errors="replace").decode()


def _from_lines(text: str, fields: Sequence[Field]) -> Answer:
    answer = Answer({})
    for wanted in fields:
        found = re.search(rf"^{re.escape(wanted.label)}:[^\S\n]*+(.*\S)", text, re.MULTILINE)
        if found is None:
            raise MalformedError(f"no {wanted.name}")
        answer.values[wanted.name] = _value(wanted, found[1])
        answer.spans[wanted.name] = [found.span(1)]
    return answer


def _from_cards(text: str, format: str, fields: Sequence[Field]) -> Answer:
    """In any layout. Cards stand without their sources, unless in `fields`: training must not learn to drop them."""
    cards = dict(enumerate(found_cards(text, sum(wanted.kind == "numbers" for wanted in fields)), 1))
    answer = Answer({})
    for wanted in fields:
        name, _, number = wanted.name.rpartition("_")
        found = cards.get(int(number), {}).get(name)
        value = found and (source_numbers(found.value) if wanted.kind == "numbers" else found.value)
        try:
            answer.values[wanted.name] = _value(wanted, value)
        except MalformedError:
            if wanted.kind != "numbers" or format == "fields":
                raise
            answer.values[wanted.name] = None
        answer.spans[wanted.name] = found.spans if found else []
    return answer


def _from_probabilities(text: str, fields: Sequence[Field]) -> Answer:
    """A score is its expectation over the allowed values; the text fields show the probabilities."""
    values: dict[str, Any] = {}
    told = []
    for name, chances in json.loads(text).items():
        total = sum(chances.values())
        if not total > 0:
            raise MalformedError(f"no allowed score of {name} has any probability")
        scores = [int(score) for score in chances]
        expected = sum(int(score) * chance for score, chance in chances.items()) / total
        values[name] = min(max(expected, min(scores)), max(scores))
        told.append(f"{name}: " + ", ".join(f"P({score})={chance / total:.2f}" for score, chance in chances.items()))
    return Answer({wanted.name: values.get(wanted.name, "; ".join(told)) for wanted in fields})


def _from_json(text: str, fields: Sequence[Field]) -> Answer:
    """The last try at an answer outside any think block, wherever in prose or code fences it stands.

    Where that is not usable, an earlier one was a draft and does not take its place.
    """
    found, said = _outside_thinking(text)
    names, scores = {wanted.name for wanted in fields}, [wanted.name for wanted in fields if wanted.kind == "score"]
    last: tuple[Whole, Members] | None = None
    complaint, verdicts, broken_until = "no JSON object", list[Members](), 0
    for value in found:
        if isinstance(value, Broken):
            if is_broken_template(text, value):
                said = _without(said, value)
            elif names.intersection(value.keys) or value.cut:
                cause = "breaks off" if value.cut else "is not valid, and cannot be mended"
                last, complaint, broken_until = None, f"no JSON object is its answer: the last {cause}", value.end
            continue
        for members in _tries(value.value, names, set(scores)):
            given = dict(members.pairs)
            texts = [given[f.name] for f in fields if f.name in given and f.kind not in ("score", "numbers")]
            # A verdict that is all of the reply has a score, however little its rationale says.
            if is_template(texts) and not (scores and len(found) == 1 and _is_alone(text, said[0][0], value)):
                said, complaint = _without(said, value), _TEMPLATE
                continue
            verdicts.append(members)
            # Inside an answer that is broken, a part of the form may be a quotation.
            if value.start >= broken_until or names <= given.keys() or not scores:
                last = value, members
    if last is None:
        raise MalformedError(complaint)
    value, members = last
    answer = _object(members, fields, value.mended)
    given = [pair for members in verdicts for pair in members.pairs if pair[0] in scores]
    # A key given twice, or a quotation beside a verdict that is off the scale or not valid JSON.
    given += [(member_name(key), n) for span in said if scores for key, n in _SCORED.findall(text, *span)]
    if any(name in scores and _number(score) != answer.values[name] for name, score in given):
        raise MalformedError("two different verdicts")
    if _is_draft(text[: said[-1][1]], value, [answer.values[name] for name in scores]):
        raise MalformedError("its JSON object is a draft, and no final one follows")
    return answer


def _is_alone(text: str, start: int, value: Whole) -> bool:
    return not (text[start : value.start] + text[value.end :]).replace("```json", "").strip("` \t\r\n")


def _is_draft(text: str, value: Whole, scores: Sequence[float]) -> bool:
    """A judge may well sum up after its verdict, so there it takes another score to replace one."""

    def replaces(at: int) -> bool:
        restated = _RESTATED.match(text, at)
        return not scores or bool(restated and not min(scores) <= float(restated[1]) <= max(scores))

    return taken_back(text, value.start, value.end) or any(map(replaces, announcements(text, value.end - 1)))


def _outside_thinking(text: str) -> tuple[list[Whole | Broken], list[Span]]:
    """The JSON objects after the last think block, with those inside a broken one, and where that text stands."""
    found: list[Whole | Broken] = []
    values, thinking, start, end, at = Values(text), False, 0, len(text), 0
    while landmark := _LANDMARK.search(text, at):
        at = landmark.end()
        if landmark[0] == "{":
            if not thinking:
                found.append(value := values.at(landmark.start()))
                at = value.end if isinstance(value, Whole) else at
        elif landmark["closes"]:
            # Some chat templates open the block in the prompt, so the reply only closes it.
            found, thinking, start, end = [], False, at, len(text)
        elif not thinking:
            thinking, end = True, landmark.start()
    return found, [(start, end)]


def _without(spans: list[Span], value: Whole | Broken) -> list[Span]:
    """Values come in order, so one lies in the last span, unless it was taken out with another."""
    start, end = spans.pop()
    spans += [(start, value.start), (min(value.end, end), end)] if value.start >= start else [(start, end)]
    return spans


def _tries(value: Any, names: set[str], scores: set[str]) -> Iterator[Members]:
    """The objects that are meant as an answer. One that shares a single key, such as a cited work's title, is not."""
    pairs = value.pairs if isinstance(value, Members) else ()
    keys, own = {name for name, _ in pairs}, {name for name, inner in pairs if not isinstance(inner, Members)} & names
    if len(own) >= min(2, len(names)) or own & scores:
        yield value
    elif inner := [members for part in parts_of(value) for members in _tries(part, names, scores)]:
        yield from inner
    elif len(keys & names) > 1 or keys & scores or (keys and keys <= names):
        yield value


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


def _object(members: Members, fields: Sequence[Field], mended: bool) -> Answer:
    given, kinds = dict(members.pairs), {wanted.kind for wanted in fields}
    # A verdict stands without its rationale, and an idea without its sources.
    optional = kinds - {"score"} if "score" in kinds else {"numbers"} if len(kinds) > 1 else set()
    answer = Answer({}, mended=mended)
    for wanted in fields:
        try:
            answer.values[wanted.name] = _value(wanted, given.get(wanted.name))
        except MalformedError:
            if wanted.kind not in optional:
                raise
            answer.values[wanted.name] = None
        answer.spans[wanted.name] = string_spans(given.get(wanted.name))
    texts = [value for value in answer.values.values() if isinstance(value, str)]
    if len(texts) > 2 and all(map(_NOTHING.fullmatch, texts)):
        raise MalformedError("no field says anything")
    return answer


def _value(wanted: Field, value: Any) -> Any:
    if value is None:
        raise MalformedError(f"no {wanted.name}")
    if wanted.kind == "numbers":
        # Python refuses to read the thousands of digits that a model stuck in a loop writes.
        numbers = sorted({int(number[:100]) for number in re.findall(r"\d+", str(value))})
        if not _NUMBERS.fullmatch(str(value)) or not all(wanted.low <= number <= wanted.high for number in numbers):
            raise MalformedError(f"{wanted.name} is not a list of numbers from {wanted.low} to {wanted.high}")
        return numbers
    if wanted.kind == "score":
        written = str(value).strip()
        if not re.fullmatch(r"\d+(\.\d+)?", written) or not wanted.low <= float(written) <= wanted.high:
            raise MalformedError(f"{wanted.name} is {written[:40]!a}, not a score from {wanted.low} to {wanted.high}")
        return float(written)
    parts = value if isinstance(value, list) else [value]
    if not all(isinstance(part, str) for part in parts):
        raise MalformedError(f"{wanted.name} is not text")
    if (length := sum(map(len, parts))) > LONGEST_FIELD:
        raise MalformedError(f"{wanted.name} has {length:,} characters, and the limit is {LONGEST_FIELD:,}")
    if wanted.kind == "list" and isinstance(value, str):
        parts = value.split(",")
    parts = list(filter(None, map(storable, parts)))
    if wanted.kind == "list":
        return parts
    if not any(character.isalnum() for part in parts for character in part):
        raise MalformedError(f"{wanted.name} is empty")
    if all(map(is_unfilled, parts)):
        raise MalformedError(f"{wanted.name} is a placeholder")
    return "\n".join(parts)
