"""Attention that also gives its log-sum-exp, which torch's public function drops."""

import logging
import math
import timeit
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any

import torch
from torch import Tensor

from .devices import out_of_memory
from .patching import CAN_PACK, packed_product, product

logger = logging.getLogger(__name__)

_MOST_SCORES = 1 << 23
# What oneDNN takes at a time, so that it stays in a core's cache, and the least that repays its fixed costs.
_CACHED_SCORES, _FEWEST_SCORES = 150_000, 200_000
_CAUSAL_TOKENS, _FEWEST_TOKENS = 160, 100
_MOST_QUERIES_BY_SUMS = 3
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
    if scoring.cap is None and not causal and key.is_cpu and key.dtype == torch.float16 and key.stride(3) != 1:
        return attend_by_sums(query, key, value, scoring, mask)
    if scoring.cap is None and query.is_cpu:
        query = query.to(key.dtype)
        kernel = _aten._scaled_dot_product_flash_attention_for_cpu.default
        output, total = kernel(query, key, value, 0.0, causal, attn_mask=mask, scale=scoring.scale)
        return output.to(total.dtype), total
    if scoring.cap is None and mask is None and query.is_cuda and fuses(query.device, query.dtype, query.shape[3]):
        return attend_fused(query, key, value, scoring, causal)
    return attend_by_matmul(query, key, value, scoring, causal, mask)


def attend_prefix(
    query: Tensor, key: Tensor, value: Tensor, scoring: AttentionRule, mask: Tensor | None
) -> tuple[Tensor, Tensor]:
    """As `attend`, for a batch of one."""
    large = mask is None and query.shape[2] * key.shape[2] >= _FEWEST_SCORES
    if large and _packs(key, scoring) and (found := attend_packed(query[0], key[0], value[0], scoring)):
        return found[0][None], found[1][None]
    return attend(query, key, value, scoring, mask=mask)


def attend_own(query: Tensor, key: Tensor, value: Tensor, scoring: AttentionRule) -> tuple[Tensor, Tensor]:
    """A text to itself. The query is [key heads, tokens, group, width], and the others have no group."""
    size, mask = key.shape[1], None
    if scoring.window is not None and size > scoring.window:
        visible = torch.ones(size, size, dtype=torch.bool, device=key.device).tril_().triu_(1 - scoring.window)
        mask = hiding(visible, query.dtype)
    packs = mask is None and size >= _FEWEST_TOKENS and _packs(query, scoring)
    if packs and (found := attend_packed(query.flatten(1, 2), key, value, scoring, causal=True)):
        return found[0].view(query.shape), found[1].view(query.shape[:3])
    queries = query.transpose(1, 2)
    keys, values = (part[:, None].expand_as(queries) for part in (key, value))
    output, total = attend(queries, keys, values, scoring, causal=mask is None, mask=mask)
    return output.transpose(1, 2), total.transpose(1, 2)


def attend_packed(
    query: Tensor, key: Tensor, value: Tensor, scoring: AttentionRule, causal: bool = False
) -> tuple[Tensor, Tensor] | None:
    """Over float32 [heads, tokens, width], through oneDNN's matmuls. If causal, a token may have several queries.

    Scores are raised as they are, which saves a pass to subtract their maximum. None where that leaves the range in
    which float32 is exact.
    """
    size, outputs, sums = key.shape[1], [], []
    group = query.shape[1] // size if causal else 1
    step = _CAUSAL_TOKENS if causal else max(32, _CACHED_SCORES // size // 32 * 32)
    visible = torch.ones(size, size).tril_().repeat_interleave(group, 0) if causal else None
    for queries, keys, values in zip(query, key * (scoring.scale / math.log(2)), value.mT.contiguous(), strict=True):
        packed = None if causal else (packed_product(keys), packed_product(values))
        for start in range(0, len(queries) // group, step):
            rows, seen = slice(start * group, (start + step) * group), slice(start + step)
            score, mix = packed or (product(keys[seen]), product(values[:, seen].contiguous()))
            weights = score(queries[rows]).exp2_()
            if visible is not None:
                weights *= visible[rows, seen]
            outputs.append(mix(weights))
            sums.append(weights.sum(-1))
    total = torch.cat(sums).view(query.shape[:2])
    least, most = total.aminmax()
    if not (least > 1e-25 and most < 1e30):
        return None
    return torch.cat(outputs).view(*total.shape, -1).div_(total.unsqueeze(-1)), total.log_()


def _packs(tensor: Tensor, scoring: AttentionRule) -> bool:
    return scoring.cap is None and (tensor.device.type, tensor.dtype) == ("cpu", torch.float32) and packs_faster()


@cache
def packs_faster() -> bool:
    """The flash kernel multiplies through MKL, which is the faster on some processors and half as fast on others."""
    if not CAN_PACK:
        return False
    drawn = torch.randn(3, 1, 1024, 64, generator=torch.Generator().manual_seed(0))
    flash, packed = (
        min(timeit.repeat(partial(kernel, *inputs, AttentionRule(1 / 8)), number=1, repeat=5))
        for kernel, inputs in ((attend, drawn[:, None]), (attend_packed, drawn))
    )
    return packed < 0.9 * flash


def laid_out_for(queries: int, keys: Tensor) -> Tensor:
    """These keys, [..., tokens, width], in the order in memory that suits so many queries a head."""
    few = queries <= _MOST_QUERIES_BY_SUMS and keys.is_cpu and keys.dtype == torch.float16
    return keys.mT.contiguous().mT if few else keys


def attend_by_sums(
    query: Tensor, key: Tensor, value: Tensor, scoring: AttentionRule, mask: Tensor | None
) -> tuple[Tensor, Tensor]:
    """For few queries to float16 keys on a CPU, where the flash kernel takes twice as long as reading them does."""
    scores = _weighted_rows((query * scoring.scale).to(key.dtype), key.mT).float()
    if mask is not None:
        scores += mask
    weights = scores.softmax(-1)
    return _weighted_rows(weights.to(value.dtype), value).float(), scores.amax(-1).sub_(weights.amax(-1).log_())


def _weighted_rows(weights: Tensor, rows: Tensor) -> Tensor:
    """`weights @ rows`, through the kernel for embeddings, which alone sums float16 at the speed of memory."""
    batch, heads, queries, size = weights.shape
    indices, offsets = _bags(batch * heads, queries, size)
    table = rows.reshape(-1, rows.shape[3])
    sums, *_ = torch.embedding_bag(table, indices, offsets, False, 0, False, weights.reshape(-1), True)
    return sums.view(batch, heads, queries, -1)


@lru_cache(maxsize=64)
def _bags(matrices: int, queries: int, size: int) -> tuple[Tensor, Tensor]:
    indices = torch.arange(matrices * size, dtype=torch.int32).view(matrices, 1, size).expand(-1, queries, -1).flatten()
    return indices, torch.arange(0, len(indices) + 1, size, dtype=torch.int32)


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
