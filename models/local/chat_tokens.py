"""Between text and a model's tokens: prompts as user messages, and the text that follows them."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from typing import Any

from ...studies.errors import IdeatraceError
from ..interface import ChatVariables, Response, ScoredPrompt, Span, Templated
from ..replies.reasoning import REASONING_MARKUP
from .engine.protocol import Tokens, common_length

# Some templates print today's date, which would change a study's prompts from day to day.
PINNED_DATE = datetime(2025, 1, 1)
_NO_THINKING = {"enable_thinking": False}
# A macro, since transformers turns a function that it is given into text.
_PINNED_CLOCK = (
    "{%- macro strftime_now(format) -%}{{ format | replace('%-d', '1') FILTERS }}{%- endmacro %}{{ '' }}".replace(
        "FILTERS", " ".join(f"| replace('%{code}', '{PINNED_DATE:%{code}}')" for code in "aAbBdFHIjmMpSTyYzZ")
    )
)


class ChatTokens:
    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.size = len(tokenizer)
        # Markup such as <think> is often added without being declared special.
        self.control = frozenset(tokenizer.all_special_ids) | {
            number
            for number, token in tokenizer.added_tokens_decoder.items()
            if token.special or re.fullmatch(r"<.+>|\[.+\]", token.content)
        }
        self._following: dict[str, list[int]] = {}

    def prompt(self, message: ScoredPrompt, variables: ChatVariables = None) -> list[int]:
        """The tokens after which the model's answer begins, or with `variables` its turn.

        No text in the message becomes a control token.
        """
        if isinstance(message, Templated):
            return self._as_it_is(message)
        if not self.tokenizer.chat_template:
            return self._plain(message if isinstance(message, str) else "\n\n".join(m["content"] for m in message))
        if variables is not None:
            return self._templated(message, variables)
        return self._templated(message, _NO_THINKING) + self._to_answer

    def lead_in(self, response: Response, variables: ChatVariables) -> list[int]:
        """What a model wrote between its template's end and the response: its reasoning, and the markup of it."""
        if variables is None or not self.tokenizer.chat_template:
            return []
        reasoning = response.reasoning or ""
        if response.reasoning_ids is not None and self.spells(response.reasoning_ids, reasoning):
            return list(response.reasoning_ids)
        if response.reasoning_ids is not None or reasoning.rstrip().endswith("</think>"):
            # The markup is in the text already.
            parts = REASONING_MARKUP.split(reasoning)
            return [token for at, part in enumerate(parts) for token in (self.markup if at % 2 else self._encode)(part)]
        return [] if "</think>" in response.text else self._thinking(variables, reasoning)

    def markup(self, text: str) -> list[int]:
        """Our own text, in which control tokens are meant as such."""
        return self.tokenizer.encode(text, add_special_tokens=False)

    def spells(self, tokens: Tokens, text: str) -> bool:
        """If not, the tokens belong to another tokenizer."""
        return all(0 <= token < self.size for token in tokens) and self.decode(tokens) == text

    def opening(self, text: str) -> list[int]:
        """The tokens of an answer that begins with this text."""
        if self._prompt_ends_in_space:
            # SentencePiece would put a space before the first word, which the model does not expect after another.
            tokens = self._after_anchor(text)
            if tokens is not None and self.decode(tokens) == text:
                return tokens
        return self._encode(text)

    def following(self, text: str) -> list[int]:
        """Tokens that add exactly this text to other tokens."""
        if text not in self._following:
            tokens = self._after_anchor(text)
            if tokens is None:
                raise IdeatraceError(f"the tokenizer of {self.tokenizer.name_or_path} cannot write {text!r}")
            self._following[text] = tokens
        return self._following[text]

    def decode(self, tokens: Tokens) -> str:
        return self.tokenizer.decode(list(tokens), clean_up_tokenization_spaces=False)

    def _encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    def _after_anchor(self, text: str) -> list[int] | None:
        for anchor in ("a\n", "a", "0"):
            before, whole = self._encode(anchor), self._encode(anchor + text)
            if whole[: len(before)] == before and self.decode(whole) == self.decode(before) + text:
                return whole[len(before) :]
        return None

    def _as_it_is(self, prompt: Templated) -> list[int]:
        if self.control.isdisjoint(self.markup(prompt.sources)):
            return self.markup("".join(prompt))
        return self.markup(prompt.before) + self._encode(prompt.sources) + self.markup(prompt.after)

    def _templated(self, message: str | list[dict[str, str]], variables: Mapping[str, Any]) -> list[int]:
        return self.tokenizer.apply_chat_template(
            [{"role": "user", "content": message}] if isinstance(message, str) else message,
            add_generation_prompt=True,
            return_dict=False,
            sanitize_control_tokens=True,
            chat_template=_PINNED_CLOCK + self.tokenizer.get_chat_template(),
            **variables,
        )

    def _plain(self, message: str) -> list[int]:
        start = self.tokenizer.bos_token_id
        wants_start = self.tokenizer.encode("a")[0] == start
        return [start] * wants_start + self._encode(message + "\n\n")

    @cached_property
    def _to_answer(self) -> list[int]:
        """What leads to the answer in templates that ignore `enable_thinking`."""
        return self._thinking(_NO_THINKING, "")

    def _thinking(self, variables: Mapping[str, Any], reasoning: str) -> list[int]:
        """From the template's end, through the reasoning, to the answer."""
        ending = self.decode(self._templated("a", variables))
        if ending.endswith("<|start|>assistant"):
            before, after = "<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"
            if not reasoning:
                before, after = "", "<|channel|>final<|message|>"
        elif ending.rstrip().endswith("<think>"):
            before, after = "", "\n</think>\n\n"
        elif reasoning:
            before, after = "<think>\n", "\n</think>\n\n"
        else:
            return []
        return self.markup(before) + self._encode(reasoning.strip("\n")) + self.markup(after)

    @cached_property
    def _prompt_ends_in_space(self) -> bool:
        return self.decode(self.prompt("a"))[-1:].isspace()


def tokens_and_spans(chat: ChatTokens, response: Response) -> tuple[list[int], list[Span]]:
    """Tokens that share a multi-byte character each get the whole of it.

    Given token ids are used only if they spell the text: otherwise they belong to another tokenizer.
    """
    given = response.token_ids
    if given is not None and chat.spells(given, response.text):
        return list(given), _decoded_spans(chat, given, response.text)
    tokens = chat.opening(response.text)
    if chat.decode(tokens) == response.text:
        return tokens, _decoded_spans(chat, tokens, response.text)
    if not chat.tokenizer.is_fast:
        raise IdeatraceError(f"the tokenizer of {chat.tokenizer.name_or_path} alters the text, and gives no offsets")
    # The tokenizer normalises this text, and only its own offsets lead back to the original.
    encoded = chat.tokenizer(
        response.text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True
    )
    return encoded["input_ids"], [(start, end) for start, end in encoded["offset_mapping"]]


def _decoded_spans(chat: ChatTokens, tokens: Tokens, text: str) -> list[Span]:
    spans = []
    start = 0
    for count in range(1, len(tokens) + 1):
        decoded = chat.decode(tokens[:count])
        matched = common_length(decoded, text)
        # With byte fallback, an unfinished character also garbles the finished ones in its run of bytes.
        whole = max(start, matched)
        spans.append((start, min(len(text), whole + (matched < len(decoded)))))
        start = whole
    return spans
