"""The kinds of OpenAI-compatible server, what each takes, and which addresses may be sent OpenAI's key."""

import os
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_KEY = "OPENAI_API_KEY"
_OLLAMA_PORT = 11434
# Beside top_p, a server of open models narrows its sampling by these unless told not to.
NARROWING = ("top_k", "min_p", "repetition_penalty")


@dataclass(frozen=True)
class ServerKind:
    """`narrows` is set where the server has a top_p and the like of its own, and `ignores` names those it keeps."""

    name: str
    hosts: tuple[str, ...] = ()
    token_limit: str = "max_tokens"
    narrows: bool = False
    ignores: tuple[str, ...] = ()
    samples_while_reasoning: bool = True
    shows_reasoning: bool = True


KINDS = {
    kind.name: kind
    for kind in (
        ServerKind(
            "openai",
            ("api.openai.com", "openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"),
            token_limit="max_completion_tokens",
            samples_while_reasoning=False,
            shows_reasoning=False,
        ),
        ServerKind("vllm", narrows=True),
        ServerKind("llama.cpp", narrows=True),
        ServerKind("ollama", narrows=True, ignores=NARROWING),
        ServerKind("openrouter", ("openrouter.ai",)),
        ServerKind("gemini", ("generativelanguage.googleapis.com",)),
        ServerKind("deepseek", ("api.deepseek.com",), samples_while_reasoning=False),
        ServerKind("anthropic", ("api.anthropic.com",), samples_while_reasoning=False, shows_reasoning=False),
    )
}


@cache
def kind_at(url: str) -> ServerKind:
    known = (kind for kind in KINDS.values() if any(_within(url, host) for host in kind.hosts))
    return next(known, KINDS["ollama" if urlsplit(url).netloc.endswith(f":{_OLLAMA_PORT}") else "vllm"])


@cache
def is_hosted(url: str) -> bool:
    """Whether it is a provider's that we know, which keeps to a reply's cap and has no small context to fill."""
    return bool(kind_at(url).hosts)


def own_url() -> str:
    """Where a model without a `base_url` answers."""
    return (os.environ.get("OPENAI_BASE_URL", "").strip() or OPENAI_URL).rstrip("/")


def is_openai(url: str) -> bool:
    """Azure's addresses are not OpenAI's own: anyone can have one."""
    return urlsplit(url).scheme == "https" and _within(url, "api.openai.com")


def gets_openai_account(url: str) -> bool:
    """A study file may be anyone's, so only OpenAI and the user's own environment can say where the key goes."""
    return is_openai(url) or url == own_url()


def _within(url: str, domain: str) -> bool:
    return f".{urlsplit(url).hostname}".endswith(f".{domain}")
