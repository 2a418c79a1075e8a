"""A model's `reasoning` setting, and how each kind of server and a chat template are told of it."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from .section import one_of
from .servers import KINDS

EFFORTS = ("minimal", "low", "medium", "high", "xhigh", "max")
DEFAULT_REASONING_TOKENS = 4096
# Anthropic wants a cap on the thinking, of at least 1,024 and below `max_tokens`.
_ANTHROPIC_THINKING_TOKENS = 2048
_FLAGS = ("chat_template_kwargs.enable_thinking", "chat_template_kwargs.thinking", "reasoning.enabled")
_LEVELS = ("reasoning_effort", "chat_template_kwargs.reasoning_effort", "reasoning.effort")


def _as_word(value: Any) -> Any:
    """YAML reads on and off as booleans, and servers call off `none`."""
    return "on" if value is True else "off" if value is False or value == "none" else value


Reasoning = Annotated[str, one_of("off", "on", *EFFORTS), BeforeValidator(_as_word)]
ReasoningApi = Annotated[str, one_of(*KINDS)]


def template_variables(reasoning: str) -> dict[str, Any]:
    return {"enable_thinking": reasoning != "off"} | ({"reasoning_effort": reasoning} if reasoning in EFFORTS else {})


def switch(reasoning: str, api: str) -> dict[str, Any]:
    """The fields of a chat completion that ask for this much reasoning."""
    effort = reasoning in EFFORTS
    if api in ("vllm", "llama.cpp"):
        # vLLM renders gpt-oss's prompts without its template, so the effort is also given on its own.
        return {"chat_template_kwargs": template_variables(reasoning)} | (
            {"reasoning_effort": reasoning} if effort else {}
        )
    if api == "openrouter":
        return {"reasoning": {"effort": reasoning} if effort else {"enabled": reasoning == "on"}}
    if api in ("deepseek", "anthropic") and reasoning == "off":
        return {"thinking": {"type": "disabled"}}
    if api == "deepseek":
        return {"thinking": {"type": "enabled"}} | ({"reasoning_effort": reasoning} if effort else {})
    if api == "anthropic":
        if effort:
            raise ValueError(f"Anthropic's server ignores an effort, so `reasoning: {reasoning}` cannot hold; use `on`")
        return {"thinking": {"type": "enabled", "budget_tokens": _ANTHROPIC_THINKING_TOKENS}}
    return {"reasoning_effort": {"off": "none", "on": "medium"}.get(reasoning, reasoning)}


def under(extra_body: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
    """The user's fields over ours. Where both give a mapping, it has the entries of both, less the nulls."""
    both = (name for name in ours if isinstance(ours[name], dict) and isinstance(extra_body.get(name), dict))
    merged = {name: {k: v for k, v in (ours[name] | extra_body[name]).items() if v is not None} for name in both}
    return {**ours, **extra_body, **merged}


def contradictions(reasoning: str, extra_body: Mapping[str, Any]) -> Iterator[str]:
    """The fields that ask for the other condition, or for another effort."""
    given = dict(extra_body)
    for name, inner in extra_body.items():
        if isinstance(inner, dict):
            given |= {f"{name}.{key}": value for key, value in inner.items()}
    for name, value in given.items():
        if value is None:
            continue
        if name in _FLAGS:
            agrees = value == (reasoning != "off")
        elif name in _LEVELS:
            agrees = value != "none" if reasoning == "on" else _as_word(value) == reasoning
        else:
            agrees = name != "thinking.type" or (value == "disabled") == (reasoning == "off")
        if not agrees:
            yield name
