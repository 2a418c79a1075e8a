"""Jensen-Shannon divergence between next-token distributions."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor

# Keeps banned tokens (-inf) from giving NaN and rare ones from giving slow denormals. e^-60 is far below rounding.
_LOG_FLOOR = -60.0
_FLOATS_PER_THREAD = 1 << 17


def jensen_shannon(logits: Tensor, others: Iterable[Tensor]) -> Tensor:
    """In nats, [others, tokens], between float32 logits [tokens, vocabulary] and each of the others in turn.

    Sums p·log(p/m) rather than subtracting entropies, whose rounding would swamp a small divergence.
    """
    in_cache = _FLOATS_PER_THREAD * torch.get_num_threads()
    rows = max(1, in_cache // logits.shape[1]) if logits.device.type == "cpu" else len(logits)
    references = [_distribution(part) for part in logits.split(rows)]
    results = []
    for other in others:
        sums = []
        for (log_p, p), part in zip(references, other.split(rows), strict=True):
            log_q, q = _distribution(part)
            log_m = torch.lerp(p, q, 0.5).log_()
            terms = log_q.sub_(log_m).mul_(q).addcmul_(log_m.sub_(log_p), p, value=-1)
            sums.append(terms.sum(-1))
        results.append(torch.cat(sums))
    # The float32 nearest to ln 2 lies above it.
    return (torch.stack(results) / 2).clamp_(0, math.log(2) - 2**-24)


def _distribution(logits: Tensor) -> tuple[Tensor, Tensor]:
    log_p = logits.log_softmax(-1).clamp_(min=_LOG_FLOOR)
    return log_p, log_p.exp()
