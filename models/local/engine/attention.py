"""Attention in parts: a sequence's own tokens, then each shared block, merged by log-sum-exp.

The model sees all sequences of a pass laid end to end as one row, with their true positions.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from .kernels import AttentionRule, attend_prefix, hiding
from .prefixes import Prefix, prefix_length

IMPLEMENTATION = "ideatrace_shared_prefix"
# For this many tokens, copying one layer of a prefix's blocks into one costs less than attending to each and merging.
_FEWEST_TO_JOIN = 64

# (layer, query [key heads, tokens, group, width], key and value [key heads, tokens, width], scoring)
# to the output, shaped as the query, and its log-sum-exp [key heads, tokens, group].
OwnAttention = Callable[[int, Tensor, Tensor, Tensor, AttentionRule], tuple[Tensor, Tensor]]


@dataclass
class _Visit:
    """The pass's tokens from `start` to `end` follow the tokens of `parts`, which begin at `offset` in their texts."""

    parts: Prefix
    offset: int
    start: int
    end: int

    def held(self, layer: int, first: int) -> Sequence[Tensor]:
        """The keys and the values, from the `first` token on."""
        pieces, offset = [], 0
        for block, length in self.parts:
            if offset + length > first:
                pieces.append([_span(part, max(0, first - offset), length) for part in block.layer(layer)])
            offset += length
        return pieces[0] if len(pieces) == 1 else [torch.cat(parts, 2) for parts in zip(*pieces, strict=True)]


class AttentionLayout:
    """Who sees what in one pass. `sequences` gives each one's prefix and the positions of its tokens in the pass."""

    def __init__(self, sequences: Iterable[tuple[Prefix, range]], own: OwnAttention) -> None:
        self.own = own
        self.layers_run: set[int] = set()
        self.positions: list[int] = []
        self.visits: list[_Visit] = []
        latest: dict[Prefix, _Visit] = {}
        for prefix, positions in sequences:
            start, offset = len(self.positions), 0
            joined = prefix and len(positions) >= _FEWEST_TO_JOIN
            for parts in [prefix] if joined else [(part,) for part in prefix]:
                visit = latest.get(parts)
                if visit is None or visit.end != start:
                    visit = latest[parts] = _Visit(parts, offset, start, start)
                    self.visits.append(visit)
                visit.end += len(positions)
                offset += prefix_length(parts)
            self.positions += positions

    def in_window(self, visit: _Visit, window: int | None, grouped: Tensor) -> tuple[int, Tensor | None]:
        """The first token that any of the visit's queries sees, and what each sees if some see less than that."""
        if window is None:
            return 0, None
        earliest = [position - window + 1 - visit.offset for position in self.positions[visit.start : visit.end]]
        first = max(0, min(earliest))
        if first >= (length := prefix_length(visit.parts)) or max(earliest) <= first:
            return first, None
        starts = torch.tensor(earliest, device=grouped.device).repeat_interleave(grouped.shape[2])
        return first, torch.arange(first, length, device=starts.device) >= starts[:, None]


def _span(tensor: Tensor, start: int, end: int) -> Tensor:
    """Of the tokens. In decoding even a view's cost shows, so none is made for the whole."""
    return tensor if end - start == tensor.shape[2] else tensor.narrow(2, start, end - start)


def _shared_prefix_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    layout: AttentionLayout,
    scaling: float | None = None,
    softcap: float | None = None,
    sliding_window: int | None = None,
    s_aux: Tensor | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    if attention_mask is not None:
        raise ValueError("the model builds a mask of its own, which shared-prefix attention would ignore")
    _batch, heads, tokens, width = query.shape
    key_heads, layer = key.shape[1], module.layer_idx
    layout.layers_run.add(layer)
    scoring = AttentionRule(width**-0.5 if scaling is None else scaling, softcap, sliding_window)
    # The heads that share a key head become extra queries, so that no key is repeated.
    grouped = query[0].unflatten(0, (key_heads, -1)).transpose(1, 2).contiguous()
    output, total = layout.own(layer, grouped, key[0], value[0], scoring)
    group = heads // key_heads
    queries = grouped.view(1, key_heads, -1, width)
    output, total = output.reshape(queries.shape), total.reshape(1, key_heads, -1)
    for visit in layout.visits:
        first, visible = layout.in_window(visit, scoring.window, grouped)
        if first >= prefix_length(visit.parts):
            continue
        keys, values = visit.held(layer, first)
        mask = None if visible is None else hiding(visible, keys.dtype)
        asking, mixed, so_far = (_span(t, visit.start * group, visit.end * group) for t in (queries, output, total))
        part, part_total = attend_prefix(asking, keys, values, scoring, mask)
        mixed.lerp_(part, (part_total - so_far).sigmoid_().unsqueeze(-1))
        torch.logaddexp(so_far, part_total, out=so_far)
    output = output.reshape(key_heads, tokens, group, width)
    if s_aux is not None:
        # A sink is one more score for each head, with no value.
        output *= (total.reshape(key_heads, tokens, group) - s_aux.view(key_heads, 1, group)).sigmoid_().unsqueeze(-1)
    return output.transpose(0, 1).reshape(1, tokens, heads, width).to(query.dtype), None


AttentionInterface.register(IMPLEMENTATION, _shared_prefix_attention)
