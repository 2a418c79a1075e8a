"""The keys and values of the replies being written, row by row, so that one call attends for all."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor

from .kernels import AttentionRule, attend, hiding, laid_out_for

_GROWTH = 64


class Step:
    """Where each row's new tokens go, and what they may see. Layers that are alike share the answers.

    To attend, a row with fewer new tokens than another repeats its last.
    """

    def __init__(self, places: Sequence[range]) -> None:
        self.rows, self.length, self.width = len(places), max(own.stop for own in places), max(map(len, places))
        self.even = all(len(own) == self.width for own in places)
        self._places = places
        self._masks: dict[object, Tensor | None] = {}
        self._indices: dict[torch.device, tuple[Tensor, ...]] = {}

    def indices(self, device: torch.device) -> tuple[Tensor, ...]:
        """For each token its row, its place there and its place among the padded; for each of those, its token."""
        if device not in self._indices:
            tokens = [(row, at, own.start) for row, own in enumerate(self._places) for at in own]
            rows, places, starts = torch.tensor(tokens, device=device).unbind(1)
            ends = zip(self._places, accumulate(map(len, self._places)), strict=True)
            padded = [min(end - len(own) + at, end - 1) for own, end in ends for at in range(self.width)]
            real = rows * self.width + places - starts
            self._indices[device] = rows, places, real, torch.tensor(padded, device=device)
        return self._indices[device]

    def mask(self, window: int | None, group: int, keys: Tensor) -> Tensor | None:
        length = keys.shape[2]
        kind = (window, group, length, keys.dtype, keys.device)
        if kind not in self._masks:
            _, places, _, padded = self.indices(keys.device)
            distances = places[padded].view(self.rows, 1, -1, 1) - torch.arange(length, device=keys.device)
            visible = ((distances >= 0) & (distances < (window or length))).repeat_interleave(group, 2)
            sees_all = all(own.start == length - 1 for own in self._places) and length <= (window or length)
            self._masks[kind] = None if sees_all else hiding(visible, keys.dtype)
        return self._masks[kind]


class ReplyCache:
    """Unused places hold zeros or old numbers, never what memory held, because masking does not hide a NaN."""

    def __init__(self, narrow: torch.dtype | None) -> None:
        self._narrow = narrow
        # For each layer, keys and values of shape [rows, key heads, tokens, width].
        self._layers: dict[int, list[Tensor]] = {}

    @torch.inference_mode()
    def move(self, sources: Sequence[int | None], length: int) -> None:
        """Each row takes over the first `length` tokens of an earlier row, or is new."""
        kept = [source for source in sources if source is not None]
        only_leaving = kept == sorted(kept) == list(sources)
        for parts in self._layers.values():
            for at, old in enumerate(parts):
                parts[at] = new = old[: len(kept)] if only_leaving else _zeros_like(old, len(sources), length)
                for row, source in enumerate(sources):
                    if source is not None and not (only_leaving and source == row):
                        new[row, :, :length] = old[source, :, :length]

    def attend(
        self, step: Step, layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: AttentionRule
    ) -> tuple[Tensor, Tensor]:
        heads, _, group, width = query.shape
        rows, places, real, padded = step.indices(key.device)
        keys, values = self._room(layer, step, key, group)
        keys[rows, :, places], values[rows, :, places] = (part.transpose(0, 1).to(keys.dtype) for part in (key, value))
        # Keys that are laid out for few queries can be read only whole.
        if keys.stride(3) == 1:
            keys, values = keys[:, :, : step.length], values[:, :, : step.length]
        queries = (query if step.even else query[:, padded]).view(heads, step.rows, -1, width).transpose(0, 1)
        output, total = attend(queries, keys, values, scoring, mask=step.mask(scoring.window, group, keys))
        output = output.transpose(0, 1).reshape(heads, -1, group, width)
        total = total.transpose(0, 1).reshape(heads, -1, group)
        return (output, total) if step.even else (output[:, real], total[:, real])

    def _room(self, layer: int, step: Step, key: Tensor, group: int) -> list[Tensor]:
        if layer not in self._layers:
            zeros = key.new_zeros(step.rows, key.shape[0], _GROWTH, key.shape[2], dtype=self._narrow)
            self._layers[layer] = [laid_out_for(group, zeros.clone()) if self._narrow else zeros.clone(), zeros]
        parts = self._layers[layer]
        for at, old in enumerate(parts if parts[0].shape[2] < step.length else ()):
            parts[at] = _zeros_like(old, step.rows, step.length)
            parts[at][:, :, : old.shape[2]] = old
        return parts


def _zeros_like(held: Tensor, rows: int, length: int) -> Tensor:
    """In the same order in memory, with room for so many rows and tokens."""
    _, heads, _, width = held.shape
    room = (length // _GROWTH + 1) * _GROWTH
    if held.stride(3) == 1:
        return held.new_zeros(rows, heads, room, width)
    return held.new_zeros(rows, heads, width, room).mT
