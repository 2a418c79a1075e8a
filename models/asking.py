"""Asks a model until its reply parses, a bounded number of times. Every attempt is a call of its own in the ledger."""

import math
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

from ..studies.errors import IdeatraceError
from ..studies.model_spec import ModelSpec, able_to_judge
from ..studies.providers import NARROWING
from ..warehouse.ledger import Entry, digest, digests
from ..warehouse.records.batches import Batches
from .call_kinds import Kind, Used
from .call_notes import fill_in_requests, note_calls
from .calls import Calls, outage
from .identity import local_context
from .interface import NOT_SENT, Failure, Reply, Request, Sampling, without_unset
from .keys import Keys
from .replies.idea_form import answer_start
from .replies.parsing import LONGEST_REPLY, Answer, MalformedError, parse
from .replies.reasoning import cut_while_thinking, reasoning_notes, thinking_limit, with_answer
from .replies.reference_form import REFERENCES_FORM, listed_references
from .served.faults import CallError
from .tokens import LEAST_CUT, cut_prompt, estimated_tokens, held_tokens, planned_tokens, reply_entry, too_long

# Statuses that another run will not change. Any other but `ok` is tried again.
FINAL_FAILURES = ("truncated", "refused", "malformed")
PLANNED = "planned"
TOKENS_PER_SENTENCE = 30
# No server's context is smaller.
_SHORT_PROMPT = 512
# Of a reply that is too long.
_SHOWN_CHARACTERS = 2000
WINDOW, LEAST_CALLS, LEAST_PROMPTS = 200, 30, 5


@dataclass(frozen=True)
class Outcome:
    """How a request ended. `attempts` counts the replies; `key` and `reply` are the last usable or else last one's."""

    status: str
    attempts: int = 0
    detail: str | None = None
    key: str | None = None
    reply: Reply | None = None
    answer: Answer | None = None
    # Those of all its replies.
    keys: tuple[str, ...] = ()


class FailureWatch:
    """Tells when a model's calls are mostly failing, so that the rest are not paid for.

    The failures among the last calls must be three standard errors above the share `most`, so chance stops nothing.
    They must also be of several of the `prompts`: one that always fails says nothing of the others.
    """

    def __init__(self, most: float, prompts: int) -> None:
        self._most, self._least_prompts = most, min(LEAST_PROMPTS, prompts)
        self._last: deque[str | None] = deque(maxlen=WINDOW)
        self._lock = threading.Lock()
        self.verdict: Failure | None = None

    def require_working(self) -> None:
        if self.verdict:
            raise CallError(self.verdict)

    def see(self, prompt: str, status: str, detail: str | None) -> None:
        with self._lock:
            self._last.append(None if status == "ok" else prompt)
            if self.verdict or status == "ok" or (calls := len(self._last)) < LEAST_CALLS:
                return
            failed = [one for one in self._last if one is not None]
            limit = calls * self._most + 3 * math.sqrt(calls * self._most * (1 - self._most))
            if len(failed) > limit and len(set(failed)) >= self._least_prompts:
                self.verdict = Failure(
                    "unavailable",
                    f"{NOT_SENT}, after {len(failed)} of {calls} calls failed (`most_failures: 1` goes on regardless), "
                    f"the last as {status}: {detail}",
                )


def sampling_for(spec: ModelSpec, defaults: Sampling) -> Sampling:
    """The model's own settings over the stage's, without those that its provider does not read."""
    chosen = asdict(defaults) | without_unset(spec.model_dump(include={"temperature", "top_p", "max_tokens"}))
    unread = dict.fromkeys(() if spec.provider.writes_fields else ("sentences", "field_tokens", "cut_fields"))
    narrowed = spec.is_served and spec.server.narrows and not spec.server_sampling and chosen["temperature"]
    if spec.temperature is not None or "temperature" in (spec.extra_body or ()):
        chosen["retry_temperature"] = None
    return Sampling(**chosen | unread | {"unnarrowed": True if narrowed else None})


def stored_reply(entry: Entry) -> Reply:
    ids = {name: tuple(entry.value[name]) for name in ("token_ids", "reasoning_ids", "not_set") if name in entry.value}
    return with_answer(Reply(**entry.value | ids))


def ask(calls: Calls, spec: ModelSpec, requests: Sequence[Request], attempts: int) -> list[Outcome]:
    """One outcome per request, in order. A model that cannot be reached gives outcomes, not an error."""
    if any(field.kind == "score" for request in requests for field in request.fields):
        try:
            able_to_judge(spec)
        except ValueError as error:
            raise IdeatraceError(str(error)) from None
    outcomes = [Outcome(PLANNED)] * len(requests)
    replies: list[Reply] = []
    pending = list(range(len(requests)))
    unanswered: dict[int, Failure] = {}
    key_of: list[Callable[[int], str]] = []
    used: dict[int, Used] = {}
    watch = FailureWatch(spec.most_failures if spec.is_served else 1, len({request.prompt for request in requests}))
    for attempt in range(attempts):
        if not pending:
            break
        try:
            identity = calls.identities.of(spec) | without_unset({"reasoning": spec.reasoning_terms or None})
        except IdeatraceError as error:
            unanswered = dict.fromkeys(pending, Failure("unavailable", str(error)))
            break
        made_by = Keys(calls, spec, identity).made_by
        key_of = key_of or [made_by(partial(_keys, request=request, seed=calls.seed)) for request in requests]
        keys = {index: key_of[index](attempt) for index in pending}
        keyed = {key: _as_sent(requests[index], attempt) for index, key in keys.items()}
        read: dict[str, Outcome] = {}
        note_calls(calls, spec, requests, attempt, keys)
        failures = _fill(calls, spec, identity, keyed, watch, None if attempt else read, attempts - attempt - 1)
        entries = calls.ledger.get(keys.values())
        ended: dict[str, Outcome | Failure] = dict(failures)
        for index, key in keys.items():
            if key in entries:
                reply, outcome = stored_reply(entries[key]), read.get(key)
                if outcome is None or outcome.reply != reply:
                    outcome = _read(spec, key, reply, requests[index], attempt + 1)
                stays = outcomes[index].status == "ok" != outcome.status
                outcomes[index] = replace(outcomes[index], attempts=attempt + 1) if stays else outcome
                replies.append(reply)
                used[index] = used.get(index, Used()).after(entries[key])
                ended[key] = outcome
            elif key in failures:
                unanswered[index] = failures[key]
            else:
                outcomes[index] = Outcome(PLANNED, attempt)
        fill_in_requests(calls, spec, keyed)
        note_calls(calls, spec, requests, attempt, keys, {k: (e.status, e.detail) for k, e in ended.items()})
        usable = [i for i in pending if outcomes[i].status == "ok" and attempt + 1 < attempts]
        again = _asked_again(calls, {index: key_of[index](attempt + 1) for index in usable})
        pending = [i for i in pending if i in again or (i not in unanswered and outcomes[i].status in FINAL_FAILURES)]
    for index, failure in unanswered.items():
        outcomes[index] = Outcome(failure.status, outcomes[index].attempts, failure.detail)
    for index, outcome in enumerate(outcomes):
        if outcome.attempts:
            outcomes[index] = replace(outcome, keys=tuple(map(key_of[index], range(outcome.attempts))))
    if calls.kinds:
        for index, key_at in enumerate(key_of):
            request, settled = requests[index], outcomes[index].status in ("ok", *FINAL_FAILURES)
            kind = Kind(calls.table, spec.title, request.kind)
            calls.kinds.see(kind, request.prompt, key_at(0), used[index] if settled else None)
    calls.report(spec, unanswered.values(), len(requests))
    if spec.is_served:
        calls.notes.extend(
            _server_notes(spec, [(r, o.reply) for r, o in zip(requests, outcomes, strict=True) if o.reply])
        )
    calls.notes.extend(reasoning_notes(spec, requests, replies))
    return outcomes


def _as_sent(request: Request, attempt: int) -> Request:
    warmer = request.sampling.retry_temperature
    return replace(request, sampling=replace(request.sampling, temperature=warmer)) if attempt and warmer else request


def _asked_again(calls: Calls, keys: Mapping[int, str]) -> set[int]:
    """Those whose next attempt is in the ledger, from a release that could not read this one.

    The later reply is the one that was embedded, judged and rated, so it stays the result.
    """
    # A key that is noted and absent would count as a call that the run left outstanding.
    with calls.ledger.noting(set()):
        absent = set(calls.ledger.missing(keys.values()))
    return {index for index, key in keys.items() if key not in absent}


def _server_notes(spec: ModelSpec, answered: Sequence[tuple[Request, Reply]]) -> Iterator[str]:
    """What a server did that may change the meaning of its replies."""
    counts = {
        "were written without a JSON schema, which the server refused": (r.schema_refused for _, r in answered),
        "were written at the server's own temperature, as it refused ours": (
            "temperature" in (reply.not_set or ()) for _, reply in answered
        ),
        "came without token counts, so their spend is estimated": (not r.input_tokens for _, r in answered),
        "count far fewer tokens than their prompts have, so their spend may be too low": (
            0 < reply.input_tokens < LEAST_CUT and estimated_tokens(request.prompt) > _SHORT_PROMPT
            for request, reply in answered
        ),
    }
    for doubt, flags in counts.items():
        if count := sum(map(bool, flags)):
            yield f"Of {len(answered):,} replies from {spec.title}, {count:,} {doubt}."
    for names, count in Counter(_not_set(spec, *pair) for pair in answered).items():
        if names:
            yield (
                f"Of {len(answered):,} replies from {spec.title}, {count:,} were sampled under the server's own "
                f"{', '.join(names)}, which may have made them less diverse."
            )
    if len(providers := Counter(reply.provider for _, reply in answered if reply.provider)) > 1:
        told = ", ".join(f"{name} ({count:,})" for name, count in sorted(providers.items()))
        yield f"{spec.title} was answered by several providers, whose copies of the model may differ: {told}."


def _not_set(spec: ModelSpec, request: Request, reply: Reply) -> tuple[str, ...]:
    """The settings by which the server may have narrowed the study's sampling."""
    sampling = request.sampling
    if not (spec.server.narrows and sampling.temperature):
        return ()
    if sampling.unnarrowed:
        return reply.not_set or ()
    given = {*(spec.extra_body or ()), *(["top_p"] if sampling.top_p else ())} - {*spec.server.ignores}
    return tuple(name for name in ("top_p", *NARROWING) if name not in given)


def _keys(identity: object, request: Request, seed: int) -> Callable[[int], str]:
    """The ledger's key of each attempt."""
    fields = [(field.name, field.label, field.kind, field.low, field.high, *field.openings) for field in request.fields]
    sampling = without_unset(vars(request.sampling))
    return digests("reply", identity, request.prompt, fields, sampling, seed, request.draw)


def _fill(
    calls: Calls,
    spec: ModelSpec,
    identity: object,
    requests: Mapping[str, Request],
    watch: FailureWatch,
    read: dict[str, Outcome] | None,
    retries: int,
) -> dict[str, Failure]:
    """First attempts are `read` as they arrive, for the watch. Later ones are those that failed before."""
    failures: dict[str, Failure] = {}

    def see(key: str, result: Reply | Failure) -> None:
        if isinstance(result, Failure):
            failures[key] = result
            if result.status in ("unavailable", "rejected") and not result.detail.startswith(NOT_SENT):
                watch.see(requests[key].prompt, result.status, result.detail)
        elif spec.is_served:
            outcome = Outcome("ok")
            if read is not None:
                outcome = read[key] = _read(spec, key, with_answer(result), requests[key], 1)
            watch.see(requests[key].prompt, outcome.status, outcome.detail)

    def keep(key: str, result: Reply | Failure) -> None:
        if isinstance(result, Failure):
            calls.fail()
        else:
            calls.keep(spec, [reply_entry(key, result, lambda: estimated_tokens(requests[key].prompt))])
        if not watch.verdict:
            see(key, result)
        watch.require_working()

    def size(key: str) -> tuple[int, ...]:
        return *planned_tokens(spec, requests[key]), 0, 0, retries, held_tokens(spec, requests[key])

    if calls.estimates is not None:
        failures = _overflowing(calls, spec, requests)
        requests = {key: request for key, request in requests.items() if key not in failures}
    with calls.missing(spec, requests, size) as missing:
        try:
            if missing and spec.is_served:
                watch.require_working()
                missing = _through_batches(calls, spec, digest(identity), {key: requests[key] for key in missing}, see)
            if missing:
                calls.answer(spec, {key: requests[key] for key in missing}, keep)
        except Exception as error:
            return dict.fromkeys(missing, outage(error)) | failures
    return failures


def _overflowing(calls: Calls, spec: ModelSpec, requests: Mapping[str, Request]) -> dict[str, Failure]:
    """For a plan: the calls still to come that cannot fit the model's context, where that is known."""
    if (spec.is_served and not spec.context_length) or not (absent := calls.ledger.missing(requests)):
        return {}
    context = None if spec.is_served else local_context(spec, calls.identities.commit(spec))
    return {key: failure for key in absent if (failure := too_long(spec, requests[key], context))}


def _through_batches(
    calls: Calls,
    spec: ModelSpec,
    identity: str,
    requests: Mapping[str, Request],
    see: Callable[[str, Reply | Failure], None],
) -> list[str]:
    """Gives the keys that are left to call directly. A batch is paid for, so it is awaited even with `batch` off."""
    records = Batches(calls.home.records)
    # An imported study and the home's own keep their results apart, so neither may collect the other's.
    earlier = [batch for batch in records.open() if batch.identity == identity]
    earlier = [batch for batch in earlier if calls.home.results(batch.account.study) == calls.home.results(calls.study)]
    if not (earlier or spec.batch):
        return list(requests)
    from .served.batch import BatchQueue

    queue = BatchQueue(calls.meter(spec), records, identity, calls.begin)
    queue.resume(earlier, requests)
    if spec.batch:
        queue.answer(requests)
    for key in requests.keys() & queue.results.keys():
        see(key, queue.results[key])
    left = [key for key in requests if key not in queue.results]
    calls.begin(spec.title, len(requests), len(requests) - len(left))
    if calls.budget:
        calls.budget.recount()
    return left


def _read(spec: ModelSpec, key: str, reply: Reply, request: Request, attempts: int) -> Outcome:
    status, detail, answer = "ok", None, None
    if len(reply.text) > LONGEST_REPLY:
        status, detail = "malformed", f"the reply is longer than the limit of {LONGEST_REPLY:,} characters"
        reply = replace(reply, text=reply.text[:_SHOWN_CHARACTERS])
    elif spec.is_served and (cut := cut_prompt(spec, request, reply)):
        status, detail = "prompt_too_long", f"{cut}; raise its context, and give the model a new `revision`"
    elif cut_while_thinking(spec, reply):
        status = "truncated"
        detail = f"the thinking reached its limit; raise attempts, or {thinking_limit(spec)}, which repeats all calls"
    elif request.fields == REFERENCES_FORM and (listed := listed_references(reply)) is not None:
        answer = Answer({"references": listed})
    elif reply.finish == "length":
        limit = "max_tokens" if reply.format == "json" else "field_tokens or max_tokens"
        status, detail = (
            "truncated",
            f"the reply reached its limit; raise attempts, or {limit}, which repeats all calls",
        )
    elif reply.finish == "refusal":
        status, detail = "refused", "the model refused, or a filter withheld its reply"
    elif not request.fields:
        text = reply.text[answer_start(reply.text) :].strip()
        status, detail, answer = ("ok", None, Answer({"text": text})) if text else ("malformed", "it is empty", None)
    elif request.fields == REFERENCES_FORM:
        status, detail = "malformed", "no whole reference in JSON"
    else:
        try:
            answer = parse(reply.text, reply.format, request.fields)
        except MalformedError as error:
            status, detail = "malformed", str(error)
    return Outcome(status, attempts, detail, key, reply, answer)
