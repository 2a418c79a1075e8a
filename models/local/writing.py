"""Many replies written at once, each field by field."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..interface import Failure, Reply
from .draft import Draft
from .engine.protocol import Engine
from .overflow import OVERFLOW, overflowed
from .sampling import Sampler
from .thinking import ThinkingDraft


@dataclass(frozen=True)
class Sample:
    key: str
    prompt: tuple[int, ...]
    draft: Draft | ThinkingDraft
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
                draft.take(sample.sampler.candidates(logits[sample.key]))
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
