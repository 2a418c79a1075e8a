"""What a local model thinks before it answers: free text between its template's markers, up to a cap."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from ...studies.reasoning import EFFORTS, template_variables
from ..interface import Reply
from .chat_tokens import ChatTokens
from .draft import ReplyDraft, TextDraft
from .engine.protocol import Tokens
from .loading import loading


class Thinking:
    """A model's thinking mode. A template without one is refused, or its ideas would pass for reasoned ones."""

    def __init__(self, chat: ChatTokens, spec: ModelSpec) -> None:
        assert spec.reasoning
        self.chat, self.cap = chat, spec.reasoning_tokens
        self.variables = template_variables(spec.reasoning)

        def ending(reasoning: str) -> str:
            with loading(spec):
                return chat.decode(chat.prompt("a", template_variables(reasoning)))

        on, closed = ending(spec.reasoning), re.search(r"</think>(\s*)\Z", ending("off"))
        if on.endswith("<|start|>assistant"):
            opening, self.end = "<|channel|>analysis<|message|>", "<|end|>"
            to_answer = "<|start|>assistant<|channel|>final<|message|>"
        elif on.rstrip().endswith("<think>") or (closed and not on.rstrip().endswith("</think>")):
            opening, self.end = "" if on.rstrip().endswith("<think>") else "<think>\n", "</think>"
            to_answer = closed[1] if closed else "\n\n"
        else:
            raise IdeatraceError(
                f"{spec.title} cannot run with `reasoning: {spec.reasoning}`: its chat template has neither a <think> "
                "block nor an analysis channel. Remove the setting, or serve the model and name it as openai/..."
            )
        if spec.reasoning in EFFORTS and ending("on") == on == ending("medium" if spec.reasoning == "low" else "low"):
            raise IdeatraceError(
                f"{spec.title} cannot run with `reasoning: {spec.reasoning}`: its chat template takes no effort. "
                "Write `reasoning: on`, and bound it with `reasoning_tokens`"
            )
        self.opening, self.closing, self.to_answer = map(chat.markup, (opening, self.end, to_answer))
        self.most_tokens = len(self.opening) + self.cap + len(self.closing) + len(self.to_answer)


class Thought:
    """`tokens` runs from the template's end, and once `finish` is `stop`, up to the answer's first token."""

    def __init__(self, thinking: Thinking) -> None:
        self._thinking, self._chat = thinking, thinking.chat
        self.tokens = list(thinking.opening)
        self.finish: Literal["stop", "length"] | None = None

    def add(self, token: int) -> None:
        thinking = self._thinking
        # Where the end marker is no token of its own, it has at most one token a character.
        recent = self.tokens[-len(thinking.end) :]
        thought, ended, beyond = self._chat.decode([*recent, token]).partition(thinking.end)
        if ended and not beyond:
            self._close([token])
        elif ended:
            self._close(self._chat.following((thought + ended)[len(self._chat.decode(recent)) :]))
        elif token in self._chat.control:
            self.end()
        elif len(self.tokens) - len(thinking.opening) < thinking.cap:
            self.tokens.append(token)
        else:
            self.finish = "length"

    def end(self) -> None:
        """A model that ends its turn instead of its thought still owes the answer."""
        self._close(self._thinking.closing)

    def before(self, answer: Reply) -> Reply:
        reasoning, written = self._chat.decode(self.tokens), len(self.tokens) + answer.output_tokens
        return replace(answer, reasoning=reasoning, reasoning_ids=tuple(self.tokens), output_tokens=written)

    def _close(self, closing: Tokens) -> None:
        self.tokens += [*closing, *self._thinking.to_answer]
        self.finish = "stop"


class ThinkingDraft:
    """A thought and then a draft. An engine needs a reply begun, so this one begins with the prompt's last token."""

    def __init__(self, thinking: Thinking, prompt_end: int, draft: ReplyDraft | TextDraft) -> None:
        self._thought, self._prompt_end, self._draft = Thought(thinking), prompt_end, draft
        self._vocabulary = thinking.chat.size
        self.most_tokens = 1 + thinking.most_tokens + draft.most_tokens

    @property
    def tokens(self) -> list[int]:
        return [self._prompt_end, *self._thought.tokens, *(self._draft.tokens if self._answering else ())]

    @property
    def text(self) -> str:
        """Of the answer alone."""
        return self._draft.text if self._answering else ""

    @property
    def finish(self) -> Literal["stop", "length"] | None:
        return self._draft.finish if self._answering else self._thought.finish

    def take(self, candidates: Iterable[int]) -> None:
        if self._answering:
            self._draft.take(candidates)
        else:
            self._thought.add(next(token for token in candidates if token < self._vocabulary))

    def reply(self, prompt_tokens: int) -> Reply:
        read = prompt_tokens + 1
        return self._thought.before(
            self._draft.reply(read) if self._answering else Reply("", "fields", "length", read, 0)
        )

    @property
    def _answering(self) -> bool:
        return self._thought.finish == "stop"
