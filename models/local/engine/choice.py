"""The fastest engine that is exact for a model and a length."""

import logging
from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from .architecture import obstacle
from .borrowing import Forwards
from .packed_linear import packed_forwards
from .protocol import Engine, Reading
from .shared_prefix import SharedPrefixEngine
from .stock import StockEngine

logger = logging.getLogger(__name__)

_TRIAL_PROMPT = [11, 5, 8, 3, 14, 7]
_TRIAL_REPLY = [9, 4, 12, 6]


class Engines:
    """A shortcut is taken only after it has matched a plain pass of this very model, adapters and hooks included."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.vocabulary: int = model.get_input_embeddings().weight.shape[0]
        self._said: set[str] = set()

    def for_length(self, length: int) -> Engine:
        reason = obstacle(self.model, length)
        if reason is None and self._shared_prefix is not None:
            return self._shared_prefix
        reason = reason or "it did not match a plain forward pass"
        if reason not in self._said:
            self._said.add(reason)
            name = self.model.config.name_or_path or type(self.model).__name__
            logger.warning("%s: taking the slower exact path, without shared-prefix attention: %s", name, reason)
        return self._stock

    @cached_property
    def _shared_prefix(self) -> SharedPrefixEngine | None:
        if obstacle(self.model, len(_TRIAL_PROMPT + _TRIAL_REPLY)):
            return None
        engine = SharedPrefixEngine(self.model, self._forwards)
        return engine if self._matches(self._trial_reading, engine) else None

    @cached_property
    def _stock(self) -> StockEngine:
        engine = StockEngine(self.model, self._forwards, cached=True)
        if self._matches(self._trial_reading, engine) and self._matches(self._trial_decoding, engine):
            return engine
        return self._plain

    @cached_property
    def _plain(self) -> StockEngine:
        return StockEngine(self.model, self._forwards, cached=False)

    @cached_property
    def _forwards(self) -> Forwards:
        return packed_forwards(self.model)

    def _matches(self, trial: Callable[[Engine], Tensor], engine: Engine) -> bool:
        expected = trial(self._plain)
        try:
            actual = trial(engine)
        except Exception:
            logger.debug("%s cannot run this model", type(engine).__name__, exc_info=True)
            return False
        rounding = max(1e-4, 16 * torch.finfo(self.model.dtype).eps)
        return actual.shape == expected.shape and bool((actual - expected).norm() <= rounding * expected.norm())

    def _trial_tokens(self) -> tuple[list[int], list[int]]:
        prompt, reply = ([token * 97 % self.vocabulary for token in part] for part in (_TRIAL_PROMPT, _TRIAL_REPLY))
        return prompt, reply

    def _trial_reading(self, engine: Engine) -> Tensor:
        prompt, reply = self._trial_tokens()
        return engine.logits(next(engine.read([Reading(prompt, [reply, reply[::-1]], recurs=False)])))

    def _trial_decoding(self, engine: Engine) -> Tensor:
        prompt, reply = self._trial_tokens()
        batch = engine.batch()
        return torch.stack([batch.advance({"": (prompt, reply[:length])})[""] for length in (2, 3, 4)])
