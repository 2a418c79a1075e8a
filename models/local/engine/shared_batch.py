"""Decoding on shared prompts: one token a row at each step, rows joining and leaving as they please."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from .attention import Layout
from .kernels import Scoring, attend, hiding
from .prefixes import Prefix, prefix_length
from .protocol import Tokens, common_length

if TYPE_CHECKING:
    from .shared_prefix import SharedPrefixEngine

_GROWTH = 64


@dataclass
class _Row:
    prefix: Prefix
    slot: int
    read: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class _Step:
    """`slots` and `offsets` say where each row's new token goes; `by_slot` lists the rows in slot order.

    `distances` are from each slot's new token back to the places of the slot; below 0 they hold nothing yet.
    """

    slots: Tensor
    offsets: Tensor
    by_slot: Tensor
    distances: Tensor


class SharedBatch:
    """Each row's own keys and values lie in a slot of one tensor per layer, so one call attends for all rows."""

    def __init__(self, engine: "SharedPrefixEngine") -> None:
        self._engine = engine
        self._rows: dict[str, _Row] = {}
        # For each layer, [keys or values, slots, key heads, tokens, width].
        self._own: dict[int, Tensor] = {}

    def advance(self, rows: Mapping[str, tuple[Tokens, Tokens]]) -> dict[str, Tensor]:
        self._seat(rows)
        for key, (_, reply) in rows.items():
            read = self._rows[key].read
            del read[min(common_length(read, reply), len(reply) - 1) :]
            read.append(reply[len(read)])
        seated = [self._rows[key] for key in rows]
        slots = torch.tensor([row.slot for row in seated], device=self._engine.device)
        offsets = torch.tensor([len(row.read) - 1 for row in seated], device=slots.device)
        by_slot = slots.argsort()
        distances = offsets[by_slot, None] - torch.arange(max(len(row.read) for row in seated), device=slots.device)
        ends = [prefix_length(row.prefix) + len(row.read) for row in seated]
        layout = Layout(
            ((row.prefix, range(end - 1, end)) for row, end in zip(seated, ends, strict=True)),
            partial(self._attend, _Step(slots, offsets, by_slot, distances)),
        )
        states = self._engine.forward([row.read[-1] for row in seated], layout)
        ready = {key: index for index, key in enumerate(rows) if len(seated[index].read) == len(rows[key][1])}
        return dict(zip(ready, self._engine.logits(states[list(ready.values())]), strict=True)) if ready else {}

    def _seat(self, rows: Mapping[str, tuple[Tokens, Tokens]]) -> None:
        """Give the rows the first slots, without gaps."""
        self._rows = {key: row for key, row in self._rows.items() if key in rows}
        free = sorted(set(range(len(rows))) - {row.slot for row in self._rows.values()})
        for row in self._rows.values():
            if row.slot >= len(rows):
                slot = free.pop()
                for own in self._own.values():
                    own[:, slot, :, : len(row.read)] = own[:, row.slot, :, : len(row.read)]
                row.slot = slot
        new = [key for key in rows if key not in self._rows]
        for key, prefix in zip(new, self._engine.prefixes([rows[key][0] for key in new]), strict=True):
            self._rows[key] = _Row(prefix, free.pop())

    def _attend(
        self, step: _Step, layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring
    ) -> tuple[Tensor, Tensor]:
        if step.slots.device != key.device:
            step = _Step(*(part.to(key.device) for part in vars(step).values()))
        rows, length = step.distances.shape
        keys, values = self._room(layer, rows, length, key)[:, :rows, :, :length]
        keys[step.slots, :, step.offsets] = key.transpose(0, 1)
        values[step.slots, :, step.offsets] = value.transpose(0, 1)
        mask = hiding((step.distances >= 0) & (step.distances < (scoring.window or length)), query.dtype)[:, None, None]
        output, total = attend(query.transpose(0, 1)[step.by_slot], keys, values, scoring, mask=mask)
        return output[step.slots].transpose(0, 1), total[step.slots].transpose(0, 1)

    def _room(self, layer: int, rows: int, length: int, key: Tensor) -> Tensor:
        own = self._own.get(layer)
        if own is None or own.shape[1] < rows or own.shape[3] < length:
            # Zeros, because masking does not hide a NaN.
            grown = key.new_zeros(2, rows, key.shape[0], length + _GROWTH, key.shape[2])
            if own is not None:
                kept = own[:, :rows, :, :length]
                grown[:, : kept.shape[1], :, : kept.shape[3]] = kept
            self._own[layer] = own = grown
        return own
