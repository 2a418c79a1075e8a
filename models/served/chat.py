"""Chat completions: one call a request, under a JSON schema where the server takes one."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import Any

from pydantic import BaseModel
from pydantic import Field as Constraint

from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from ...studies.reasoning import under
from ..budget import Budget
from ..idea_form import answer_start
from ..identity import without_unset
from ..interface import Failure, Reply, Request
from ..json_schema import json_schema
from ..tokens import billed_tokens, estimated_tokens
from .faults import NAMES_SCHEMA, CallError
from .server import Server

# Parameters that a call can do without, and how a server's complaint names each.
_OPTIONAL = {"response_format": NAMES_SCHEMA, "seed": re.compile(r"\bseed\b")}
# A complaint that names no parameter may be a passing fault, so it takes this many to give one up.
_UNNAMED_COMPLAINTS = 3
_NAMES_REASONING = re.compile(r"reasoning|thinking|chat_template_kwargs", re.IGNORECASE)


class _Part(BaseModel):
    type: str = "text"
    text: str = ""
    thinking: Any = None


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: Any = None
    completion_tokens_details: Any = None


class _Completion(BaseModel):
    choices: list[_Choice] = Constraint(min_length=1)
    usage: _Usage | None = None


class ServedModel:
    def __init__(
        self, spec: ModelSpec, count_failed_attempt: Callable[[str], None], budget: Budget | None = None
    ) -> None:
        self._spec = spec
        self.server = Server(spec, count_failed_attempt, budget)
        self.read = _read_reasoned if spec.reasoning else _read
        self._left_out = frozenset({"response_format"} if spec.json_schema is False else ())
        self._taken: frozenset[str] = frozenset({"response_format"} if spec.json_schema else ())
        self._complaints: Counter[str] = Counter()

    def answer(self, requests: Mapping[str, Request], keep: Callable[[str, Reply | Failure], None]) -> None:
        # Equal prompts stay together, for the server's cache. Otherwise the order is mixed,
        # or one topic that always fails would end every run before the topics after it.
        keys = sorted(requests, key=lambda key: sha256(requests[key].prompt.encode(errors="replace")).digest())
        self.server.each(lambda key: keep(key, self._call(key, requests[key])), keys)

    def too_long(self, request: Request) -> Failure | None:
        context = self._spec.context_length
        if context and estimated_tokens(request.prompt) + (request.sampling.max_tokens or 0) > context:
            return Failure("prompt_too_long", f"{_sizes(request)}, but context_length is {context:,}")
        return None

    def most_tokens(self, body: Mapping[str, Any]) -> tuple[int, int]:
        """What a call cannot exceed, in and out: no token is shorter than a byte."""
        caps = [cap for name in ("max_tokens", "max_completion_tokens") if isinstance(cap := body.get(name), int)]
        if not (cap := max(caps, default=self._spec.context_length)) or cap < 0:
            raise IdeatraceError("a budget needs a cap on each reply: keep `max_tokens`, or set `context_length`")
        return len(json.dumps(body)), cap * (body.get("n") or 1)

    def _call(self, key: str, request: Request) -> Reply | Failure:
        if failure := self.too_long(request):
            return failure
        body, left_out = self.body(key, request), self._left_out
        evidence: Counter[str] = Counter()
        while True:
            sent = {name: value for name, value in body.items() if name not in left_out}
            try:
                reply = self.server.pay(
                    partial(self.most_tokens, sent),
                    partial(self.server.post, "/chat/completions", sent, self.read),
                    lambda reply: billed_tokens(reply, lambda: estimated_tokens(request.prompt)),
                )
            except CallError as error:
                suspects = [name for name in _OPTIONAL if name not in left_out | self._taken]
                if error.failure.status == "prompt_too_long":
                    return Failure("prompt_too_long", f"{_sizes(request)}; {error.failure.detail}")
                if error.failure.status != "rejected" or error.hopeless or error.code not in (400, 422, 500, 501):
                    return error.failure
                named = [name for name in suspects if _OPTIONAL[name].search(error.failure.detail)]
                # The switch is never left out: that would run the other condition under this one's name.
                if self._spec.reasoning and not named and _NAMES_REASONING.search(error.failure.detail):
                    advice = f"`reasoning: {self._spec.reasoning}` was refused; check it and `reasoning_api`"
                    return Failure("rejected", f"{advice}: {error.failure.detail}")
                if not suspects:
                    return error.failure
                evidence.update(dict.fromkeys(named, _UNNAMED_COMPLAINTS) or suspects[:1])
                left_out |= evidence.keys()
            else:
                # Only a success shows what the server takes: a complaint may have had another cause.
                self._taken |= _OPTIONAL.keys() - left_out
                self._complaints.update(evidence)
                self._left_out |= {n for n in evidence if self._complaints[n] >= _UNNAMED_COMPLAINTS} - self._taken
                refused = "response_format" in left_out and self._spec.json_schema is None
                return replace(reply, schema_refused=refused or None)

    def body(self, key: str, request: Request) -> dict[str, Any]:
        limit = self._spec.token_limit_field or ("max_completion_tokens" if self.server.is_openai else "max_tokens")
        schema = {"name": "answer", "strict": True, "schema": json_schema(request.fields)}
        body = {
            "model": self._spec.name,
            "messages": [{"role": "user", "content": request.prompt}],
            "temperature": request.sampling.temperature,
            "top_p": request.sampling.top_p,
            limit: request.sampling.max_tokens,
            "seed": int(key[:8], 16) % 2**31,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        if self._spec.json_schema is False:
            del body["response_format"]
        if self._spec.fixed_sampling:
            del body["temperature"], body["top_p"]
        return without_unset(body | under(self._spec.extra_body or {}, self._spec.reasoning_terms))


def _sizes(request: Request) -> str:
    prompt, reply = estimated_tokens(request.prompt), request.sampling.max_tokens or 0
    return f"the prompt has about {prompt:,} tokens and the reply may take {reply:,}"


def _read(payload: Any) -> Reply:
    if not isinstance(payload, dict) or not payload.get("choices"):
        raise ValueError(payload)
    completion = _Completion.model_validate(payload)
    choice, usage = completion.choices[0], completion.usage or _Usage()
    if choice.finish_reason in ("error", "abort"):
        raise ValueError(f"the server gave up midway ({choice.finish_reason})")
    message = choice.message or _Message()
    text = message.content or message.refusal or ""
    if isinstance(text, list):
        text = "".join(part.text for part in text if part.type == "text")
    refused = message.refusal or choice.finish_reason == "content_filter"
    reasoning = message.reasoning or message.reasoning_content
    return Reply(
        # JSON can carry half of a surrogate pair, which no table can hold.
        text=text.encode(errors="replace").decode(),
        format="json",
        finish="refusal" if refused else "length" if choice.finish_reason == "length" else "stop",
        input_tokens=usage.prompt_tokens or 0,
        output_tokens=(usage.completion_tokens or 0) + _uncounted(usage),
        reasoning=str(reasoning) if reasoning else None,
    )


def _uncounted(usage: _Usage) -> int:
    """Some servers count reasoning only in the total, and some models reason unasked."""
    if isinstance(usage.total_tokens, int) and usage.prompt_tokens and usage.completion_tokens:
        return max(0, usage.total_tokens - usage.prompt_tokens - usage.completion_tokens)
    return 0


def _read_reasoned(payload: Any) -> Reply:
    """Also what shows whether the model reasoned, with a think block that leads the text moved out of it."""
    reply, completion = _read(payload), _Completion.model_validate(payload)
    usage, message = completion.usage or _Usage(), completion.choices[0].message or _Message()
    details = usage.completion_tokens_details
    counted = details.get("reasoning_tokens") if isinstance(details, dict) else None
    # An answer may itself quote the closing tag, and a block that was cut has none.
    start = 0 if reply.text.lstrip().startswith(("{", "```")) else answer_start(reply.text)
    if not start and reply.text.lstrip().startswith("<think>"):
        start = len(reply.text)
    parts = (
        [str(part.thinking) for part in message.content if part.thinking] if isinstance(message.content, list) else []
    )
    return replace(
        reply,
        text=reply.text[start:],
        reasoning=reply.reasoning or reply.text[:start] or "".join(parts) or None,
        reasoning_tokens=counted or _uncounted(usage) or None,
    )
