"""The fast engine: every token that sequences share is computed once, in reading and in decoding."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .architecture import device_of_inputs, heads_per_key
from .attention import IMPLEMENTATION, AttentionLayout
from .devices import MemoryBudget, in_lanes
from .guesses import guess
from .head import Head
from .kernels import AttentionRule, attend_own
from .patching import Forwards, ModelPatch
from .prefixes import CacheBlock, Prefix, RecentPrefixes, joined, prefix_length
from .protocol import DecodingBatch, Reading, Tokens, common_length
from .reply_cache import ReplyCache, Step

# Of a row's given tokens in one step, such as a label's.
_MOST_AT_ONCE = 16
# Up to about this many tokens, a step on a CPU takes as long as reading the weights does.
_FREE_TOKENS = 6


@dataclass(eq=False)
class _Segment:
    """Tokens that follow a prefix. They leave their keys in `block` if more follow, and `states` if they are scored."""

    tokens: Tokens
    prefix: Prefix
    block: CacheBlock | None
    scored: bool
    states: Tensor | None = None

    @property
    def positions(self) -> range:
        start = prefix_length(self.prefix)
        return range(start, start + len(self.tokens))


class SharedPrefixEngine:
    """Its states are the last hidden states."""

    wide_states = False

    def __init__(self, model: Any, forwards: Forwards, head: Head, budget: MemoryBudget) -> None:
        self.device = device_of_inputs(model)
        self.heads_per_key = heads_per_key(model)
        self.free_tokens = _FREE_TOKENS if self.device.type == "cpu" else 0
        self._model, self._head, self._budget = model, head, budget
        self._layers: int = getattr(model.config.get_text_config(), "num_hidden_layers", 1)
        self._patched = ModelPatch(model, forwards, IMPLEMENTATION, budget.widened)
        self.forget()

    def forget(self) -> None:
        self._recent = RecentPrefixes(self._budget)

    def read(self, readings: Iterable[Reading]) -> Iterator[Tensor]:
        remaining = iter(readings)
        while states := self._read_some(remaining):
            yield from states

    def logits(self, states: Tensor) -> Tensor:
        return self._head(states)

    def batch(self) -> DecodingBatch:
        return SharedBatch(self, self._budget.narrow_cache)

    def prefixes(self, prompts: Sequence[Tokens]) -> list[Prefix]:
        segments: list[_Segment] = []
        with self._recent.forgetting_on_failure():
            prefixes = [self._plan(prompt, segments) for prompt in prompts]
            self._run(segments)
        return prefixes

    def forward(self, tokens: Tokens, layout: AttentionLayout) -> Tensor:
        with self._patched():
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
            block = None if scored and start + step >= len(tokens) else CacheBlock(len(part))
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
            layout = AttentionLayout(
                ((segment.prefix, segment.positions) for segment in segments), partial(_causal, segments)
            )
            states = self.forward([token for segment in segments for token in segment.tokens], layout)
        finally:
            for block in filter(None, (segment.block for segment in segments)):
                block.close()
        for segment, own in zip(segments, states.split([len(segment.tokens) for segment in segments]), strict=True):
            segment.states = own.clone() if segment.scored else None
            # A long continuation's keys are freed as soon as its last part has run.
            segment.prefix, segment.block = (), None


def _causal(
    segments: Sequence[_Segment], layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: AttentionRule
) -> tuple[Tensor, Tensor]:
    outputs, totals = [], []
    start = 0
    for segment in segments:
        size = len(segment.tokens)
        rows = slice(start, start := start + size)
        keys, values = (part[:, rows].clone(memory_format=torch.contiguous_format) for part in (key, value))
        if segment.block is not None:
            segment.block.fill(layer, keys[None], values[None])
        output, total = attend_own(query[:, rows], keys, values, scoring)
        outputs.append(output)
        totals.append(total)
    return torch.cat(outputs, 1), torch.cat(totals, 1)


@dataclass
class _Row:
    """`read` may end in guesses. `ahead` has the logits that follow each of those, by the length read."""

    prefix: Prefix
    read: list[int] = field(default_factory=list)
    ahead: dict[int, Tensor] = field(default_factory=dict)


class SharedBatch:
    """A step of few rows also reads guessed tokens. While a reply follows those, its logits need no further step."""

    def __init__(self, engine: SharedPrefixEngine, narrow: torch.dtype | None) -> None:
        self._engine, self._narrow = engine, narrow
        self._rows: dict[str, _Row] = {}
        self._own = ReplyCache(narrow)

    def advance(self, rows: Mapping[str, tuple[Tokens, Tokens]]) -> dict[str, Tensor]:
        if list(rows) != list(self._rows):
            self._seat(rows)
        foreseen = {
            key: row.ahead.pop(len(reply))
            for (key, row), (_, reply) in zip(self._rows.items(), rows.values(), strict=True)
            if len(reply) in row.ahead and row.read[: len(reply)] == list(reply)
        }
        return foreseen or self._step(rows)

    def _step(self, rows: Mapping[str, tuple[Tokens, Tokens]]) -> dict[str, Tensor]:
        seated, guesses = list(self._rows.values()), self._engine.free_tokens // len(rows) - 1
        tokens: list[int] = []
        places: list[range] = []
        # For each state whose logits are wanted: its row's key, and the length read.
        wanted: dict[int, tuple[str, int]] = {}
        for row, (key, (prompt, reply)) in zip(seated, rows.items(), strict=True):
            start = min(common_length(row.read, reply), len(reply) - 1)
            row.read[start:], row.ahead = reply[start : start + _MOST_AT_ONCE], {}
            if guesses > 0 and len(row.read) == len(reply):
                row.read += guess([*prompt, *reply], guesses)
            wanted |= {len(tokens) + at - start: (key, at + 1) for at in range(len(reply) - 1, len(row.read))}
            places.append(range(start, len(row.read)))
            tokens += row.read[start:]
        starts = [prefix_length(row.prefix) for row in seated]
        layout = AttentionLayout(
            (
                (row.prefix, range(at + own.start, at + own.stop))
                for row, at, own in zip(seated, starts, places, strict=True)
            ),
            partial(self._own.attend, Step(places)),
        )
        with torch.inference_mode():
            states = self._engine.forward(tokens, layout)
        found = self._engine.logits(states[list(wanted)]) if wanted else ()
        for (key, length), logits in zip(wanted.values(), found, strict=True):
            self._rows[key].ahead[length] = logits
        return {key: row.ahead.pop(len(rows[key][1])) for key, row in self._rows.items() if row.ahead}

    def _seat(self, rows: Mapping[str, tuple[Tokens, Tokens]]) -> None:
        before = {key: index for index, key in enumerate(self._rows)}
        # Those that leave let go of their prompts before any new prompt is read.
        self._rows = {key: row for key, row in self._rows.items() if key in rows}
        length = max((len(row.read) for row in self._rows.values()), default=0)
        self._own.move([before.get(key) for key in rows], length)
        prefixes = {tuple(rows[key][0]): row.prefix for key, row in self._rows.items()}
        sharing = Counter(tuple(prompt) for prompt, _ in rows.values())
        unread = [prompt for prompt in sharing if prompt not in prefixes]
        # Two at a time keep both lanes busy, and few are held in float32.
        step = 2 if self._narrow else len(rows)
        for some in (unread[start : start + step] for start in range(0, len(unread), step)):
            for prompt, prefix in zip(some, self._engine.prefixes(some), strict=True):
                queries = self._engine.heads_per_key * sharing[prompt]
                prefixes[prompt] = joined(prefix, self._narrow, queries) if self._narrow else prefix
        self._rows = {key: self._rows.get(key) or _Row(prefixes[tuple(prompt)]) for key, (prompt, _) in rows.items()}
