"""Changes to a caller's model that last for one forward pass."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import Any

import torch
from torch import Tensor, nn

Forwards = Mapping[nn.Module, Callable[[Tensor], Tensor]]


class Loan:
    """Runs a model in evaluation mode, with some modules' forwards and its attention replaced, then puts all back.

    Threads may share a loan: the last to leave ends it.
    """

    def __init__(self, model: Any, forwards: Forwards, attention: str | None = None) -> None:
        self._modules: list[nn.Module] = list(model.modules())
        self._rotary = [module for module in self._modules if _adapts_to_length(module)]
        self._changes: list[tuple[object, str, object]] = [
            (module, "forward", forward) for module, forward in forwards.items()
        ]
        self._lock, self._holders, self._undo = Lock(), 0, ExitStack()
        if attention:
            self._changes.append((model.config.get_text_config(), "_attn_implementation_internal", attention))

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._undo = self._change()
            self._holders += 1
        try:
            with torch.no_grad():
                yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._undo.close()

    def _change(self) -> ExitStack:
        evaluation = [(module, "training", False) for module in self._modules if module.training]
        with ExitStack() as undo:
            for owner, name, value in [*self._changes, *evaluation]:
                attributes = vars(owner)
                if name in attributes:
                    undo.callback(attributes.__setitem__, name, attributes[name])
                else:
                    undo.callback(attributes.pop, name, None)
                attributes[name] = value
            for module in self._rotary:
                undo.callback(_restore, vars(module), dict(vars(module)))
                module._buffers = {name: b if b is None else b.clone() for name, b in module._buffers.items()}
            return undo.pop_all()


def _adapts_to_length(module: nn.Module) -> bool:
    """Such rotary embeddings rewrite their own frequencies, so one pass would change the next."""
    kinds = str(getattr(module, "rope_type", ""))
    return "dynamic" in kinds or "longrope" in kinds


def _restore(attributes: dict[str, Any], saved: dict[str, Any]) -> None:
    attributes.clear()
    attributes.update(saved)
