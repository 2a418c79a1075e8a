"""Linear layers laid out ahead of time for oneDNN, since the stock CPU matmul repacks its weights at every call."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

# Below this, oneDNN's fixed cost per call outweighs the gain.
_FEWEST_WEIGHTS = 1 << 16
_TYPICAL_ROWS = 64
_onednn: Any = torch.ops.mkldnn


def packed_forwards(model: nn.Module, room: int) -> dict[nn.Module, Callable[[Tensor], Tensor]]:
    """A faster forward for large float32 CPU layers: for as many as have room for a second copy, in `room` bytes."""
    forwards = {}
    # The output layer comes last and gains most, as it runs on the fewest rows.
    for layer in reversed(list(model.modules())):
        size = sum(parameter.nbytes for parameter in layer.parameters(recurse=False))
        if hasattr(_onednn, "_reorder_linear_weight") and _packable(layer) and size <= room:
            forwards[layer] = _packed(layer)
            room -= size
    return forwards


def _packable(module: nn.Module) -> bool:
    return (
        type(module) is nn.Linear
        and "forward" not in vars(module)
        and type(module.weight) is nn.Parameter
        and (module.weight.device.type, module.weight.dtype) == ("cpu", torch.float32)
        and module.weight.numel() >= _FEWEST_WEIGHTS
    )


def _packed(layer: Any) -> Callable[[Tensor], Tensor]:
    return partial(_linear, _onednn._reorder_linear_weight(layer.weight.detach(), _TYPICAL_ROWS), layer.bias)


def _linear(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    return _onednn._linear_pointwise.default(inputs, weight, bias, "none", [], "")
