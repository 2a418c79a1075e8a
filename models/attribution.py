"""Leave-one-out attribution: how far each ablation of a prompt moves the model's prediction of each response token."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .local.divergence import jensen_shannon
from .local.engine.choice import Engines
from .local.engine.protocol import Engine, Reading, Tokens
from .local.engine.shared_prefix import SharedPrefixEngine

# Logits held at once, for each of the two distributions under comparison.
_CPU_CHUNK_FLOATS = 7 << 20
_ACCELERATOR_CHUNK_FLOATS = 1 << 25


def leave_one_out_jsd(
    model: Any, prompt: Tokens, ablated_prompts: Sequence[Tokens], responses: Sequence[Tokens]
) -> list[Tensor]:
    """One float32 CPU tensor [ablations, tokens] per response, in nats, from 0 to ln 2.

    Entry [k, j] is the Jensen-Shannon divergence, over the full vocabulary, between the distributions of the
    response's token j after `prompt` and after `ablated_prompts[k]`, the response's earlier tokens held fixed.
    `model` is a transformers causal language model, and is left as it was found. Where shared-prefix attention is
    not known to be exact, a slower exact path is taken, with a logged warning.
    """
    return leave_one_out_on(Engines(model), prompt, ablated_prompts, responses)


def leave_one_out_on(
    engines: Engines, prompt: Tokens, ablated_prompts: Sequence[Tokens], responses: Sequence[Tokens]
) -> list[Tensor]:
    """The same for a caller with many groups: the engines keep packed weights and recent prompts between calls."""
    prompt, *ablated_prompts = (_checked(tokens, engines.vocabulary) for tokens in [prompt, *ablated_prompts])
    responses = [_checked(tokens, engines.vocabulary) for tokens in responses]
    if not prompt or not all(ablated_prompts):
        raise ValueError("every prompt needs at least one token, from which to predict a response's first")
    results = [torch.zeros(len(ablated_prompts), len(tokens), dtype=torch.float32) for tokens in responses]
    changed = [index for index, tokens in enumerate(ablated_prompts) if tokens != prompt]
    scored = [index for index, tokens in enumerate(responses) if tokens]
    if changed and scored:
        ablations, continuations = [ablated_prompts[index] for index in changed], [responses[index] for index in scored]
        engine = engines.for_length(max(map(len, [prompt, *ablations])) + max(map(len, continuations)))
        method = _all_at_once if isinstance(engine, SharedPrefixEngine) else _one_by_one
        chunk_floats = _CPU_CHUNK_FLOATS if engines.model.device.type == "cpu" else _ACCELERATOR_CHUNK_FLOATS
        divergences = method(engine, prompt, ablations, continuations, max(1, chunk_floats // engines.vocabulary))
        for index, divergence in zip(scored, divergences, strict=True):
            results[index][changed] = divergence.cpu()
    return results


def _all_at_once(
    engine: Engine, prompt: Tokens, ablations: Sequence[Tokens], responses: Sequence[Tokens], chunk: int
) -> Sequence[Tensor]:
    """Hidden states are small enough to keep for every ablation, so the full prompt's logits are computed once."""
    readings = [Reading(prompt, responses), *(Reading(tokens, responses, recurs=False) for tokens in ablations)]
    full, *ablated = engine.read(readings)
    return _compare(engine, full, ablated, chunk).split([len(tokens) for tokens in responses], dim=1)


def _one_by_one(
    engine: Engine, prompt: Tokens, ablations: Sequence[Tokens], responses: Sequence[Tokens], chunk: int
) -> Sequence[Tensor]:
    """These states are as wide as the vocabulary, so only one response's are held, under two prompts at a time."""
    results = []
    for response in responses:
        states = engine.read(Reading(tokens, [response]) for tokens in [prompt, *ablations])
        full = next(states)
        results.append(torch.cat([_compare(engine, full, [ablated], chunk) for ablated in states]))
    return results


def _compare(engine: Engine, full: Tensor, ablated: Sequence[Tensor], chunk: int) -> Tensor:
    chunks = [slice(start, start + chunk) for start in range(0, len(full), chunk)]
    parts = [
        jensen_shannon(engine.logits(full[rows]), (engine.logits(states[rows]) for states in ablated))
        for rows in chunks
    ]
    return torch.cat(parts, dim=1)


def _checked(tokens: Tokens, vocabulary: int) -> list[int]:
    ids = [int(token) for token in tokens]
    if outside := [token for token in ids if not 0 <= token < vocabulary]:
        raise ValueError(f"token id {outside[0]} is outside the model's vocabulary of {vocabulary}")
    return ids
