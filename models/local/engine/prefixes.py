"""Keys and values of prompts already read, held once however many sequences continue them."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

import torch
from torch import Tensor

from .devices import MemoryBudget
from .kernels import laid_out_for
from .protocol import Tokens, common_length

_MOST_PROMPTS = 64


class CacheBlock:
    """A run of tokens. For each layer, keys and values of shape [1, key heads, tokens, width].

    A pass in another lane may read a layer as soon as it is filled.
    """

    def __init__(self, length: int) -> None:
        self.length = length
        self.layers: dict[int, tuple[Tensor, Tensor]] = {}
        self._changed, self._closed = Condition(), False

    def fill(self, layer: int, keys: Tensor, values: Tensor) -> None:
        with self._changed:
            self.layers[layer] = keys, values
            self._changed.notify_all()

    def close(self) -> None:
        """Its pass has ended or failed, so nobody may wait for it any more."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def layer(self, layer: int) -> tuple[Tensor, Tensor]:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or layer in self.layers)
            return self.layers[layer]


# The tokens before some point, in order: each block, and how many of its leading tokens count.
Prefix = tuple[tuple[CacheBlock, int], ...]


def prefix_length(prefix: Prefix) -> int:
    return sum(length for _, length in prefix)


def joined(prefix: Prefix, dtype: torch.dtype, queries: int) -> Prefix:
    """A copy in one block, for so many queries a head."""
    whole = CacheBlock(prefix_length(prefix))
    for layer in prefix[0][0].layers if prefix else ():
        parts = ([part[:, :, :length].to(dtype) for part in block.layer(layer)] for block, length in prefix)
        keys, values = (torch.cat(pieces, 2) for pieces in zip(*parts, strict=True))
        whole.fill(layer, laid_out_for(queries, keys), values)
    return ((whole, whole.length),) if prefix else ()


class RecentPrefixes:
    """The latest prompts, as many as the budget holds; the very latest stays whatever its length."""

    def __init__(self, budget: MemoryBudget) -> None:
        self._budget = budget
        self._prompts: OrderedDict[tuple[int, ...], Prefix] = OrderedDict()

    def longest(self, tokens: Tokens) -> Prefix:
        """As much of the start of `tokens` as is held."""
        tokens = tuple(tokens)
        matches = ((common_length(tokens, known), prefix) for known, prefix in self._prompts.items())
        wanted, prefix = max(matches, key=lambda match: match[0], default=(0, ()))
        shared = []
        for block, length in prefix:
            if wanted > 0:
                shared.append((block, min(length, wanted)))
            wanted -= length
        return tuple(shared)

    def add(self, tokens: Tokens, prefix: Prefix) -> None:
        self._prompts[tuple(tokens)] = prefix
        self._prompts.move_to_end(tuple(tokens))
        capacity = self._budget.prefix_tokens
        while len(self._prompts) > _MOST_PROMPTS or (len(self._prompts) > 1 and self._held() > capacity):
            self._prompts.popitem(last=False)

    @contextmanager
    def forgetting_on_failure(self) -> Iterator[None]:
        """Prompts are added before their blocks are filled, so a failure may leave some empty."""
        try:
            yield
        except BaseException:
            self._prompts.clear()
            raise

    def _held(self) -> int:
        return sum(block.length for block in {block for prefix in self._prompts.values() for block, _ in prefix})
