"""Attributes groups of replies through the ledger, one result per reply."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..studies.errors import IdeatraceError
from ..studies.model_spec import ModelSpec
from ..warehouse.ledger import Entry, digest
from .calls import Calls, estimated_tokens
from .interface import Failure, Response, TokenScores


@dataclass(frozen=True)
class Group:
    """Replies to one prompt, and that prompt without each paper in turn."""

    prompt: str
    ablated_prompts: tuple[str, ...]
    responses: tuple[Response, ...]


def stored_scores(entry: Entry) -> TokenScores:
    token_ids = tuple(entry.value["token_ids"])
    jsd = np.frombuffer(entry.data, "<f4").reshape(-1, len(token_ids))
    spans = tuple((start, end) for start, end in entry.value["spans"])
    return TokenScores(token_ids, spans, jsd, entry.value["dtype"], entry.input_tokens)


def score(calls: Calls, spec: ModelSpec, groups: Sequence[Group]) -> list[str | Failure]:
    """For each response, in order: the key of its scores in the ledger, or why there are none."""
    count = sum(len(group.responses) for group in groups)
    try:
        results = _score(calls, spec, groups) if count else []
    except IdeatraceError as error:
        results = [Failure("unavailable", str(error))] * count
    calls.report(spec, (result for result in results if isinstance(result, Failure)), count)
    return list(results)


def _score(calls: Calls, spec: ModelSpec, groups: Sequence[Group]) -> Sequence[str | Failure]:
    identity = calls.identities.of(spec)
    keys: list[str] = []
    work: dict[str, tuple[Group, Response]] = {}
    for group in groups:
        context = digest(identity, group.prompt, group.ablated_prompts)
        for response in group.responses:
            keys.append(digest("attribution", context, response.text, response.token_ids))
            work[keys[-1]] = (group, response)

    failures: dict[str, Failure] = {}
    with calls.missing(spec, keys, lambda key: (_tokens_read(*work[key]), 0)) as missing:
        by_group: dict[Group, list[str]] = {}
        for key in missing:
            by_group.setdefault(work[key][0], []).append(key)
        try:
            for group, members in by_group.items():
                failures |= _score_group(calls, spec, group, {key: work[key][1] for key in members})
        except IdeatraceError as error:
            failures = dict.fromkeys(calls.ledger.missing(missing), Failure("unavailable", str(error))) | failures
    return [failures.get(key, key) for key in keys]


def _score_group(calls: Calls, spec: ModelSpec, group: Group, responses: dict[str, Response]) -> dict[str, Failure]:
    scored = calls.scorer(spec).attribute(group.prompt, group.ablated_prompts, list(responses.values()))
    if not isinstance(scored, Failure) and not all(np.isfinite(scores.jsd).all() for scores in scored):
        scored = Failure("rejected", "a divergence is not a number; try dtype: float32")
    if isinstance(scored, Failure):
        calls.advance(len(responses))
        return dict.fromkeys(responses, scored)
    calls.keep(spec, [_entry(key, scores) for key, scores in zip(responses, scored, strict=True)])
    return {}


def _entry(key: str, scores: TokenScores) -> Entry:
    value = {"token_ids": scores.token_ids, "spans": scores.spans, "dtype": scores.dtype}
    return Entry(key, value, scores.jsd.astype("<f4").tobytes(), scores.input_tokens)


def _tokens_read(group: Group, response: Response) -> int:
    """A reply is read once per prompt. Its group shares the prompts, and an ablation reuses about half of one."""
    passes = len(group.ablated_prompts) + 1
    prompts = estimated_tokens(group.prompt) * (passes + 1) // 2
    return passes * estimated_tokens(response.text) + prompts // len(group.responses)
