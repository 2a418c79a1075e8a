"""What a server's reply says was billed. It is read apart from the rest, so that a useless reply is booked too."""

import json
from collections.abc import Callable
from typing import Any

from ...studies.model_spec import Usage
from ...warehouse.ledger import Charge
from ..tokens import estimated_tokens

_MOST_TOKENS = 10**9
_LONGEST_NAME = 200


def count(holder: Any, *names: str) -> int | None:
    """The first of these members that is a possible number of tokens."""
    for name in names if isinstance(holder, dict) else ():
        try:
            if 0 <= (number := float(holder[name])) <= _MOST_TOKENS:
                return int(number)
        except (KeyError, TypeError, ValueError, OverflowError):
            continue
    return None


def counted(payload: Any) -> Usage:
    """By the server's own counts, under the names of chat completions or of the Responses API; 0 for any it lacks."""
    usage = payload.get("usage") if isinstance(payload, dict) else None
    if not isinstance(usage, dict):
        return Usage()
    read, written = count(usage, "prompt_tokens", "input_tokens"), count(usage, "completion_tokens", "output_tokens")
    if total := count(usage, "total_tokens"):
        read = read or (total - (written or 0) if total > (written or 0) and "choices" not in payload else 0)
        # Some servers count reasoning only in the total, and some models reason unasked.
        written = max(written or 0, total - read) if read else written
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
    return Usage(read or 0, written or 0, min(count(details, "cache_write_tokens") or 0, read or 0))


def named(payload: Any, member: str) -> str | None:
    name = payload.get(member) if isinstance(payload, dict) else None
    return name[:_LONGEST_NAME].encode(errors="replace").decode() or None if isinstance(name, str) else None


def charge_for(payload: Any, calls: int, estimated_input: Callable[[], int]) -> Charge | None:
    """None where the reply shows no work, as an error page does."""
    usage = counted(payload)
    work = [payload.get(name) for name in ("choices", "output", "data")] if isinstance(payload, dict) else []
    if usage == Usage() and not any(work):
        return None
    written = usage.output_tokens
    if not written and any(work[:2]):
        written = _estimated_output(payload)
    usage = Usage(usage.input_tokens or estimated_input(), written, usage.cache_write_tokens)
    answered_by = " via ".join(filter(None, (named(payload, "model"), named(payload, "provider"))))
    return Charge(usage, calls, answered_by or None)


def _estimated_output(payload: dict[str, Any]) -> int:
    try:
        message = payload["choices"][0]["message"] or {}
        parts = [message.get(name) for name in ("content", "refusal", "reasoning", "reasoning_content")]
    except (KeyError, IndexError, TypeError, AttributeError):
        return 0
    text = "".join(part if isinstance(part, str) else json.dumps(part) for part in parts if part)
    return estimated_tokens(text) if text else 0
