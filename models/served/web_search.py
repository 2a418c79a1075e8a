"""The web search tool of OpenAI's Responses API."""

from collections.abc import Callable, Mapping
from typing import Any

from ..interface import without_unset
from ..replies.web_pages import searched
from .chat import MOST_BYTES
from .faults import CallError
from .meter import Limit, Meter
from .server import Server

# The pages that the tool reads are billed as input, which is one reason why a budget refuses a web search.
_ANY_SIZE = Limit(10**9, None)


def search_each(
    meter: Meter, prompts: Mapping[str, str], queries: int, max_tokens: int, keep: Callable[[str, Any], None]
) -> None:
    """Call `keep(key, raw reply or Failure)` once per prompt, as soon as it ends."""
    spec, server = meter.spec, Server(meter)
    settings = {
        "model": spec.name,
        # Without a location the tool supposes the United States.
        "tools": [{"type": "web_search", "user_location": {"type": "approximate"}}],
        "tool_choice": "required",
        "max_tool_calls": queries,
        "include": ["web_search_call.action.sources", "web_search_call.results"],
        "max_output_tokens": max_tokens,
        "temperature": spec.temperature,
        "top_p": spec.top_p,
        "store": False,
        "reasoning": {"effort": effort} if (effort := spec.reasoning_terms.get("reasoning_effort")) else None,
    }
    if spec.fixed_sampling:
        del settings["temperature"], settings["top_p"]

    def call(key: str) -> None:
        body = without_unset(settings | {"input": prompts[key]} | (spec.extra_body or {}))
        try:
            result = server.post("/responses", body, [prompts[key]], _ANY_SIZE, MOST_BYTES, _checked)
        except CallError as error:
            result = error.failure
        keep(key, result)

    server.each(call, sorted(prompts))


def _checked(payload: Any) -> dict[str, Any]:
    searched(payload)
    return payload
