"""What attribution, writing and judging ask of an engine."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from torch import Tensor

from ...interface import Failure

Tokens = Sequence[int]
OVERFLOW = Failure("rejected", "the model's outputs are not finite numbers; try dtype: bfloat16 or float32")


@dataclass(frozen=True)
class Reading:
    """A prompt and given continuations of it, none empty."""

    prompt: Tokens
    continuations: Sequence[Tokens]


class DecodingBatch(Protocol):
    def advance(self, rows: Mapping[str, tuple[Tokens, Tokens]]) -> dict[str, Tensor]:
        """Take one step over (prompt, reply so far), and give the logits that follow the replies now read in full.

        Between steps rows may come and go, and a reply, never empty, may grow or be cut back.
        """
        ...


class Engine(Protocol):
    # True where a state is as wide as the vocabulary.
    wide_states: bool

    def read(self, readings: Iterable[Reading]) -> Iterator[Tensor]:
        """For each reading, one state per token of its continuations: the state that predicts that token."""
        ...

    def logits(self, states: Tensor) -> Tensor:
        """Float32, [states, vocabulary]."""
        ...

    def batch(self) -> DecodingBatch: ...


def common_length(first: Sequence[object], second: Sequence[object]) -> int:
    """The length of the longest common prefix."""
    shorter = min(len(first), len(second))
    if first[:shorter] == second[:shorter]:
        return shorter
    return next((index for index in range(shorter) if first[index] != second[index]), shorter)


def overflowed(values: Tensor) -> bool:
    """Minus infinity is no overflow: it is how a model bans a token."""
    return values.numel() > 0 and not bool(values.max().isfinite())
