"""A reply under construction: we write each label, and accept only tokens that keep the reply well formed."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Literal

from ...methods.literature.entities.keyphrases import stop_words
from ..interface import Field, Reply, Sampling
from .chat_tokens import ChatTokens
from .sentences import could_end_sentence, ends_sentence

DEFAULT_FIELD_TOKENS = 256
_UNFINISHED_CHARACTER = "\ufffd"
_LINE_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_MARKDOWN = re.compile(r"[*`|]|__|(?<!\w)#")
_NONE = (" none", " None")


class ReplyDraft:
    """`tokens` is the reply so far. It may be cut back to an earlier sentence's end, as well as grow."""

    def __init__(self, chat: ChatTokens, fields: Sequence[Field], sampling: Sampling) -> None:
        self.tokens: list[int] = []
        self.finish: Literal["stop", "length"] | None = None
        self._chat = chat
        self._fields = fields
        self._labels = [
            (chat.following(f"\n{field.label}:") if index else chat.opening(f"{field.label}:"))
            for index, field in enumerate(fields)
        ]
        self._echoes = tuple(f"{field.label}:".lower() for field in fields)
        self._sentence_limit = sampling.sentences or math.inf
        self._field_tokens = sampling.field_tokens or DEFAULT_FIELD_TOKENS
        self._cuts = bool(sampling.cut_fields)
        unbounded = sum(len(label) + self._field_tokens for label in self._labels)
        self.most_tokens = min(unbounded, sampling.max_tokens or unbounded)
        self._open(0)

    @property
    def text(self) -> str:
        return self._chat.decode(self.tokens)

    def take(self, candidates: Iterable[int]) -> None:
        """Continue with the first acceptable candidate for the next token."""
        if not any(self._accept(token) for token in candidates):
            self._fall_back()

    def reply(self, prompt_tokens: int) -> Reply:
        assert self.finish
        tokens = tuple(self.tokens)
        return Reply(self.text, "fields", self.finish, prompt_tokens, len(tokens), tokens)

    def _open(self, index: int) -> None:
        if index == len(self._fields):
            self.finish = "stop"
        elif len(self.tokens) + len(self._labels[index]) >= self.most_tokens:
            self.finish = "length"
        else:
            self._index, self._field = index, self._fields[index]
            self._label_start = len(self.tokens)
            self.tokens += self._labels[index]
            self._label_width = len(self._chat.decode(self._labels[index]))
            self._limit = min(len(self.tokens) + self._field_tokens, self.most_tokens)
            self._value = ""
            self._sentences = 0
            self._last_whole: list[int] | None = None
            self._openings = list(self._field.openings)
            self._begin_sentence()

    def _begin_sentence(self) -> bool:
        """False if the field has no opening left, or no room for it."""
        opening = self._chat.following(f" {self._openings.pop(0)}") if self._openings else []
        if not opening or len(self.tokens) + len(opening) >= self._limit:
            return False
        self.tokens = self.tokens + opening
        self._value = self._value_of(self.tokens)
        return True

    def _accept(self, token: int) -> bool:
        if token >= self._chat.size:
            return False
        if token in self._chat.control:
            return self._close(self._ending_with(""))
        value = self._value_of([*self.tokens, token])
        piece = value[len(self._value.rstrip(_UNFINISHED_CHARACTER)) :]
        # One token may both finish the line and break it, as ".\n" does.
        if line_break := _LINE_BREAK.search(piece):
            return self._close(self._ending_with(piece[: line_break.start()]))
        if not self._well_formed(value):
            return False
        if self._field.kind == "whole" and is_whole(value, self._field) and int(value) * 10 > self._field.high:
            return len(self.tokens) < self._limit and self._close([*self.tokens, token])
        goes_on = self._field.kind == "title" and self._value.endswith(("?", "!"))
        if not goes_on and ends_sentence(self._value, piece) and (whole := self._ending_with("")):
            self._sentences += 1
            if self._field.kind != "sentences" or self._field.openings or self._sentences >= self._sentence_limit:
                return self._close(whole)
            self._last_whole = whole
        elif self._field.kind in ("list", "numbers") and "," in piece:
            whole = self._ending_with(piece.partition(",")[0])
            if whole is None or piece.count(",") > 1:
                return False
            if value.count(",") >= self._field.high > 0:
                return self._close(whole)
            self._last_whole = whole
        elif self._cuts and self._field.kind == "sentences" and not self._sentences and piece[:1] in (" ", ",", ";"):
            word = self._value.rpartition(" ")[2].lower()
            if word[-1:].isalnum() and word not in stop_words():
                self._last_whole = self._ending_with(".") or self._last_whole
        if len(self.tokens) >= self._limit:
            self._fall_back()
        else:
            self.tokens.append(token)
            self._value = value
        return True

    def _well_formed(self, value: str) -> bool:
        """Whether a value may begin like this."""
        if self._field.kind == "numbers":
            return begins_numbers(value, self._field)
        if self._field.kind == "whole":
            return begins_whole(value, self._field)
        if value[:1] != " " or "  " in value or not value.isprintable() or _MARKDOWN.search(value):
            return False
        first = value[1:2]
        # A digit at the start of prose is nearly always a numbered list.
        opens = first.isalpha() if self._field.kind == "sentences" else first.isalnum()
        unfinished = value[1:] == _UNFINISHED_CHARACTER * len(value[1:]) and len(value) <= 4
        return (opens or unfinished) and not any(echo in value.lower() for echo in self._echoes)

    def _ending_with(self, text: str) -> list[int] | None:
        """The reply with this field ended after the text, if it may end there."""
        tokens = self.tokens + (self._chat.following(text.rstrip()) if text.strip() else [])
        value = self._value_of(tokens)
        while value.endswith(" "):
            tokens.pop()
            value = self._value_of(tokens)
        if len(tokens) > self._limit or not self._well_formed(value) or value.endswith(_UNFINISHED_CHARACTER):
            return None
        if self._field.kind == "numbers":
            return tokens if is_numbers(value, self._field) else None
        if self._field.kind == "whole":
            return tokens if is_whole(value, self._field) else None
        if self._field.kind == "sentences":
            return tokens if could_end_sentence(value) else None
        last = value.rpartition(",")[2]
        return tokens if any(map(str.isalnum, last)) and not last.endswith(":") else None

    def _close(self, tokens: list[int] | None) -> bool:
        if tokens is None:
            return False
        self.tokens = self._last_whole = tokens
        if not self._begin_sentence():
            self._open(self._index + 1)
        return True

    def _fall_back(self) -> None:
        self._openings = []
        if not self._close(self._last_whole):
            self.finish = "length"

    def _value_of(self, tokens: list[int]) -> str:
        return self._chat.decode(tokens[self._label_start :])[self._label_width :]


class TextDraft:
    """A reply of any form. An engine needs a reply begun, so the prompt's end may be its `lead`."""

    def __init__(self, chat: ChatTokens, sampling: Sampling, lead: Sequence[int] = ()) -> None:
        self.tokens, self._lead, self._chat = list(lead), len(lead), chat
        self.finish: Literal["stop", "length"] | None = None
        self.most_tokens = len(lead) + (sampling.max_tokens or DEFAULT_FIELD_TOKENS)

    @property
    def text(self) -> str:
        return self._chat.decode(self.tokens[self._lead :])

    def take(self, candidates: Iterable[int]) -> None:
        chat, has_begun = self._chat, len(self.tokens) > self._lead
        token = next(one for one in candidates if one < chat.size and (has_begun or one not in chat.control))
        if token in chat.control:
            self.finish = "stop"
        elif len(self.tokens) < self.most_tokens:
            self.tokens.append(token)
        else:
            self.finish = "length"

    def reply(self, prompt_tokens: int) -> Reply:
        assert self.finish
        tokens = tuple(self.tokens[self._lead :])
        return Reply(self.text, "text", self.finish, prompt_tokens + self._lead, len(tokens), tokens)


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
