"""Many replies written at once, each field by field and with random numbers of its own."""

import hashlib
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ..interface import Failure, Growing, Reply, Sampling
from .draft import ReplyDraft, TextDraft
from .engine.protocol import OVERFLOW, Engine, overflowed
from .thinking import ThinkingDraft

_FIRST_FEW = 32
_USUAL_NUCLEUS = 128


class Sampler:
    """Has its own generator, on the CPU, so that neither batch nor device changes its draws."""

    def __init__(self, key: str, sampling: Sampling) -> None:
        self._temperature = 1.0 if sampling.temperature is None else sampling.temperature
        self._top_p = sampling.top_p or 1.0
        self._generator = torch.Generator().manual_seed(int.from_bytes(hashlib.sha256(key.encode()).digest()[:8]))

    def candidates(self, logits: Tensor) -> Iterator[int]:
        """Every token, in an order such that the first one allowed is an exact draw from those allowed.

        That is the order of the logits plus Gumbel noise. Unlike a draw from the cumulative sum, it hardly ever
        turns on the rounding that differs between batches. Tokens outside the nucleus come last, likeliest first.
        """
        scores = logits.cpu()
        first: list[int] = []
        if self._temperature > 0:
            scores = (scores - scores.max()) / self._temperature
            uniform = torch.rand(len(scores), generator=self._generator)
            if self._top_p < 1:
                inside = (scores >= self._least_in_nucleus(scores)).nonzero().flatten()
                noisy = _noisy(scores[inside], uniform[inside])
                first = inside[noisy.topk(min(_FIRST_FEW, len(noisy))).indices].tolist()
                yield from first
                scores = (scores + noisy.min() - 1).index_put_((inside,), noisy)
            else:
                scores = _noisy(scores, uniform)
        if not first:
            first = scores.topk(min(_FIRST_FEW, len(scores))).indices.tolist()
            yield from first
        yield from (token for token in scores.argsort(descending=True).tolist() if token not in first)

    def _least_in_nucleus(self, scores: Tensor) -> Tensor:
        total = scores.logsumexp(0)
        # Tokens this unlikely cannot together make up what the nucleus leaves out, so they need no sorting.
        likely = scores[scores >= total + math.log((1 - self._top_p) / (2 * len(scores)))]
        ranked = likely.topk(min(_USUAL_NUCLEUS, len(likely))).values
        if (ranked - total).exp().sum() < self._top_p:
            ranked = likely.sort(descending=True).values
        short = int(((ranked - total).exp().cumsum(0) < self._top_p).sum())
        return ranked[min(short, len(ranked) - 1)]


def _noisy(scores: Tensor, uniform: Tensor) -> Tensor:
    return scores - uniform.clamp_(min=2**-25).log_().neg_().log_()


@dataclass(frozen=True)
class Sample:
    key: str
    prompt: tuple[int, ...]
    draft: ReplyDraft | TextDraft | ThinkingDraft
    sampler: Sampler

    @property
    def most_tokens(self) -> int:
        return len(self.prompt) + self.draft.most_tokens


def write(
    engine: Engine,
    samples: Sequence[Sample],
    keep: Callable[[str, Reply | Failure], None],
    batch_size: int,
    cache_tokens: int,
    growing: Growing | None = None,
) -> None:
    """A waiting sample joins as soon as there is room: at most `batch_size` run, within `cache_tokens` at worst."""
    # Sorted, samples with one prompt sit together and attend to it in one call.
    waiting = deque(sorted(samples, key=lambda sample: sample.prompt))
    running: list[Sample] = []
    batch = engine.batch()
    while waiting or running:
        while waiting and (not running or _fit([*running, waiting[0]], batch_size, cache_tokens)):
            running.append(waiting.popleft())
        rows = {sample.key: (sample.prompt, sample.draft.tokens) for sample in running if not sample.draft.finish}
        logits = batch.advance(rows) if rows else {}
        unfinished = []
        for sample in running:
            draft = sample.draft
            if sample.key in logits:
                if overflowed(logits[sample.key]):
                    keep(sample.key, OVERFLOW)
                    continue
                before = growing and draft.text
                draft.take(sample.sampler.candidates(logits[sample.key]))
                if growing and (text := draft.text) != before:
                    growing(sample.key, text)
            if draft.finish:
                keep(sample.key, draft.reply(len(sample.prompt)))
            else:
                unfinished.append(sample)
        running = unfinished


def _fit(samples: Sequence[Sample], batch_size: int, cache_tokens: int) -> bool:
    if len(samples) > batch_size:
        return False
    prompts = sum(map(len, {sample.prompt for sample in samples}))
    return prompts + len(samples) * max(sample.draft.most_tokens for sample in samples) <= cache_tokens
