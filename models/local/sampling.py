"""One sample's random choices."""

import hashlib
from collections.abc import Iterator

import torch
from torch import Tensor

from ..interface import Sampling

_FIRST_FEW = 32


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
        if self._temperature > 0:
            scores = (scores - scores.max()) / self._temperature
            uniform = torch.rand(len(scores), generator=self._generator).clamp_(min=2**-25)
            noisy = scores - uniform.log_().neg_().log_()
            if self._top_p < 1:
                inside = scores >= self._least_in_nucleus(scores)
                noisy = torch.where(inside, noisy, scores + noisy[inside].min() - 1)
            scores = noisy
        first = scores.topk(min(_FIRST_FEW, len(scores))).indices.tolist()
        yield from first
        yield from (token for token in scores.argsort(descending=True).tolist() if token not in first)

    def _least_in_nucleus(self, scores: Tensor) -> Tensor:
        total = scores.logsumexp(0)
        ranked = scores.topk(min(1024, len(scores))).values
        if (ranked - total).exp().sum() < self._top_p:
            ranked = scores.sort(descending=True).values
        short = int(((ranked - total).exp().cumsum(0) < self._top_p).sum())
        return ranked[min(short, len(ranked) - 1)]
