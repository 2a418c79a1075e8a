"""Attention that also gives its log-sum-exp, which torch's public function drops."""

import logging
import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor

from .devices import out_of_memory

logger = logging.getLogger(__name__)

_MOST_SCORES = 1 << 23
_aten: Any = torch.ops.aten


@dataclass(frozen=True)
class AttentionRule:
    """A layer's rule: scores are scaled, then soft-capped, and a token sees only the last `window`, itself included."""

    scale: float
    cap: float | None = None
    window: int | None = None


def hiding(visible: Tensor, dtype: torch.dtype) -> Tensor:
    """A mask to add. It is finite, so that a query which sees no key of one part gives that part no weight, not NaN."""
    return torch.zeros_like(visible, dtype=dtype).masked_fill_(~visible, torch.finfo(dtype).min / 2)


def attend(
    query: Tensor, key: Tensor, value: Tensor, scoring: AttentionRule, causal: bool = False, mask: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Over [batch, heads, tokens, width]. The caller applies the window, through `mask`."""
    if scoring.cap is None and query.device.type == "cpu":
        kernel = _aten._scaled_dot_product_flash_attention_for_cpu.default
        output, total = kernel(query, key, value, 0.0, causal, attn_mask=mask, scale=scoring.scale)
        return output.to(total.dtype), total
    if scoring.cap is None and mask is None and query.is_cuda and fuses(query.device, query.dtype, query.shape[3]):
        return attend_fused(query, key, value, scoring, causal)
    return attend_by_matmul(query, key, value, scoring, causal, mask)


def attend_fused(
    query: Tensor, key: Tensor, value: Tensor, scoring: AttentionRule, causal: bool
) -> tuple[Tensor, Tensor]:
    """CUDA's memory-efficient kernel, which pads its log-sum-exp."""
    kernel = _aten._scaled_dot_product_efficient_attention.default
    output, total, *_ = kernel(query, key, value, None, True, 0.0, causal, scale=scoring.scale)
    return output.to(total.dtype), total[:, :, : query.shape[2]]


def attend_by_matmul(
    query: Tensor, key: Tensor, value: Tensor, scoring: AttentionRule, causal: bool = False, mask: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """On any device, a bounded number of scores at a time."""
    dtype = torch.promote_types(query.dtype, torch.float32)
    key, value = key.to(dtype).mT, value.to(dtype)
    step = max(1, _MOST_SCORES // (query.shape[0] * query.shape[1] * value.shape[2]))
    outputs, totals = [], []
    for start in range(0, query.shape[2], step):
        rows = slice(start, start + step)
        scores = (query[:, :, rows].to(dtype) * scoring.scale) @ key
        if scoring.cap is not None:
            scores.div_(scoring.cap).tanh_().mul_(scoring.cap)
        if mask is not None:
            scores += mask if mask.shape[-2] == 1 else mask[..., rows, :]
        if causal:
            future = torch.ones(scores.shape[2:], dtype=torch.bool, device=scores.device).triu(start + 1)
            scores.masked_fill_(future, -math.inf)
        totals.append(scores.logsumexp(-1))
        outputs.append(scores.softmax(-1) @ value)
    return torch.cat(outputs, 2), torch.cat(totals, 2)


@cache
def fuses(device: torch.device, dtype: torch.dtype, width: int) -> bool:
    """Whether the fused kernel, a private one whose limits vary by card, runs here and agrees with matmuls."""
    drawn = torch.randn(3, 2, 3, 37, width, generator=torch.Generator().manual_seed(0)).to(device, dtype)
    query, key, value = drawn[0], drawn[1, :, :1].expand_as(drawn[1]), drawn[2, :, :1].expand_as(drawn[2])
    scoring, rounding = AttentionRule(width**-0.5), max(1e-4, 8 * torch.finfo(dtype).eps)
    try:
        return all(
            torch.allclose(found, expected, atol=rounding, rtol=rounding)
            for causal in (False, True)
            for found, expected in zip(
                attend_fused(query, key, value, scoring, causal),
                attend_by_matmul(query, key, value, scoring, causal),
                strict=True,
            )
        )
    except RuntimeError as error:
        if out_of_memory(error):
            raise
        logger.debug("no fused attention for %s of width %d on %s", dtype, width, device, exc_info=True)
        return False
