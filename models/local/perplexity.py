"""How a precision changes a model's perplexity, measured with no float32 copy of the model."""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from ...studies.model_spec import ModelSpec
from .chat_tokens import ChatTokens
from .engine.architecture import context_length
from .engine.int8 import obstacle_to_int8
from .engine.patching import ModelPatch
from .engine.protocol import common_length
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
    """In nats a token, of each text as a user's message. One pass takes them all, so that each weight is read once.

    A model's first few tokens are its most easily upset, and in use they are always those of its chat template.
    """
    chat = ChatTokens(tokenizer)
    opening = (prompt := chat.prompt("a"))[: common_length(prompt, chat.prompt("0"))]
    longest = min(_TOKENS_PER_TEXT, (context_length(model.config) or sys.maxsize) - len(opening))
    rows: list[list[int]] = []
    for text in texts[: 2 * _TOKENS // _TOKENS_PER_TEXT]:
        if sum(map(len, rows)) < _TOKENS:
            rows.append(tokenizer.encode(text, add_special_tokens=False)[:longest])
    tokens = pad_sequence([torch.tensor(opening + row) for row in rows], batch_first=True, padding_value=-1)
    with ModelPatch(model, {}, widened=widened)():
        logits = model(input_ids=tokens.clamp(min=0), use_cache=False).logits[:, len(opening) : -1]
    return float(cross_entropy(logits.flatten(0, 1).float(), tokens[:, len(opening) + 1 :].flatten(), ignore_index=-1))
