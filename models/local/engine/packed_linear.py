"""Linear layers laid out ahead of time for oneDNN, since the stock CPU matmul repacks its weights at every call."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from .memory import free_bytes

# Below this, oneDNN's fixed cost per call outweighs the gain.
_FEWEST_WEIGHTS = 1 << 16
_TYPICAL_ROWS = 64
_onednn: Any = torch.ops.mkldnn


def packed_forwards(model: nn.Module) -> dict[nn.Module, Callable[[Tensor], Tensor]]:
    """A faster forward for each large float32 CPU layer; none if a second copy of them would crowd the memory."""
    layers = [module for module in model.modules() if _packable(module)]
    size = sum(parameter.nbytes for layer in layers for parameter in layer.parameters())
    if not hasattr(_onednn, "_reorder_linear_weight") or size > free_bytes(torch.device("cpu")) / 2:
        return {}
    return {layer: _packed(layer) for layer in layers}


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
