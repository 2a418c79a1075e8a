"""How a precision changes a model's perplexity, measured with no float32 copy of the model."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from ...studies.model_spec import ModelSpec
from .engine.architecture import context_length
from .engine.int8 import obstacle_to_int8
from .engine.patching import ModelPatch
from .loading import load_causal_model, load_skeleton

# Enough that the ratio's standard error is about a quarter of the 2% allowed.
_TOKENS, _TOKENS_PER_TEXT = 512, 128


def processor() -> dict[str, Any]:
    """Its name and its instructions."""
    found: Mapping[str, Any] = torch.cpu.get_capabilities()
    return {name: value for name, value in found.items() if value is True or isinstance(value, str)}


def fast_precisions(spec: ModelSpec, commit: str | None) -> list[str]:
    """Those that the model can take and that beat float32 on this processor, fastest first."""
    units = processor().keys()
    int8 = "avx2" in units and not obstacle_to_int8(load_skeleton(spec, commit))
    return ["int8"] * int8 + ["bfloat16"] * bool(units & {"avx512_bf16", "amx_bf16", "bf16"})


def perplexity_ratios(
    spec: ModelSpec, commit: str | None, texts: Sequence[str], precisions: Sequence[str]
) -> Iterator[tuple[str, float]]:
    """For each precision in turn, its perplexity over that in float32."""
    spec, exact = spec.model_copy(update={"device": "cpu", "device_map": None}), None
    for name in precisions:
        if exact is None:
            exact = _loss(*load_causal_model(spec, commit, as_stored=True), texts, widened=True)
        loss = _loss(*load_causal_model(spec.model_copy(update={"dtype": name}), commit), texts, widened=False)
        yield name, math.exp(min(loss - exact, 100))


def _loss(model: Any, tokenizer: Any, texts: Sequence[str], widened: bool) -> float:
    """In nats a token. One pass takes all the texts, so that each weight is read once."""
    rows, longest = [], min(_TOKENS_PER_TEXT, context_length(model.config) or _TOKENS_PER_TEXT)
    for text in texts:
        if sum(map(len, rows)) < _TOKENS and len(rows) < 2 * _TOKENS // _TOKENS_PER_TEXT:
            rows.append(torch.tensor(tokenizer.encode(text)[:longest]))
    tokens = pad_sequence(rows, batch_first=True, padding_value=-1)
    with ModelPatch(model, {}, widened=widened)():
        logits = model(input_ids=tokens.clamp(min=0), use_cache=False).logits
    return float(
        torch.nn.functional.cross_entropy(
            logits[:, :-1].flatten(0, 1).float(), tokens[:, 1:].flatten(), ignore_index=-1
        )
    )
