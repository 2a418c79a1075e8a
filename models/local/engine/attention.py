"""Attention in parts: a sequence's own tokens, then each shared block unmasked, merged by log-sum-exp.

The model sees all sequences of a pass laid end to end as one row, with their true positions.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from .prefixes import Block, Prefix

IMPLEMENTATION = "ideatrace_shared_prefix"
_MOST_SCORES = 1 << 26

# (layer, query [key heads, tokens, group, width], key and value [key heads, tokens, width], scale)
# to the output, shaped as the query, and its log-sum-exp [key heads, tokens, group].
OwnAttention = Callable[[int, Tensor, Tensor, Tensor, float], tuple[Tensor, Tensor]]


@dataclass
class _Visit:
    """The pass's tokens from `start` to `end` all see the first `length` tokens of `block`."""

    block: Block
    length: int
    start: int
    end: int


class Layout:
    """Who sees what in one pass. `sequences` gives each one's prefix and its number of tokens in the pass."""

    def __init__(self, sequences: Iterable[tuple[Prefix, int]], own: OwnAttention) -> None:
        self.own = own
        self.visits: list[_Visit] = []
        latest: dict[tuple[Block, int], _Visit] = {}
        start = 0
        for prefix, tokens in sequences:
            for part in prefix:
                if part not in latest or latest[part].end != start:
                    latest[part] = _Visit(*part, start, start)
                    self.visits.append(latest[part])
                latest[part].end += tokens
            start += tokens


def attend(
    query: Tensor, key: Tensor, value: Tensor, scale: float, causal: bool = False, mask: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Attention over [batch, heads, tokens, width], and its log-sum-exp. `mask` is added, alike for all queries."""
    if query.device.type != "cpu":
        return attend_by_matmul(query, key, value, scale, causal, mask)
    # The public scaled_dot_product_attention calls this kernel, but drops the log-sum-exp.
    kernel: Any = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    output, total = kernel.default(query, key, value, 0.0, causal, attn_mask=mask, scale=scale)
    return output.to(total.dtype), total


def attend_by_matmul(
    query: Tensor, key: Tensor, value: Tensor, scale: float, causal: bool = False, mask: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The same on any device, a bounded number of scores at a time."""
    dtype = torch.promote_types(query.dtype, torch.float32)
    key, value = key.to(dtype).mT, value.to(dtype)
    step = max(1, _MOST_SCORES // (query.shape[0] * query.shape[1] * value.shape[2]))
    outputs, totals = [], []
    for start in range(0, query.shape[2], step):
        scores = (query[:, :, start : start + step].to(dtype) * scale) @ key
        if mask is not None:
            scores += mask
        if causal:
            future = torch.ones(scores.shape[2:], dtype=torch.bool, device=scores.device).triu(start + 1)
            scores.masked_fill_(future, -math.inf)
        totals.append(scores.logsumexp(-1))
        outputs.append(scores.softmax(-1) @ value)
    return torch.cat(outputs, 2), torch.cat(totals, 2)


def _shared_prefix_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    layout: Layout,
    scaling: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    _batch, heads, tokens, width = query.shape
    key_heads, layer = key.shape[1], module.layer_idx
    scale = width**-0.5 if scaling is None else scaling
    # The heads that share a key head become extra queries, so that no key is repeated.
    grouped = query[0].unflatten(0, (key_heads, -1)).transpose(1, 2).contiguous()
    output, total = layout.own(layer, grouped, key[0], value[0], scale)
    group = heads // key_heads
    queries = grouped.view(1, key_heads, -1, width)
    output, total = output.reshape(queries.shape), total.reshape(1, key_heads, -1)
    for visit in layout.visits:
        keys, values = visit.block.layers[layer]
        rows = slice(visit.start * group, visit.end * group)
        part, part_total = attend(
            queries[:, :, rows], keys[None, :, : visit.length], values[None, :, : visit.length], scale
        )
        so_far = total[:, :, rows]
        output[:, :, rows].lerp_(part, (part_total - so_far).sigmoid_().unsqueeze(-1))
        so_far.copy_(torch.logaddexp(so_far, part_total))
    merged = output.reshape(key_heads, tokens, group, width).transpose(0, 1)
    return merged.reshape(1, tokens, heads, width).to(query.dtype), None


AttentionInterface.register(IMPLEMENTATION, _shared_prefix_attention)
