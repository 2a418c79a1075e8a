"""Scores pairs of a topic and a text with a cross-encoder, through the ledger."""

import math
from collections.abc import Sequence

from ..studies.errors import IdeatraceError
from ..studies.model_spec import ModelSpec
from ..warehouse.ledger import Entry, digests
from .calls import Calls
from .interface import without_unset
from .tokens import estimated_tokens


def rerank(calls: Calls, spec: ModelSpec, pairs: Sequence[tuple[str, str]]) -> list[float | None]:
    """Each pair's logit. In a dry run, None for one that is still to come."""
    if not pairs:
        return []
    identity = calls.identities.of(spec) | without_unset({"context_length": spec.context_length})
    keys = list(map(digests("reranking", identity), pairs))
    by_key = dict(zip(keys, pairs, strict=True))
    with calls.missing(spec, keys, lambda key: (sum(map(estimated_tokens, by_key[key])), 0)) as missing:

        def keep(index: int, score: float, tokens: int) -> None:
            if not math.isfinite(score):
                raise IdeatraceError(f"{spec.title} gave a score that is not a number; try dtype: float32")
            calls.keep(spec, [Entry(missing[index], {"score": score}, input_tokens=tokens)])

        if missing:
            calls.reranker(spec).rerank([by_key[key] for key in missing], keep)
    entries = calls.ledger.get(keys)
    return [entries[key].value["score"] if key in entries else None for key in keys]
