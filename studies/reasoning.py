"""A model's `reasoning` setting, and how each kind of server and a chat template are told of it."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator

from .section import one_of

EFFORTS = ("minimal", "low", "medium", "high", "xhigh", "max")
APIS = ("openai", "vllm", "llama.cpp", "ollama", "openrouter", "gemini")
DEFAULT_REASONING_TOKENS = 4096
_HOSTS = {
    "api.openai.com": "openai",
    "openai.azure.com": "openai",
    "openrouter.ai": "openrouter",
    "generativelanguage.googleapis.com": "gemini",
}
_OLLAMA_PORT = 11434
_FLAGS = ("chat_template_kwargs.enable_thinking", "chat_template_kwargs.thinking", "reasoning.enabled")
_LEVELS = ("reasoning_effort", "chat_template_kwargs.reasoning_effort", "reasoning.effort")


def _as_word(value: Any) -> Any:
    """YAML reads on and off as booleans, and servers call off `none`."""
    return "on" if value is True else "off" if value is False or value == "none" else value


Reasoning = Annotated[str, one_of("off", "on", *EFFORTS), BeforeValidator(_as_word)]
ReasoningApi = Annotated[str, one_of(*APIS)]


def api_at(url: str) -> str:
    parts = urlsplit(url)
    known = (api for host, api in _HOSTS.items() if f".{parts.hostname}".endswith(f".{host}"))
    return next(known, "ollama" if parts.netloc.endswith(f":{_OLLAMA_PORT}") else "vllm")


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
    return {"reasoning_effort": {"off": "none", "on": "medium"}.get(reasoning, reasoning)}


def under(extra_body: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
    """The user's fields over ours. Where both give a mapping, it has the entries of both."""
    both = (name for name in ours if isinstance(ours[name], dict) and isinstance(extra_body.get(name), dict))
    return {**ours, **extra_body, **{name: ours[name] | extra_body[name] for name in both}}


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
