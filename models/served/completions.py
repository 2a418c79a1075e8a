"""Reads a chat completion."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel
from pydantic import Field as Constraint

from ...studies.servers import NARROWING
from ..interface import Reply
from ..replies.idea_form import answer_start
from ..replies.parsing import LONGEST_REPLY
from .usage import count, counted, named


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


class _Completion(BaseModel):
    choices: list[_Choice] = Constraint(min_length=1)


def read_reply(payload: Any, with_reasoning: bool) -> Reply:
    """Raises ValueError for what is no completion. `with_reasoning` also notes what shows that the model reasoned."""
    if not isinstance(payload, dict) or not payload.get("choices"):
        raise ValueError(payload)
    choice, usage = _Completion.model_validate(payload).choices[0], counted(payload)
    if choice.finish_reason in ("error", "abort"):
        raise ValueError(f"the server gave up midway ({choice.finish_reason})")
    message = choice.message or _Message()
    text = message.content or message.refusal or ""
    if isinstance(text, list):
        text = "".join(part.text for part in text if part.type == "text")
    refused = message.refusal or choice.finish_reason == "content_filter"
    reasoning = message.reasoning or message.reasoning_content
    reply = Reply(
        # One character past the limit shows that it was passed. JSON can carry half of a surrogate pair.
        text=text[: LONGEST_REPLY + 1].encode(errors="replace").decode(),
        format="json",
        finish="refusal" if refused else "length" if choice.finish_reason == "length" else "stop",
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        reasoning=str(reasoning) if reasoning else None,
        model=named(payload, "model"),
        provider=named(payload, "provider"),
        # Ollama tells what it is on any port.
        not_set=NARROWING if payload.get("system_fingerprint") == "fp_ollama" else None,
    )
    return _with_reasoning(reply, message, payload.get("usage")) if with_reasoning else reply


def _with_reasoning(reply: Reply, message: _Message, usage: Any) -> Reply:
    """A think block that leads the text is moved out of it."""
    details = usage.get("completion_tokens_details") if isinstance(usage, dict) else None
    written = count(usage, "completion_tokens")
    # An answer may itself quote the closing tag, and a block that was cut has none.
    start = 0 if reply.text.lstrip().startswith(("{", "```")) else answer_start(reply.text)
    if not start and reply.text.lstrip().startswith("<think>"):
        start = len(reply.text)
    parts = (
        [str(part.thinking) for part in message.content if part.thinking] if isinstance(message.content, list) else []
    )
    return replace(
        reply,
        text=reply.text[start:] if len(reply.text) <= LONGEST_REPLY else reply.text,
        reasoning=reply.reasoning or reply.text[:start] or "".join(parts) or None,
        reasoning_tokens=count(details, "reasoning_tokens") or (written and reply.output_tokens - written) or None,
    )
