"""Reads the fields out of a raw reply, with the characters that each value takes up."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .card_layouts import found_cards, source_numbers
from .interface import Field, Span
from .json_members import TangledError, Values, member_name, members_at, string_spans

# In characters. No embedder takes much more than the longest field.
LONGEST_REPLY, LONGEST_FIELD = 500_000, 20_000
_LANDMARK = re.compile(r'\{(?=\s*")|</?(?:think|thinking|reasoning)>|\[/?think\]', re.IGNORECASE)
# JSON reads the start of an unescaped \beta, \frac, \theta, \rho or \nabla as a control character.
_TEX = re.compile(r"\x08(?=[a-z])|\f(?=[a-z])|\t(?=heta|au\b|imes\b|ext\w*\{|ilde)|\r(?=ho\b|ight)|\n(?=abla|eq\b)")
_TEX_STARTS = {"\b": r"\b", "\f": r"\f", "\t": r"\t", "\r": r"\r", "\n": r"\n"}
_NUMBERS = re.compile(r"(?:\d|papers?|sources?|none|and|p|[\s,;.'\"\[\]])*", re.IGNORECASE)
# Wherever a key is given a number, be the JSON around it whole or not. The key of a quotation in a string ends in \".
_SCORED = re.compile(
    r'(?=("(?:[^"\\]|\\u[0-9a-fA-F]{4}){1,400}")\s*:\s*"?(-?\d+(?:\.\d+)?|NaN|-?Infinity|null)"?\s*(?:[,}/]|\Z))'
)


class MalformedError(ValueError):
    """Says what the reply lacks."""


@dataclass(frozen=True)
class Answer:
    """Each field's value by name. `spans` locate text values in the reply, without labels or JSON syntax."""

    values: dict[str, Any]
    spans: dict[str, list[Span]] = field(default_factory=dict)


def parse(text: str, format: str, fields: Sequence[Field]) -> Answer:
    readers = {"json": _from_json, "fields": _from_lines, "probabilities": _from_probabilities}
    try:
        if fields and fields[0].name == "gap_1":
            return _from_cards(text, format, fields)
        return readers[format](text, fields)
    except TangledError as error:
        raise MalformedError(str(error)) from None


def as_meant(text: str) -> str:
    """A JSON string with its TeX commands restored, and with nothing that a table cannot hold."""
    return _TEX.sub(lambda found: _TEX_STARTS[found[0]], text).strip().encode(errors="replace").decode()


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
    """The last whole object outside any think block, wherever in prose or code fences it stands."""
    answers: list[Answer] = []
    said, said_from, values = "", 0, Values(text)
    complaint, broken, thinking, at, quoted_until = "", "", False, 0, 0
    while landmark := _LANDMARK.search(text, at):
        at = landmark.end()
        if landmark[0] != "{":
            if at <= quoted_until:
                continue
            if not thinking:
                said += text[said_from : landmark.start()]
            # Some chat templates open the block in the prompt, so the reply only closes it.
            thinking = landmark[0][1] != "/"
            if not thinking:
                answers, complaint, broken, said, said_from = [], "", "", "", at
        elif not thinking:
            try:
                _, end = values.at(landmark.start())
                quoted_until = max(quoted_until, end)
                answers.append(_object(text, landmark.start(), fields))
                at = end
            except MalformedError as error:
                complaint = complaint or str(error)
            except json.JSONDecodeError as error:
                broken = broken or f"its JSON is not valid: {error.msg}"
            except (ValueError, RecursionError):
                continue
    if not answers:
        raise MalformedError(complaint or broken or "no JSON object")
    scores = [wanted.name for wanted in fields if wanted.kind == "score"]
    if any(answer.values[name] != answers[-1].values[name] for answer in answers for name in scores):
        raise MalformedError("two different verdicts")
    # A key given twice, or a quotation beside a verdict that is off the scale or not valid JSON.
    for key, number in _SCORED.findall(said if thinking else said + text[said_from:]) if scores else ():
        if (name := member_name(key)) in scores and (number == "null" or float(number) != answers[-1].values[name]):
            raise MalformedError("two different verdicts")
    return answers[-1]


def _object(text: str, start: int, fields: Sequence[Field]) -> Answer:
    members = dict(members_at(text, start))
    kinds = {wanted.kind for wanted in fields}
    # A verdict stands without its rationale, and an idea without its sources.
    optional = kinds - {"score"} if "score" in kinds else {"numbers"} if len(kinds) > 1 else set()
    answer = Answer({})
    for wanted in fields:
        value, span = members.get(wanted.name, (None, (0, 0)))
        try:
            answer.values[wanted.name] = _value(wanted, value)
        except MalformedError:
            if wanted.kind not in optional:
                raise
            answer.values[wanted.name] = None
        answer.spans[wanted.name] = string_spans(text, span)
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
    parts = list(filter(None, map(as_meant, parts)))
    if wanted.kind == "list":
        return parts
    if not any(character.isalnum() for part in parts for character in part):
        raise MalformedError(f"{wanted.name} is empty")
    return "\n".join(parts)
