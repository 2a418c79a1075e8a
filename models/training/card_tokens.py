"""Cards as the tokens that an `hf` generator reads and writes, so that a model is trained as it will be asked."""

from collections.abc import Sequence
from typing import Any

from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from ...studies.schema import Prompts
from ..idea_sets.cards import Card, CardPrompt, Instance, card_form, cards_of
from ..local.chat_tokens import ChatTokens
from ..local.thinking import Thinking
from ..replies.parsing import MalformedError, parse
from .rewards import Rollout


class CardTokens:
    """For replies of so many `cards`."""

    def __init__(self, tokenizer: Any, spec: ModelSpec, prompts: Prompts, cards: int) -> None:
        if tokenizer.eos_token_id is None:
            raise IdeatraceError(f"{spec.model} cannot be trained: its tokenizer has no token that ends a reply")
        self._chat, self._cards = ChatTokens(tokenizer), cards
        self._thinking = Thinking(self._chat, spec) if spec.thinks else None
        self._prompt = CardPrompt(prompts, spec, cards)

    def prompt(self, instance: Instance) -> list[int]:
        variables = self._thinking.variables if self._thinking else None
        return self._chat.prompt(self._prompt.showing(instance.sources), variables)

    def reply(self, cards: Sequence[Card], reasoning: str = "") -> list[int]:
        """Each label has the tokens that the provider writes for it."""
        chat, thinking = self._chat, self._thinking
        values = [value for card in cards for value in (*card.parts, ", ".join(map(str, card.inspiration or ["none"])))]
        tokens = []
        if thinking:
            tokens = [*thinking.opening, *self._plain(f"{reasoning}\n"), *thinking.closing, *thinking.to_answer]
        for index, (field, value) in enumerate(zip(card_form(self._cards, 1), values, strict=True)):
            tokens += chat.following(f"\n{field.label}:") if index else chat.opening(f"{field.label}:")
            tokens += chat.following(f" {' '.join(value.split())}")
        return [*tokens, chat.tokenizer.eos_token_id]

    def read(self, instance: Instance, tokens: Sequence[int], ends: Sequence[int]) -> Rollout:
        """A reply whose last token is none of `ends` was cut off."""
        if not tokens or tokens[-1] not in ends:
            return Rollout(instance)
        text = self._chat.decode(tokens[:-1])
        if self._thinking:
            # Without the marker nothing is left, so cards that were only thought of earn nothing.
            text = text.partition(self._thinking.end)[2].removeprefix(self._chat.decode(self._thinking.to_answer))
        try:
            cards = tuple(cards_of(parse(text.lstrip(), "fields", self._prompt.form(instance))))
        except MalformedError:
            return Rollout(instance)
        return Rollout(instance, cards, sum(len(self._plain(part)) for card in cards for part in card.parts))

    def _plain(self, text: str) -> list[int]:
        return self._chat.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
