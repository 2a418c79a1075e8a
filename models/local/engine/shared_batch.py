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
    read: list[int] = field(default_factory=list)


class _Step:
    """Where each row's new token goes, and what it may see. Layers that are alike share the answers."""

    def __init__(self, offsets: list[int]) -> None:
        self.rows, self.length = len(offsets), max(offsets) + 1
        self._offsets, self._level = offsets, min(offsets) == max(offsets)
        self._known: dict[tuple[int | None, torch.dtype, torch.device], tuple[Tensor, Tensor | None]] = {}

    def places_and_mask(self, window: int | None, key: Tensor) -> tuple[Tensor, Tensor | None]:
        kind = (window, key.dtype, key.device)
        if kind not in self._known:
            offsets = torch.tensor(self._offsets, device=key.device).view(-1, 1, 1, 1)
            distances, reach = offsets - torch.arange(self.length, device=key.device), window or self.length
            sees_all = self._level and reach >= self.length
            self._known[kind] = offsets, None if sees_all else hiding((distances >= 0) & (distances < reach), key.dtype)
        return self._known[kind]


class SharedBatch:
    """The rows' own keys and values lie, in the rows' order, in one tensor per layer, so one call attends for all."""

    def __init__(self, engine: "SharedPrefixEngine") -> None:
        self._engine = engine
        self._rows: dict[str, _Row] = {}
        # For each layer, [keys or values, rows, key heads, tokens, width].
        self._own: dict[int, Tensor] = {}

    def advance(self, rows: Mapping[str, tuple[Tokens, Tokens]]) -> dict[str, Tensor]:
        if list(rows) != list(self._rows):
            self._seat(rows)
        seated = list(self._rows.values())
        for row, (_, reply) in zip(seated, rows.values(), strict=True):
            del row.read[min(common_length(row.read, reply), len(reply) - 1) :]
            row.read.append(reply[len(row.read)])
        ends = [prefix_length(row.prefix) + len(row.read) for row in seated]
        layout = Layout(
            ((row.prefix, range(end - 1, end)) for row, end in zip(seated, ends, strict=True)),
            partial(self._attend, _Step([len(row.read) - 1 for row in seated])),
        )
        states = self._engine.forward([row.read[-1] for row in seated], layout)
        ready = {key: index for index, key in enumerate(rows) if len(seated[index].read) == len(rows[key][1])}
        return dict(zip(ready, self._engine.logits(states[list(ready.values())]), strict=True)) if ready else {}

    def _seat(self, rows: Mapping[str, tuple[Tokens, Tokens]]) -> None:
        """Rows that stay take their keys along. New rows start from zeros, because masking does not hide a NaN."""
        before = {key: index for index, key in enumerate(self._rows)}
        # Those that leave let go of their prompts before any new prompt is read.
        self._rows = {key: row for key, row in self._rows.items() if key in rows}
        length = max((len(row.read) for row in self._rows.values()), default=0)
        sources, empty = [before.get(key, 0) for key in rows], [key not in before for key in rows]
        for layer, own in self._own.items():
            self._own[layer] = own[:, sources, :, : length + _GROWTH]
            self._own[layer][:, empty] = 0
        prefixes = iter(self._engine.prefixes([prompt for key, (prompt, _) in rows.items() if key not in before]))
        self._rows = {key: self._rows[key] if key in before else _Row(next(prefixes)) for key in rows}

    def _attend(
        self, step: _Step, layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring
    ) -> tuple[Tensor, Tensor]:
        places, mask = step.places_and_mask(scoring.window, key)
        own = self._room(layer, step, key).narrow(3, 0, step.length)
        newest = torch.stack((key, value)).transpose(1, 2).unsqueeze(3)
        keys, values = own.scatter_(3, places.expand_as(newest), newest).unbind()
        output, total = attend(query.transpose(0, 1), keys, values, scoring, mask=mask)
        return output.transpose(0, 1), total.transpose(0, 1)

    def _room(self, layer: int, step: _Step, key: Tensor) -> Tensor:
        own = self._own.get(layer)
        if own is None:
            own = key.new_zeros(2, step.rows, key.shape[0], 0, key.shape[2])
        if own.shape[3] < step.length:
            self._own[layer] = own = torch.nn.functional.pad(own, (0, 0, 0, _GROWTH))
        return own
