"""Float32 arithmetic on half-precision weights, with no second copy of them.

Rounding each activation to 16 bits moves a token's log-probability about as much as removing a paper does.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_HALVES = (torch.bfloat16, torch.float16)
_WIDENED_AT_ONCE = 1 << 21


def widens(model: Any, device: torch.device) -> bool:
    """A quantized model's kernels may take only the precision that they were written for."""
    quantized = getattr(model.config, "quantization_config", None)
    return device.type in ("cuda", "cpu") and model.dtype in _HALVES and not quantized


class Widening(TorchFunctionMode):
    """While it holds, in this thread, whatever is computed from half-precision weights is float32."""

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        replacement = _REPLACEMENTS.get(func)
        return replacement(func, *args, **kwargs or {}) if replacement else func(*args, **kwargs or {})


def wide_product(inputs: Tensor, weight: Tensor) -> Tensor:
    """`inputs @ weight`. On a GPU, which multiplies halves over ten times as fast as float32, the inputs go in as their
    rounding and what that left. That keeps 16 of their bits or more. A CPU widens a few weights at a time.
    """
    if weight.dtype not in _HALVES:
        return inputs.to(weight.dtype) @ weight
    rows = inputs.reshape(-1, inputs.shape[-1])
    if rows.is_cuda:
        rounded = rows.to(weight.dtype)
        product = torch.mm(rounded, weight, out_dtype=torch.float32)
        if rows.dtype != weight.dtype:
            product += torch.mm(
                torch.sub(rows, rounded, out=torch.empty_like(rounded)), weight, out_dtype=torch.float32
            )
    else:
        rows, parts = rows.float(), weight.split(max(1, _WIDENED_AT_ONCE // len(weight)), 1)
        product = torch.cat([rows @ part.float() for part in parts], 1)
    return product.view(*inputs.shape[:-1], weight.shape[1])


def _linear(_: Any, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    product = wide_product(input, weight.mT)
    return product if bias is None else product.add_(bias)


def _by_expert(_: Any, inputs: Tensor, weights: Tensor, offs: Tensor, **others: Any) -> Tensor:
    assert not any(value is not None for value in others.values())
    product = inputs.new_zeros(len(inputs), weights.shape[2], dtype=torch.float32)
    for weight, (start, end) in zip(weights, pairwise([0, *offs.tolist()]), strict=True):
        if end > start:
            product[start:end] = wide_product(inputs[start:end], weight)
    return product


def _wide(value: Any) -> Any:
    return value.float() if isinstance(value, Tensor) and value.dtype in _HALVES else value


def _with_wide_arguments(func: Any, *args: Any, **kwargs: Any) -> Tensor:
    return func(*map(_wide, args), **{name: _wide(value) for name, value in kwargs.items()})


def _with_wide_result(func: Any, *args: Any, **kwargs: Any) -> Tensor:
    return _wide(func(*args, **kwargs))


def _never_rounding(func: Any, tensor: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Models cast their activations to their weights' precision."""
    cast = func(tensor, *args, **kwargs)
    return tensor.to(cast.device) if tensor.dtype == torch.float32 and cast.dtype in _HALVES else cast


# Sums and elementwise products need no entry, as torch widens those by itself.
_REPLACEMENTS: dict[Any, Callable[..., Tensor]] = {
    functional.linear: _linear,
    torch._grouped_mm: _by_expert,  # pyright: ignore[reportPrivateImportUsage]
    functional.embedding: _with_wide_result,
    **dict.fromkeys((Tensor.to, Tensor.type_as), _never_rounding),
    **dict.fromkeys(
        (functional.layer_norm, functional.rms_norm, functional.conv1d, torch.addmm, torch.bmm), _with_wide_arguments
    ),
    **dict.fromkeys((torch.matmul, Tensor.matmul), _with_wide_arguments),
}
