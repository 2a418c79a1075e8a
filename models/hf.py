"""The `hf` provider: a transformers model in this process, as a writer, a judge and a scorer."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import Any

from jinja2 import TemplateError

from ..studies.model_spec import ModelSpec
from .attribution import leave_one_out_on, log_probabilities
from .interface import ChatVariables, Failure, Growing, Measure, Reply, Request, Response, ScoredPrompt, TokenScores
from .local.chat_tokens import ChatTokens, tokens_and_spans
from .local.draft import ReplyDraft, TextDraft
from .local.engine.architecture import context_length
from .local.engine.choice import Engines, NoMemoryError
from .local.engine.int8 import precision_of
from .local.engine.protocol import OVERFLOW, Engine, overflowed
from .local.judging import JudgeCall, ScoreTokens, judge
from .local.loading import load_causal_model, loading
from .local.thinking import Thinking, ThinkingDraft
from .local.writing import Sample, Sampler, write
from .tokens import exceeds_context


class LocalModel:
    """Keep one for as long as there is work: it remembers recent prompts from call to call."""

    def __init__(self, spec: ModelSpec, revision: str | None, loaded: tuple[Any, Any] | None = None) -> None:
        self._spec = spec
        self._model, tokenizer = loaded or load_causal_model(spec, revision)
        with loading(spec):
            self._chat = ChatTokens(tokenizer)
            # A broken chat template should fail here, rather than in the middle of a stage.
            self._chat.prompt("a")
        self._engines = Engines(self._model, spec.memory_gb)
        self._too_long = partial(exceeds_context, spec.title, spec.context_length or context_length(self._model.config))

    def answer(
        self,
        requests: Mapping[str, Request],
        keep: Callable[[str, Reply | Failure], None],
        growing: Growing | None = None,
    ) -> None:
        thinking = Thinking(self._chat, self._spec) if self._spec.thinks else None
        tokenized = cache(lambda prompt: tuple(self._chat.prompt(prompt, thinking.variables if thinking else None)))
        scales = cache(lambda fields: ScoreTokens(self._chat, fields))
        fitting: list[Sample | JudgeCall] = []
        for key, request in requests.items():
            prompt = tokenized(request.prompt)
            if any(field.kind == "score" for field in request.fields):
                call = JudgeCall(key, prompt, scales(request.fields))
            elif not (request.fields or thinking):
                draft = TextDraft(self._chat, request.sampling, prompt[-1:])
                call = Sample(key, prompt[:-1], draft, Sampler(key, request.sampling))
            else:
                fields, sampling = request.fields, request.sampling
                draft = ReplyDraft(self._chat, fields, sampling) if fields else TextDraft(self._chat, sampling)
                begun = (prompt[:-1], ThinkingDraft(thinking, prompt[-1], draft)) if thinking else (prompt, draft)
                call = Sample(key, *begun, Sampler(key, request.sampling))
            if failure := self._too_long(len(prompt), call.most_tokens - len(prompt)):
                keep(key, failure)
            else:
                fitting.append(call)
        calls: defaultdict[tuple[Engines, Engine], dict[str, Sample | JudgeCall]] = defaultdict(dict)
        # Longest first, so that an unknown architecture is checked once.
        for call in sorted(fitting, key=lambda call: -call.most_tokens):
            # Inputs of 8 bits would add noise to a score that is read from probabilities.
            engines = self._scoring if isinstance(call, JudgeCall) and self._spec.dtype == "int8" else self._engines
            calls[engines, engines.within_memory(partial(engines.for_length, call.most_tokens))][call.key] = call
        for (engines, engine), own in calls.items():
            self._finish(engines, engine, own, keep, growing)

    def _finish(
        self,
        engines: Engines,
        engine: Engine,
        calls: dict[str, Sample | JudgeCall],
        keep: Callable[[str, Reply | Failure], None],
        growing: Growing | None,
    ) -> None:
        """A sample keeps its draft when memory runs out, and goes on from there in a smaller batch."""

        def done(key: str, result: Reply | Failure) -> None:
            keep(key, result)
            del calls[key]

        def the_rest() -> None:
            budget = engines.budget
            samples = [call for call in calls.values() if isinstance(call, Sample)]
            batch_size = budget.halved(min(self._spec.batch_size or self._spec.provider.batch_size, len(samples)))
            write(engine, samples, done, batch_size, budget.sample_tokens, growing)
            judge(engine, [call for call in calls.values() if isinstance(call, JudgeCall)], done)

        engines.within_memory(the_rest)

    @cached_property
    def _scoring(self) -> Engines:
        return self._engines.within_memory(self._engines.for_scoring)

    def attribute(
        self,
        prompt: ScoredPrompt,
        others: Sequence[ScoredPrompt],
        responses: Sequence[Response],
        variables: ChatVariables = None,
        measure: Measure = "divergence",
    ) -> list[TokenScores | Failure]:
        try:
            full, *ablated = (self._chat.prompt(text, variables) for text in [prompt, *others])
        except TemplateError as error:
            return [Failure("rejected", f"its chat template refuses a record's messages: {error}")] * len(responses)
        longest = max(map(len, [full, *ablated]))
        located = [tokens_and_spans(self._chat, response) for response in responses]
        replies = [self._chat.lead_in(r, variables) + tokens for r, (tokens, _) in zip(responses, located, strict=True)]
        results: dict[int, TokenScores | Failure] = {
            index: failure for index, reply in enumerate(replies) if (failure := self._too_long(longest, len(reply)))
        }
        fitting = {index: reply for index, reply in enumerate(replies) if index not in results}
        try:
            if measure == "likelihood":
                found = log_probabilities(self._scoring, [full, *ablated], list(fitting.values()))
            else:
                found = leave_one_out_on(self._scoring, full, ablated, list(fitting.values()))
        except NoMemoryError as error:
            return [Failure("unavailable", str(error))] * len(responses)
        dtype = precision_of(self._model)
        slowed = self._scoring.hindrance(longest + max(map(len, fitting.values()))) if fitting else None
        for index, values in zip(fitting, found, strict=True):
            tokens, spans = located[index]
            own = values[:, values.shape[1] - len(tokens) :].numpy()
            scores = TokenScores(tuple(tokens), tuple(spans), own, dtype, len(full) + len(tokens), slowed)
            results[index] = OVERFLOW if overflowed(values) else scores
        return [results[index] for index in range(len(responses))]
