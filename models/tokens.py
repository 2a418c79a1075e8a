"""Token counts without a tokenizer, for plans and for servers that give none."""

import json
from collections.abc import Callable
from string import ascii_letters

from .interface import Reply

# In a plan, text that is not written yet. Unicode keeps this code point out of all real text.
_UNWRITTEN, _UNWRITTEN_TOKENS = "\ufdd0", 4
_BYTES_A_TOKEN = 6
_LETTERS = ascii_letters.encode()
# What a chat template adds to a prompt, a default system message included.
TEMPLATE_TOKENS = 32


def estimated_tokens(text: str) -> int:
    """Fitted to lie just above real tokenizers on abstracts, where a token for four characters is a third too many."""
    encoded = text.encode(errors="replace")
    rest = encoded.translate(None, _LETTERS)
    letters, spaces, unwritten = len(encoded) - len(rest), rest.count(b" "), text.count(_UNWRITTEN)
    others, extra_bytes = len(text) - letters - spaces - unwritten, len(encoded) - len(text) - 2 * unwritten
    return int(0.09 * letters + 0.65 * spaces + others + 0.1 * extra_bytes) + _UNWRITTEN_TOKENS * unwritten + 1


def written_part(text: str) -> str:
    return text.replace(_UNWRITTEN, "")


def planned_bytes(text: str) -> int:
    """In JSON, with what is not written yet as English."""
    written = written_part(text)
    return len(json.dumps(written)) + (len(text) - len(written)) * _UNWRITTEN_TOKENS * _BYTES_A_TOKEN


def billed_tokens(reply: Reply, prompt_tokens: Callable[[], int]) -> tuple[int, int]:
    """In and out: the provider's counts, or estimates where it gave none."""
    written = reply.output_tokens or estimated_tokens(reply.text + (reply.reasoning or ""))
    return reply.input_tokens or prompt_tokens(), written


def unwritten(tokens: int) -> str:
    """A stand-in that counts as so many tokens, in a small part of their memory."""
    return _UNWRITTEN * (tokens // _UNWRITTEN_TOKENS)
