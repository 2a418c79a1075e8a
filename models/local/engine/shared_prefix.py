"""The fast engine: every token that sequences share is computed once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .architecture import cache_bytes_per_token
from .attention import IMPLEMENTATION, Layout, attend
from .borrowing import Forwards, Loan
from .prefixes import Block, Prefix, RecentPrefixes, prefix_length
from .protocol import Batch, Reading, Tokens
from .shared_batch import SharedBatch

_RECENT_PREFIX_BYTES = 512 << 20


@dataclass(eq=False)
class _Segment:
    """Tokens that follow a prefix. Part of a prompt leaves its keys in `block`; a continuation leaves `states`."""

    tokens: Tokens
    prefix: Prefix
    block: Block | None = None
    states: Tensor | None = None


class SharedPrefixEngine:
    """Its states are the last hidden states."""

    def __init__(self, model: Any, forwards: Forwards) -> None:
        self.device: torch.device = model.device
        self._model = model
        self._head = model.get_output_embeddings()
        self._loan = Loan(model, forwards, IMPLEMENTATION)
        self._recent = RecentPrefixes(_RECENT_PREFIX_BYTES // cache_bytes_per_token(model))
        # Enough rows for matmuls at full rate, and on a CPU few enough that activations stay in its cache.
        self._pass_tokens = 512 if self.device.type == "cpu" else 2048

    def read(self, readings: Iterable[Reading]) -> Iterator[Tensor]:
        remaining = iter(readings)
        while states := self._read_some(remaining):
            yield from states

    def logits(self, states: Tensor) -> Tensor:
        with self._loan():
            return self._head(states).float()

    def batch(self) -> Batch:
        return SharedBatch(self)

    def prefixes(self, prompts: Sequence[Tokens]) -> list[Prefix]:
        segments: list[_Segment] = []
        with self._recent.forgetting_on_failure():
            prefixes = [self._plan(prompt, segments, recurs=True) for prompt in prompts]
            self._run(segments)
        return prefixes

    def forward(self, tokens: Tokens, positions: Sequence[int], layout: Layout) -> Tensor:
        with self._loan():
            return self._model.base_model(
                input_ids=torch.tensor([tokens], device=self.device),
                position_ids=torch.tensor([positions], device=self.device),
                use_cache=False,
                return_dict=True,
                layout=layout,
            ).last_hidden_state[0]

    def _read_some(self, readings: Iterator[Reading]) -> list[Tensor]:
        """Take readings until they fill a pass, and finish them all."""
        segments: list[_Segment] = []
        taken: list[list[Any]] = []
        with self._recent.forgetting_on_failure():
            for reading in readings:
                # The prompt's last token predicts each continuation's first, so it goes with them.
                prefix = self._plan(reading.prompt[:-1], segments, reading.recurs)
                taken.append([_Segment([reading.prompt[-1], *tokens[:-1]], prefix) for tokens in reading.continuations])
                segments += taken[-1]
                if sum(len(segment.tokens) for segment in segments) >= self._pass_tokens:
                    break
            self._run(segments)
        return [torch.cat([segment.states for segment in continuations]) for continuations in taken]

    def _plan(self, prompt: Tokens, segments: list[_Segment], recurs: bool) -> Prefix:
        """Add to `segments` what is new in the prompt. The prefix is usable by any segment after them."""
        prefix = self._recent.longest(prompt)
        for start in range(prefix_length(prefix), len(prompt), self._pass_tokens):
            tokens = prompt[start : start + self._pass_tokens]
            block = Block(len(tokens))
            segments.append(_Segment(tokens, prefix, block))
            prefix = (*prefix, (block, block.length))
        if recurs:
            self._recent.add(prompt, prefix)
        return prefix

    def _run(self, segments: Sequence[_Segment]) -> None:
        left = sum(len(segment.tokens) for segment in segments)
        together: list[_Segment] = []
        size = 0
        for segment in segments:
            together.append(segment)
            size += len(segment.tokens)
            left -= len(segment.tokens)
            if left == 0 or (size >= self._pass_tokens and left >= self._pass_tokens // 2):
                self._pass(together)
                together, size = [], 0

    def _pass(self, segments: Sequence[_Segment]) -> None:
        sizes = [len(segment.tokens) for segment in segments]
        states = self.forward(
            [token for segment in segments for token in segment.tokens],
            [prefix_length(segment.prefix) + index for segment in segments for index in range(len(segment.tokens))],
            Layout(zip((segment.prefix for segment in segments), sizes, strict=True), partial(_causal, segments)),
        )
        for segment, own in zip(segments, states.split(sizes), strict=True):
            if segment.block is None:
                segment.states = own


def _causal(
    segments: Sequence[_Segment], layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float
) -> tuple[Tensor, Tensor]:
    outputs, totals = [], []
    start = 0
    for segment in segments:
        rows = slice(start, start := start + len(segment.tokens))
        keys, values = (part[:, rows].clone(memory_format=torch.contiguous_format) for part in (key, value))
        if segment.block is not None:
            segment.block.layers[layer] = keys, values
        queries = query[:, rows].transpose(1, 2)
        output, total = attend(
            queries, keys[:, None].expand_as(queries), values[:, None].expand_as(queries), scale, causal=True
        )
        outputs.append(output.transpose(1, 2))
        totals.append(total.transpose(1, 2))
    return torch.cat(outputs, 1), torch.cat(totals, 1)
