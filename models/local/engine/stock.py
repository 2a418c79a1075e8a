"""The slower engine, exact for any causal model: its own attention and head, one sequence at a time."""

import copy
import inspect
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .architecture import rope_regime
from .borrowing import Forwards, Loan
from .protocol import Batch, Reading, Tokens


@dataclass(frozen=True)
class _Past:
    """The model's own cache after `tokens`."""

    tokens: list[int]
    cache: Any


class StockEngine:
    """Its states are the logits. With `cached`, a prompt is read once and its cache copied for each continuation."""

    def __init__(self, model: Any, forwards: Forwards, cached: bool) -> None:
        self._cached = cached
        self._model = model
        self._loan = Loan(model, forwards)
        self._trims_logits = "logits_to_keep" in inspect.signature(model.forward).parameters

    def read(self, readings: Iterable[Reading]) -> Iterator[Tensor]:
        for reading in readings:
            past = self.past(reading.prompt[:-1]) if len(reading.continuations) > 1 else None
            yield torch.cat(
                [
                    self.follow(copy.deepcopy(past), [*reading.prompt, *tokens], len(tokens) + 1)[0][:-1]
                    for tokens in reading.continuations
                ]
            )

    def logits(self, states: Tensor) -> Tensor:
        return states.float()

    def batch(self) -> Batch:
        return _StockBatch(self)

    def past(self, tokens: Tokens) -> _Past | None:
        return self.follow(None, list(tokens), 1)[1] if self._cached and tokens else None

    def follow(self, past: _Past | None, tokens: list[int], keep: int) -> tuple[Tensor, _Past | None]:
        """The logits at the last `keep` tokens. Uses up `past`, or starts afresh where it does not fit."""
        if past and not (
            past.tokens == tokens[:-keep][: len(past.tokens)]
            and rope_regime(self._model, len(past.tokens)) == rope_regime(self._model, len(tokens))
        ):
            past = None
        settings: dict[str, Any] = {"cache": past.cache} if past else {}
        if self._trims_logits:
            settings["logits_to_keep"] = keep
        unread = torch.tensor([tokens[len(past.tokens) if past else 0 :]], device=self._model.device)
        with self._loan():
            output = self._model(input_ids=unread, use_cache=self._cached, return_dict=True, **settings)
        cache = getattr(output, "cache", None)
        return output.logits[0, -keep:], None if cache is None else _Past(tokens, cache)


class _StockBatch:
    def __init__(self, engine: StockEngine) -> None:
        self._engine = engine
        self._prompt: _Past | None = None
        self._rows: dict[str, _Past | None] = {}

    def advance(self, rows: Mapping[str, tuple[Tokens, Tokens]]) -> dict[str, Tensor]:
        # Rows gain nothing from company here, so the first runs to its end and only one cache grows.
        key, (prompt, reply) = next(iter(rows.items()))
        if key not in self._rows:
            if self._prompt is None or self._prompt.tokens != list(prompt):
                self._prompt = self._engine.past(prompt)
            self._rows = {key: copy.deepcopy(self._prompt)}
        logits, self._rows[key] = self._engine.follow(self._rows[key], [*prompt, *reply], 1)
        return {key: logits[0].float()}
