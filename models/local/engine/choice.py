"""The fastest engine that is exact for a model and a length, within a memory budget."""

import logging
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import torch
from torch import Tensor

from ....studies.errors import IdeatraceError
from .architecture import device_of_inputs, is_tested, obstacle
from .devices import MemoryBudget, out_of_memory, release
from .head import Head
from .int8 import fine_forwards
from .patching import Forwards, ModelPatch, packed_forwards
from .protocol import Engine, Reading
from .shared_prefix import SharedPrefixEngine
from .stock import StockEngine
from .widening import widens

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
_TRIAL_PROMPT, _TRIAL_REPLY = 6, 4
_SHORT = _TRIAL_PROMPT + _TRIAL_REPLY


class NoMemoryError(IdeatraceError):
    """The smallest batch did not fit."""


class Engines:
    """A shortcut is taken only after it has matched a plain pass of this very model, adapters and hooks included."""

    def __init__(self, model: Any, memory_gb: float | None = None, widened: bool = False) -> None:
        self.model, self._memory_gb = model, memory_gb
        self.vocabulary: int = model.get_input_embeddings().weight.shape[0]
        self.budget = MemoryBudget(model, memory_gb, widened)
        self._said: set[str | None] = set()
        self._name = model.config.name_or_path or type(model).__name__
        self._matched_up_to = _SHORT
        self._differs_from: int | None = None
        self._fine = fine_forwards(model)

    def for_scoring(self) -> "Engines":
        """For attribution, which subtracts nearly equal numbers: in float32 arithmetic, where that can be had."""
        if self._fine:
            return Engines(self.model, self._memory_gb, widened=True)
        if not widens(self.model, device_of_inputs(self.model)):
            return self
        try:
            with ModelPatch(self.model, {}, widened=True)():
                tokens = torch.ones(1, _SHORT, dtype=torch.long, device=device_of_inputs(self.model))
                self.model(input_ids=tokens, use_cache=False)
        except Exception as error:
            if out_of_memory(error):
                raise
            logger.warning("%s: scoring in half precision, as it cannot compute in float32: %s", self._name, error)
            return self
        return Engines(self.model, self._memory_gb, widened=True)

    def for_length(self, length: int) -> Engine:
        reason = self.hindrance(length)
        if reason is None and self._shared_prefix is not None:
            return self._shared_prefix
        if reason not in self._said:
            self._said.add(reason)
            logger.warning("%s: taking the slower exact path, without shared-prefix attention: %s", self._name, reason)
        return self._stock

    def hindrance(self, length: int) -> str | None:
        """Why this length takes the slower exact path, if it does."""
        if reason := obstacle(self.model, length, self.budget.dtype):
            return reason
        matches = self._shared_prefix is not None and self._holds(self._shared_prefix, length)
        return None if matches else "it did not match a plain forward pass"

    def within_memory(self, work: Callable[[], Result]) -> Result:
        """Calls `work` again, with the budget halved, whenever it runs out of memory."""
        before = self.budget.halvings
        while True:
            try:
                return work()
            except (MemoryError, RuntimeError) as error:
                if not out_of_memory(error):
                    raise
            # Outside the handler, since its traceback holds the tensors.
            if shared := vars(self).get("_shared_prefix"):
                shared.forget()
            release()
            if not self.budget.halve():
                self.budget.halvings = before
                raise NoMemoryError(
                    f"{self._name} runs out of memory even in the smallest batches; "
                    "use fewer papers, a smaller dtype, or `device_map: auto` over more GPUs"
                )
            logger.warning("%s: out of memory, so going on in batches of half the size", self._name)

    def _holds(self, engine: Engine, length: int) -> bool:
        """Windows and the like show only on long texts, so an unknown family is tried at the length in hand."""
        if is_tested(self.model) or length <= self._matched_up_to:
            return True
        if self._differs_from is not None and length >= self._differs_from:
            return False
        if self._matches(lambda tried: self._trial_reading(tried, length), engine):
            self._matched_up_to = length
            return True
        self._differs_from = length
        return False

    @cached_property
    def _shared_prefix(self) -> SharedPrefixEngine | None:
        if self._head is None or obstacle(self.model, _SHORT, self.budget.dtype):
            return None
        engine = SharedPrefixEngine(self.model, self._forwards, self._head, self.budget)
        return engine if self._reads_and_writes(engine) else None

    @cached_property
    def _stock(self) -> StockEngine:
        for cached in (True, False):
            engine = StockEngine(self.model, self._forwards, self._head, self.budget, cached)
            if self._reads_and_writes(engine):
                return engine
        return self._plain

    @cached_property
    def _plain(self) -> StockEngine:
        return StockEngine(self.model, self._forwards, None, self.budget, cached=False)

    @cached_property
    def _head(self) -> Head | None:
        # In bfloat16, logits near 20 would be rounded to eighths. Their sums stay in float32.
        device = device_of_inputs(self.model)
        # A CPU would widen the whole layer for each token that it writes.
        widened = widens(self.model, device) and (self.budget.widened or device.type == "cuda")
        return Head.of(self.model, self._forwards, widened)

    @cached_property
    def _forwards(self) -> Forwards:
        if self._fine:
            return self._fine if self.budget.widened else {}
        return packed_forwards(self.model, self.budget.spare_bytes)

    def _reads_and_writes(self, engine: Engine) -> bool:
        return self._matches(self._trial_reading, engine) and self._matches(self._trial_decoding, engine)

    def _matches(self, trial: Callable[[Engine], Tensor], engine: Engine) -> bool:
        # Rounding to 8 bits would hide a fault, and turns the least difference into one as large as its own.
        finely = ModelPatch(self.model, self._fine)
        with finely():
            expected = trial(self._plain)
        try:
            with finely():
                actual = trial(engine).to(expected.device)
        except Exception as error:
            if out_of_memory(error):
                raise
            logger.debug("%s cannot run this model", type(engine).__name__, exc_info=True)
            return False
        rounding = max(
            1e-2 if self._fine else 1e-3 if self.budget.widened else 1e-4, 16 * torch.finfo(self.budget.dtype).eps
        )
        # An offset common to all logits changes no probability, and must not widen the tolerance.
        actual, expected = (logits - logits.mean(-1, keepdim=True) for logits in (actual, expected))
        return actual.shape == expected.shape and bool((actual - expected).norm() <= rounding * expected.norm())

    def _trial_tokens(self, length: int) -> tuple[list[int], list[int]]:
        tokens = torch.randint(self.vocabulary, (length,), generator=torch.Generator().manual_seed(length)).tolist()
        return tokens[:-_TRIAL_REPLY], tokens[-_TRIAL_REPLY:]

    def _trial_reading(self, engine: Engine, length: int = _SHORT) -> Tensor:
        """Two replies show whether sequences leak into each other; the long trial needs only one."""
        prompt, reply = self._trial_tokens(length)
        return engine.logits(
            next(engine.read([Reading(prompt, [reply, reply[::-1]] if length == _SHORT else [reply])]))
        )

    def _trial_decoding(self, engine: Engine) -> Tensor:
        prompt, reply = self._trial_tokens(_SHORT)
        batch = engine.batch()
        return torch.stack([batch.advance({"": (prompt, reply[:length])})[""] for length in (1, 2, 3)])
