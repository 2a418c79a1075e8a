"""Scores groups of replies through the ledger, one result per reply."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..studies.errors import IdeatraceError
from ..studies.model_spec import ModelSpec
from ..warehouse.ledger import Entry, digest
from .calls import Calls, outage
from .interface import ChatVariables, Failure, Measure, Response, ScoredPrompt, ScoringCall, TokenScores, without_unset
from .tokens import estimated_tokens

# The key of a response's scores in the ledger, or why it has none.
Scored = str | Failure


@dataclass(frozen=True, eq=False)
class Group:
    """Replies under the same prompts. `prompts` renders them when asked, as they are too many to hold.

    `guests` are scored into the ledger while the prompts are being read anyway, for another table to ask for.
    """

    scorer: ModelSpec
    prompts: Callable[[], Sequence[ScoredPrompt]]
    responses: Sequence[Response]
    variables: ChatVariables = None
    measure: Measure = "divergence"
    guests: Sequence[Response] = ()


def stored_scores(entry: Entry) -> TokenScores:
    token_ids = tuple(entry.value["token_ids"])
    values = np.frombuffer(entry.data, "<f4").reshape(-1, len(token_ids))
    spans = tuple((start, end) for start, end in entry.value["spans"])
    return TokenScores(token_ids, spans, values, entry.value["dtype"], entry.input_tokens, entry.value.get("slowed"))


def score(calls: Calls, groups: Sequence[Group]) -> list[list[Scored]]:
    """For each group, a result for each response. Scorers take turns, so that each is loaded once."""
    by_scorer: dict[str, list[Group]] = {}
    for group in groups:
        by_scorer.setdefault(group.scorer.model_dump_json(), []).append(group)
    results: dict[Group, list[Scored]] = {}
    for own in by_scorer.values():
        try:
            results |= _score(calls, own[0].scorer, own)
        except IdeatraceError as error:
            results |= {group: [outage(error)] * len(group.responses) for group in own}
        ended = [result for group in own for result in results[group]]
        calls.report(own[0].scorer, (result for result in ended if isinstance(result, Failure)), len(ended))
    return [results[group] for group in groups]


def _score(calls: Calls, spec: ModelSpec, groups: Sequence[Group]) -> dict[Group, list[Scored]]:
    identity = calls.identities.of(spec)
    keys: dict[Group, list[str]] = {}
    work: dict[str, tuple[Group, Response]] = {}
    sizes: dict[str, tuple[int, ...]] = {}
    for group in groups:
        prompts = group.prompts()
        context = digest(identity, prompts, group.variables)
        responses = [*group.responses, *group.guests]
        own = [_key(group.measure, context, response) for response in responses]
        keys[group], lengths = own[: len(group.responses)], [estimated_tokens(str(prompt)) for prompt in prompts]
        for key, response in zip(own, responses, strict=True):
            work[key], sizes[key] = (group, response), _size(group.measure, lengths, response, len(responses))

    failures: dict[str, Failure] = {}
    with calls.missing(spec, work, sizes.__getitem__) as missing:
        by_group: dict[Group, dict[str, Response]] = {}
        for key in missing:
            by_group.setdefault(work[key][0], {})[key] = work[key][1]

        def keep(group: Group, scored: Sequence[TokenScores | Failure]) -> None:
            results = dict(zip(by_group[group], scored, strict=True))
            failures.update({key: result for key, result in results.items() if isinstance(result, Failure)})
            entries = [_entry(key, found) for key, found in results.items() if isinstance(found, TokenScores)]
            calls.keep(spec, entries)
            calls.fail(len(results) - len(entries))

        units = ((group, _arguments(group, responses)) for group, responses in by_group.items())
        try:
            if missing and (workers := calls.workers(spec)):
                workers.attribute_each(units, keep)
            else:
                for group, arguments in units:
                    keep(group, calls.scorer(spec).attribute(*arguments))
        except Exception as error:
            failures = dict.fromkeys(calls.ledger.missing(missing), outage(error)) | failures
    return {group: [failures.get(key, key) for key in own] for group, own in keys.items()}


def _key(measure: Measure, context: str, response: Response) -> str:
    kind = "attribution" if measure == "divergence" else measure
    thought = () if response.reasoning_ids is None else (response.reasoning_ids,)
    return digest(kind, context, response.text, response.token_ids, response.reasoning, *thought)


def _arguments(group: Group, responses: Mapping[str, Response]) -> ScoringCall:
    prompt, *others = group.prompts()
    return prompt, others, list(responses.values()), group.variables, group.measure


def _entry(key: str, scores: TokenScores) -> Entry:
    value = {"token_ids": scores.token_ids, "spans": scores.spans, "dtype": scores.dtype, "slowed": scores.slowed}
    return Entry(key, without_unset(value), scores.values.astype("<f4").tobytes(), scores.input_tokens)


def _size(measure: Measure, prompts: Sequence[int], response: Response, group_size: int) -> tuple[int, int, int, int]:
    """A reply is read once per prompt. Its group shares the prompts, and an ablation reuses about half of one."""
    if len(prompts) == 1:
        return 0, 0, 0, 0
    reply = estimated_tokens(response.text + (response.reasoning or ""))
    shared = prompts[0] * len(prompts) // 2 if measure == "divergence" else sum(prompts)
    scored = len(prompts) * reply
    return scored + shared // group_size, 0, scored, max(prompts) + reply
