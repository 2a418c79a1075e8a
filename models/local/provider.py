"""A local causal model as a writer, a judge and a scorer."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from ...studies.model_spec import ModelSpec
from ..attribution import leave_one_out_on
from ..interface import Failure, Reply, Request, Response, TokenScores
from .chat_tokens import ChatTokens
from .draft import Draft
from .engine.architecture import cache_bytes_per_token, context_length
from .engine.choice import Engines
from .engine.memory import free_bytes
from .engine.protocol import Engine
from .judging import Case, Scales, judge
from .loading import load_causal_model, loading
from .overflow import OVERFLOW, overflowed
from .sampling import Sampler
from .spans import tokens_and_spans
from .writing import Sample, write

_BATCH_SIZE = 48


class LocalModel:
    """Keep one for as long as there is work: it remembers recent prompts from call to call."""

    def __init__(self, spec: ModelSpec, revision: str | None) -> None:
        self._spec = spec
        self._model, tokenizer = load_causal_model(spec, revision)
        with loading(spec):
            self._chat = ChatTokens(tokenizer)
            # A broken chat template should fail here, rather than in the middle of a stage.
            self._chat.prompt("a")
        self._engines = Engines(self._model)
        self._context = spec.context_length or context_length(self._model)

    def answer(self, requests: Mapping[str, Request], keep: Callable[[str, Reply | Failure], None]) -> None:
        tokenized = cache(lambda prompt: tuple(self._chat.prompt(prompt)))
        scales = cache(lambda fields: Scales(self._chat, fields))
        calls: defaultdict[Engine, list[Sample | Case]] = defaultdict(list)
        for key, request in requests.items():
            prompt = tokenized(request.prompt)
            if any(field.kind == "score" for field in request.fields):
                call = Case(key, prompt, scales(request.fields))
            else:
                draft = Draft(self._chat, request.fields, request.sampling)
                call = Sample(key, prompt, draft, Sampler(key, request.sampling))
            if failure := self._too_long(len(prompt), call.most_tokens - len(prompt)):
                keep(key, failure)
            else:
                calls[self._engines.for_length(call.most_tokens)].append(call)
        for engine, own in calls.items():
            cache_tokens = free_bytes(self._model.device) // 2 // cache_bytes_per_token(self._model)
            samples = [call for call in own if isinstance(call, Sample)]
            write(engine, self._chat, samples, keep, self._spec.batch_size or _BATCH_SIZE, cache_tokens)
            judge(engine, [call for call in own if isinstance(call, Case)], keep)

    def attribute(
        self, prompt: str, ablated_prompts: Sequence[str], responses: Sequence[Response]
    ) -> list[TokenScores] | Failure:
        full, *ablated = (self._chat.prompt(text) for text in [prompt, *ablated_prompts])
        located = [tokens_and_spans(self._chat, response) for response in responses]
        replies = [tokens for tokens, _ in located]
        if failure := self._too_long(max(map(len, [full, *ablated])), max(map(len, replies), default=0)):
            return failure
        divergences = leave_one_out_on(self._engines, full, ablated, replies)
        if any(map(overflowed, divergences)):
            return OVERFLOW
        dtype = str(self._model.dtype).removeprefix("torch.")
        return [
            TokenScores(tuple(tokens), tuple(spans), jsd.numpy(), dtype, len(full) + len(tokens))
            for (tokens, spans), jsd in zip(located, divergences, strict=True)
        ]

    def _too_long(self, prompt: int, reply: int) -> Failure | None:
        if self._context is None or prompt + reply <= self._context:
            return None
        return Failure(
            "prompt_too_long",
            f"a prompt of {prompt:,} tokens and a reply of up to {reply:,} exceed the "
            f"{self._context:,}-token context of {self._spec.title}",
        )
