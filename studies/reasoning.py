"""A model's `reasoning` setting, and the fields by which each kind of server and a chat template are told of it."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from .section import one_of

EFFORTS = ("minimal", "low", "medium", "high", "xhigh", "max")
_FLAGS = ("chat_template_kwargs.enable_thinking", "chat_template_kwargs.thinking", "reasoning.enabled")
_LEVELS = ("reasoning_effort", "chat_template_kwargs.reasoning_effort", "reasoning.effort")


def _as_word(value: Any) -> Any:
    """YAML reads on and off as booleans, and servers call off `none`."""
    return "on" if value is True else "off" if value is False or value == "none" else value


Reasoning = Annotated[str, one_of("off", "on", *EFFORTS), BeforeValidator(_as_word)]


def _effort(reasoning: str) -> dict[str, Any]:
    return {"reasoning_effort": reasoning} if reasoning in EFFORTS else {}


def template_variables(reasoning: str) -> dict[str, Any]:
    return {"enable_thinking": reasoning != "off"} | _effort(reasoning)


def template_switch(reasoning: str) -> dict[str, Any]:
    """vLLM renders gpt-oss's prompts without its template, so the effort is also given on its own."""
    return {"chat_template_kwargs": template_variables(reasoning)} | _effort(reasoning)


def effort_switch(reasoning: str) -> dict[str, Any]:
    return {"reasoning_effort": {"off": "none", "on": "medium"}.get(reasoning, reasoning)}


def openrouter_switch(reasoning: str) -> dict[str, Any]:
    return {"reasoning": {"effort": reasoning} if reasoning in EFFORTS else {"enabled": reasoning == "on"}}


def deepseek_switch(reasoning: str) -> dict[str, Any]:
    return {"thinking": {"type": "disabled" if reasoning == "off" else "enabled"}} | _effort(reasoning)


def anthropic_switch(reasoning: str) -> dict[str, Any]:
    if reasoning in EFFORTS:
        raise ValueError(f"Anthropic's server ignores an effort, so `reasoning: {reasoning}` cannot hold; use `on`")
    # It wants a cap on the thinking, of at least 1,024 and below `max_tokens`.
    return {"thinking": {"type": "disabled"} if reasoning == "off" else {"type": "enabled", "budget_tokens": 2048}}


def merged_body(extra_body: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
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
