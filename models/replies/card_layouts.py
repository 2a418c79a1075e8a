"""Finds cards in a reply, however a chat model laid them out: flat or nested JSON, labelled lines, Markdown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..interface import Span
from .drafts import THOUGHT, announcements, is_broken_template, is_template, parts_of, taken_back
from .json_members import OBJECT_OR_LIST, Broken, Members, Values, Whole, string_spans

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
_CITED = re.compile(r"\[(\d+(?:[,; ]+\d+)*)\]|\b(?:paper|source)s? (\d+(?:(?:,? and |, ?)\d+)*)\b", re.IGNORECASE)
_PROSE = re.compile(r"\b(?!(?:papers?|sources?|and|p)\b)[^\W\d]+\b", re.IGNORECASE)
_TEXTS = ("gap", "claim", "method")


@dataclass(frozen=True)
class CardField:
    """A field's value, not yet checked. `number` is the card that its label names, if it names one."""

    name: str
    number: int | None
    value: Any
    spans: list[Span]


FoundCard = dict[str, CardField]


def found_cards(text: str, count: int) -> list[FoundCard]:
    """The cards after any reasoning, template or draft, in order; there may be more or fewer than `count`."""
    thought = None if _ANSWERING.match(text) else THOUGHT.match(text)
    start = thought.end() if thought else 0
    values, start = _json_values(text, start, count)
    if values and _whole(values[-1], count):
        return values[-1]
    if len(values) == count and all(len(cards) == 1 for cards in values):
        return [cards[0] for cards in values]
    return _grouped(_last_try(text, list(_labelled(text, start)))) or max(values, key=len, default=[])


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
    return len(cards) >= count and all({*_TEXTS} <= card.keys() for card in cards[:count])


def _name(label: re.Match[str]) -> str:
    return next(name for name in ("gap", "claim", "method", "sources") if label[name])


def _found(label: re.Match[str], value: Any, spans: list[Span]) -> CardField:
    number = label["number"] or label["idea"]
    return CardField(_name(label), int(number) if number else None, value, spans)


def _grouped(fields: Sequence[CardField]) -> list[FoundCard]:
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


def _labelled(text: str, start: int) -> Iterator[CardField]:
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


def _is_template(card: FoundCard) -> bool:
    return is_template([card[name].value for name in _TEXTS if name in card])


def _last_try(text: str, fields: list[CardField]) -> list[CardField]:
    """The labelled fields from where the reply last begins its cards anew, without those of a template."""
    runs: list[list[CardField]] = []
    for field in fields:
        if field.name == fields[0].name:
            runs.append([])
        runs[-1].append(field)
    kept: list[CardField] = []
    for run in runs:
        if len(run) > 1 and _is_template({field.name: field for field in run}):
            continue
        counts_anew = run[0].number == 1 and bool(kept) and (kept[-1].number or 0) > 1
        if counts_anew or (kept and _announced(text, kept[-1], run[0])):
            kept = []
        kept += run
    return [] if kept and _announced(text, kept[-1], None) else kept


def _announced(text: str, last: CardField, following: CardField | None) -> bool:
    """On a line after the one that a field begins on, as the field itself may speak of a final answer."""
    start, end = last.spans[0][0], following.spans[0][0] if following else len(text)
    below = text.find("\n", start, end)
    return below >= 0 and any(
        at > last.spans[0][1] or not text[at : min(at + 8, last.spans[0][1])].strip("*_ \r\n")
        for at in announcements(text, below, end)
    )


def _json_values(text: str, at: int, count: int) -> tuple[list[list[FoundCard]], int]:
    """The cards of each JSON value in the last try at an answer, and where the text after any draft begins."""
    values, found, start = Values(text), list[list[FoundCard]](), at
    last: Whole | None = None
    while opening := OBJECT_OR_LIST.search(text, at):
        value, at = values.at(opening.start()), opening.start() + 1
        if isinstance(value, Broken):
            tried = any(_KEY.fullmatch(key or "") for key in value.keys) or value.cut
            if tried and not is_broken_template(text, value):
                found, start, last = [], opening.start() if found else start, None
            continue
        at = value.end
        if cards := [card for card in _within(value.value) if not _is_template(card)]:
            if last and (_whole(found[-1], count) or any(announcements(text, last.end - 1, value.start))):
                found, start = [], value.start
            found.append(cards)
            last = value
    if last and (taken_back(text, last.start, last.end) or any(announcements(text, last.end - 1))):
        return [], last.end
    return found, start


def _within(value: Any) -> Iterator[FoundCard]:
    pairs = value.pairs if isinstance(value, Members) else ()
    own = [_found(key, inner, string_spans(inner)) for name, inner in pairs if (key := _KEY.fullmatch(name or ""))]
    if any(field.name == "claim" for field in own):
        # An object for each card may keep the numbers of the flat form in its keys.
        yield from [{f.name: f for f in own}] if len({f.name for f in own}) == len(own) else _grouped(own)
    elif inner := [card for part in parts_of(value) for card in _within(part)]:
        yield from inner
    elif any(field.name == "gap" for field in own):
        yield {field.name: field for field in own}
