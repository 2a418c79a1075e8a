"""Finds cards in a reply, however a chat model laid them out: flat or nested JSON, labelled lines, Markdown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .interface import Span
from .json_members import Values, members_at, past_gap, string_spans

_NAME = (
    r"(?:(?:idea|card)[ _]?(?P<idea>\d{1,2})(?:[ _]|[:,] | [-–—] ))?(?:(?:problem|research|core|proposed)[ _])?"
    r"(?:(?P<gap>gap)|(?P<claim>claim)|(?P<method>method(?:s|ology)?)"
    r"|(?P<sources>sources?(?:[ _]papers)?|inspirations?|inspired[ _]by))(?:[ _]?(?P<number>\d{1,2}))?"
)
_KEY = re.compile(_NAME)
_ORNAMENT = r"^[ \t>#]{0,20}(?:[-*+•][ \t]{1,8}|\d{1,2}[.)][ \t]{1,8})?[*_]{0,3}"
_LABEL = re.compile(
    rf"{_ORNAMENT}{_NAME}[*_]{{0,3}}(?: \([^()\n]{{0,60}}\))?[*_]{{0,3}}"
    r"(?: ?:(?:[*_]{1,3}(?=\s))?| [-–—](?= )|—|[ \t\r]*$)",
    re.IGNORECASE | re.MULTILINE,
)
# A heading, a rule, a code fence or the title of the next idea.
_BREAK = re.compile(
    rf"^ {{0,3}}(?:#{{1,6}} |[-*_=]{{3,}}[ \t\r]*$|```)|{_ORNAMENT}(?:research )?(?:idea|card) #?\d{{1,2}}\b"
    r"|^(?:\d{1,2}\. )?\*\*(?!step)[^*\n]+\*\*[ \t\r]*$|^[*_]{0,3}title[*_]{0,3}:",
    re.IGNORECASE | re.MULTILINE,
)
_NEXT_PARAGRAPH = re.compile(r"\n[ \t\r]*\n(?![ \t\r\n]|[-*+•] |\d{1,2}[.)] )")
_NEXT_BUT_A_LIST = re.compile(r"\n(?![ \t]*[-*+•] )")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})(?=[^\s*])([^*\n]+)(?<=\S)\1(?![\w*])")
_ANSWERING = re.compile(r"\s*+(?:\[?\s*\{|```|Gap 1:)")
# A chat template may have opened the block in the prompt, so that the reply only closes it.
_THOUGHT = re.compile(
    r"\s*[<\[](?:think|thinking|reasoning)[>\]].*?(?:[<\[]/(?:think|thinking|reasoning)[>\]]|\Z)"
    r"|(?:(?!<think>).)*?</think>",
    re.IGNORECASE | re.DOTALL,
)
_CITED = re.compile(r"\[(\d+(?:[,; ]+\d+)*)\]|\b(?:paper|source)s? (\d+(?:(?:,? and |, ?)\d+)*)\b", re.IGNORECASE)
_PROSE = re.compile(r"\b(?!(?:papers?|sources?|and|p)\b)[^\W\d]+\b", re.IGNORECASE)
_OBJECT = re.compile(r'(?:\[\s*)?\{(?=\s*")')


@dataclass(frozen=True)
class Found:
    """A field's value, not yet checked. `number` is the card that its label names, if it names one."""

    name: str
    number: int | None
    value: Any
    spans: list[Span]


FoundCard = dict[str, Found]


def found_cards(text: str, count: int) -> list[FoundCard]:
    """The cards after any reasoning, in order; there may be more or fewer than the `count` that was asked for."""
    thought = None if _ANSWERING.match(text) else _THOUGHT.match(text)
    start = thought.end() if thought else 0
    values = [cards for cards in _json_values(text, start) if cards]
    if whole := [cards for cards in values if _whole(cards, count)]:
        return whole[-1]
    if len(values) == count and all(len(cards) == 1 for cards in values):
        return [cards[0] for cards in values]
    return _grouped(list(_labelled(text, start))) or max(values, key=len, default=[])


def source_numbers(value: Any) -> Any:
    """Without the titles and remarks that stand beside the numbers, and may hold numbers of their own."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(map(source_numbers, value))
    if not isinstance(value, str):
        return value
    value = re.sub(r"\b(\d{1,2})(?:\] ?[-–] ?\[| ?[-–] ?)(\d{1,2})\b", _spelled_out, value)
    bare = re.sub(r"\((?![\d\s,]*\))[^()]*\)|[-*+•] |[&#()]|^n/a\.?$", " ", value, flags=re.IGNORECASE)
    cited = _CITED.findall(value) if _PROSE.search(bare) else ()
    return ", ".join(map("".join, cited)) or bare


def _spelled_out(ends: re.Match[str]) -> str:
    return ", ".join(map(str, range(int(ends[1]), int(ends[2]) + 1))) or ends[0]


def _whole(cards: Sequence[FoundCard], count: int) -> bool:
    return len(cards) >= count and all({"gap", "claim", "method"} <= card.keys() for card in cards[:count])


def _name(label: re.Match[str]) -> str:
    return next(name for name in ("gap", "claim", "method", "sources") if label[name])


def _found(label: re.Match[str], value: Any, spans: list[Span]) -> Found:
    number = label["number"] or label["idea"]
    return Found(_name(label), int(number) if number else None, value, spans)


def _grouped(fields: Sequence[Found]) -> list[FoundCard]:
    """By their numbers where those tell them apart. Otherwise a card begins wherever the first field comes again."""
    places = {(field.name, field.number) for field in fields if field.number}
    if fields and len(places) == len(fields):
        last = max(field.number or 0 for field in fields)
        return [{field.name: field for field in fields if field.number == n} for n in range(1, last + 1)]
    cards: list[FoundCard] = []
    for field in fields:
        if field.name == fields[0].name:
            cards.append({})
        cards[-1].setdefault(field.name, field)
    return cards


def _labelled(text: str, start: int) -> Iterator[Found]:
    answer = text[start:]
    labels = list(_LABEL.finditer(answer))
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        end = following.start() if following else len(answer)
        begin = end - len(answer[label.end() : end].lstrip())
        endings: tuple[re.Pattern[str], ...] = ()
        if label["sources"]:
            endings = _BREAK, _NEXT_BUT_A_LIST
        elif following is None or _name(following) == _name(labels[0]):
            # After a card's last field may come the next one's title, or a remark on all of them.
            endings = _BREAK, _NEXT_PARAGRAPH
        end = min([end, *(found.start() for ending in endings if (found := ending.search(answer, begin, end)))])
        value = answer[begin:end].rstrip()
        span = (start + begin, start + begin + len(value))
        yield _found(label, _EMPHASIS.sub(r"\2", value).replace("\r\n", "\n") or None, [span])


def _json_values(text: str, at: int) -> Iterator[list[FoundCard]]:
    """The cards of each outermost JSON value that is valid."""
    values = Values(text)
    while opening := _OBJECT.search(text, at):
        try:
            _, end = values.at(opening.start())
            yield list(_within(text, opening.start(), values))
            at = end
        except (ValueError, RecursionError):
            at = opening.start() + 1


def _within(text: str, start: int, values: Values) -> Iterator[FoundCard]:
    if text[start] == "[":
        at = past_gap(text, start + 1)
        while text[at] != "]":
            yield from _within(text, at, values)
            at = past_gap(text, values.at(at)[1])
    elif text[start] == "{":
        values.at(start)
        members = list(members_at(text, start))
        own = [
            _found(key, value, string_spans(text, span))
            for name, (value, span) in members
            if (key := _KEY.fullmatch(name or ""))
        ]
        if any(field.name == "claim" for field in own):
            # An object for each card may keep the numbers of the flat form in its keys.
            yield from [{f.name: f for f in own}] if len({f.name for f in own}) == len(own) else _grouped(own)
        else:
            for _, (_, (inner, _)) in members:
                yield from _within(text, inner, values)
