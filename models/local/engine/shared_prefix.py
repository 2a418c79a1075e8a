"""The fast engine: every token that sequences share is computed once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .architecture import device_of_inputs
from .attention import IMPLEMENTATION, Layout
from .borrowing import Forwards, Loan
from .head import Head
from .kernels import Scoring, attend, hiding
from .lanes import in_lanes
from .memory import Budget
from .prefixes import Block, Prefix, RecentPrefixes, prefix_length
from .protocol import Batch, Reading, Tokens
from .shared_batch import SharedBatch


@dataclass(eq=False)
class _Segment:
    """Tokens that follow a prefix. They leave their keys in `block` if more follow, and `states` if they are scored."""

    tokens: Tokens
    prefix: Prefix
    block: Block | None
    scored: bool
    states: Tensor | None = None

    @property
    def positions(self) -> range:
        start = prefix_length(self.prefix)
        return range(start, start + len(self.tokens))


class SharedPrefixEngine:
    """Its states are the last hidden states."""

    wide_states = False

    def __init__(self, model: Any, forwards: Forwards, head: Head, budget: Budget) -> None:
        self.device = device_of_inputs(model)
        self._model, self._head, self._budget = model, head, budget
        self._layers: int = getattr(model.config.get_text_config(), "num_hidden_layers", 1)
        self._loan = Loan(model, forwards, IMPLEMENTATION)
        self.forget()

    def forget(self) -> None:
        self._recent = RecentPrefixes(self._budget)

    def read(self, readings: Iterable[Reading]) -> Iterator[Tensor]:
        remaining = iter(readings)
        while states := self._read_some(remaining):
            yield from states

    def logits(self, states: Tensor) -> Tensor:
        return self._head(states)

    def batch(self) -> Batch:
        return SharedBatch(self)

    def prefixes(self, prompts: Sequence[Tokens]) -> list[Prefix]:
        segments: list[_Segment] = []
        with self._recent.forgetting_on_failure():
            prefixes = [self._plan(prompt, segments) for prompt in prompts]
            self._run(segments)
        return prefixes

    def forward(self, tokens: Tokens, layout: Layout) -> Tensor:
        with self._loan():
            states = self._model.base_model(
                input_ids=torch.tensor([tokens], device=self.device),
                position_ids=torch.tensor([layout.positions], device=self.device),
                use_cache=False,
                return_dict=True,
                layout=layout,
            ).last_hidden_state[0]
        if len(layout.layers_run) < self._layers:
            raise ValueError("some of the model's layers do not attend through transformers' attention interface")
        return states

    def _read_some(self, readings: Iterator[Reading]) -> list[Tensor]:
        """Take readings until they keep the lanes busy, and finish them all."""
        segments: list[_Segment] = []
        taken: list[list[Any]] = []
        with self._recent.forgetting_on_failure():
            for reading in readings:
                # The prompt's last token predicts each continuation's first, so it goes with them.
                prefix = self._plan(reading.prompt[:-1], segments)
                first = len(segments)
                for tokens in reading.continuations:
                    self._extend(prefix, [reading.prompt[-1], *tokens[:-1]], segments, scored=True)
                taken.append(segments[first:])
                if sum(len(segment.tokens) for segment in segments) >= self._budget.reading_tokens:
                    break
            self._run(segments)
        return [torch.cat([segment.states for segment in continuations]) for continuations in taken]

    def _plan(self, prompt: Tokens, segments: list[_Segment]) -> Prefix:
        """Add to `segments` what is new in the prompt. The prefix is usable by any segment after them."""
        known = self._recent.longest(prompt)
        prefix = self._extend(known, prompt[prefix_length(known) :], segments, scored=False)
        self._recent.add(prompt, prefix)
        return prefix

    def _extend(self, prefix: Prefix, tokens: Tokens, segments: list[_Segment], scored: bool) -> Prefix:
        step = self._budget.pass_tokens
        for start in range(0, len(tokens), step):
            part = tokens[start : start + step]
            block = None if scored and start + step >= len(tokens) else Block(len(part))
            segments.append(_Segment(part, prefix, block, scored))
            prefix = (*prefix, (block, block.length)) if block else prefix
        return prefix

    def _run(self, segments: Sequence[_Segment]) -> None:
        enough = self._budget.pass_tokens
        left = sum(len(segment.tokens) for segment in segments)
        passes: list[list[_Segment]] = []
        together, size = [], 0
        for segment in segments:
            together.append(segment)
            size += len(segment.tokens)
            left -= len(segment.tokens)
            if left == 0 or (size >= enough and left >= enough // 2):
                passes.append(together)
                together, size = [], 0
        in_lanes(self._budget.lanes, self._pass, passes)

    def _pass(self, segments: Sequence[_Segment]) -> None:
        try:
            layout = Layout(((segment.prefix, segment.positions) for segment in segments), partial(_causal, segments))
            states = self.forward([token for segment in segments for token in segment.tokens], layout)
        finally:
            for block in filter(None, (segment.block for segment in segments)):
                block.close()
        for segment, own in zip(segments, states.split([len(segment.tokens) for segment in segments]), strict=True):
            segment.states = own.clone() if segment.scored else None
            # A long continuation's keys are freed as soon as its last part has run.
            segment.prefix, segment.block = (), None


def _causal(
    segments: Sequence[_Segment], layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring
) -> tuple[Tensor, Tensor]:
    outputs, totals = [], []
    start = 0
    for segment in segments:
        size = len(segment.tokens)
        rows = slice(start, start := start + size)
        keys, values = (part[:, rows].clone(memory_format=torch.contiguous_format) for part in (key, value))
        if segment.block is not None:
            segment.block.fill(layer, keys[None], values[None])
        mask = None
        if scoring.window is not None and size > scoring.window:
            visible = torch.ones(size, size, dtype=torch.bool, device=key.device).tril_().triu_(1 - scoring.window)
            mask = hiding(visible, query.dtype)
        queries = query[:, rows].transpose(1, 2)
        keys, values = (part[:, None].expand_as(queries) for part in (keys, values))
        output, total = attend(queries, keys, values, scoring, causal=mask is None, mask=mask)
        outputs.append(output.transpose(1, 2))
        totals.append(total.transpose(1, 2))
    return torch.cat(outputs, 1), torch.cat(totals, 1)
