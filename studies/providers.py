"""What each provider can do, and how the kinds of OpenAI-compatible server differ. Callers ask these, never a name."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from .reasoning import anthropic_switch, deepseek_switch, effort_switch, openrouter_switch, template_switch

# Beside top_p, a server of open models narrows its sampling by these unless told not to.
NARROWING = ("top_k", "min_p", "repetition_penalty")
_SERVER_SETTINGS = frozenset(
    {"base_url", "api_key_env", "concurrency", "timeout", "retries", "most_failures", "batch", "json_schema"}
    | {"token_limit_field", "extra_body", "server_sampling", "reasoning_api", "dimensions"}
)


@dataclass(frozen=True)
class ServerKind:
    # The domains of a service that keeps to a reply's cap and has no small context to fill.
    hosts: tuple[str, ...] = ()
    reasoning_switch: Callable[[str], dict[str, Any]] = effort_switch
    token_limit: str = "max_tokens"
    # Sent with each chat completion.
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    # It has a top_p and the like of its own. It keeps those that it `ignores`, and reads `no_top_k` as no limit.
    narrows: bool = False
    ignores: tuple[str, ...] = ()
    no_top_k: int = -1
    # It answers a prompt that is too long from a part of it.
    cuts_prompts: bool = False
    bills_schema: bool = False
    samples_while_reasoning: bool = True
    shows_reasoning: bool = True


SERVER_KINDS = {
    "openai": ServerKind(
        ("api.openai.com", "openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"),
        token_limit="max_completion_tokens",
        bills_schema=True,
        samples_while_reasoning=False,
        shows_reasoning=False,
    ),
    "vllm": ServerKind(reasoning_switch=template_switch, narrows=True),
    "llama.cpp": ServerKind(reasoning_switch=template_switch, narrows=True, no_top_k=0),
    "ollama": ServerKind(narrows=True, ignores=NARROWING, cuts_prompts=True),
    # OpenRouter otherwise chooses providers that drop what they lack.
    "openrouter": ServerKind(
        ("openrouter.ai",), openrouter_switch, extra_body={"provider": {"require_parameters": True}}
    ),
    "gemini": ServerKind(("generativelanguage.googleapis.com",)),
    "deepseek": ServerKind(("api.deepseek.com",), deepseek_switch, samples_while_reasoning=False),
    "anthropic": ServerKind(
        ("api.anthropic.com",), anthropic_switch, samples_while_reasoning=False, shows_reasoning=False
    ),
}


@cache
def kind_at(url: str) -> ServerKind:
    known = (kind for kind in SERVER_KINDS.values() if any(_within(url, host) for host in kind.hosts))
    return next(known, SERVER_KINDS["ollama" if urlsplit(url).netloc.endswith(":11434") else "vllm"])


@dataclass(frozen=True)
class Provider:
    """The defaults are those of a paid chat service with OpenAI's API, which needs no code of its own."""

    # One sentence, for the reference.
    description: str
    # How a methods paragraph says that a model ran.
    in_methods: str = "through an OpenAI-compatible API"
    # The study fields that it takes, beside those that every model has.
    settings: frozenset[str] = _SERVER_SETTINGS
    # The rows of models/prompts/sampling.yaml that it follows. Studies have pinned that file, so name existing ones.
    sampling: str = "openai"

    # It answers over HTTP. Any other is loaded by models/loaded.py, in this process or on the study's cluster.
    served: bool = True
    # A served one's calls have an unknown cost without a `price`, and a budget needs that price.
    billed: bool = True
    schemas: bool = True
    batches: bool = False
    embeds: bool = False
    searches_web: bool = False
    # It writes a reply field by field, not as JSON.
    writes_fields: bool = False
    # It gives them, so a judge's scores are read from them and it writes nothing.
    token_probabilities: bool = False
    # It gives whole distributions and gradients, for attribution and training.
    opens_weights: bool = False

    # Where it answers, unless the user's `url_variable` or a model's `base_url` names another address.
    url: str = ""
    url_variable: str = ""
    key_variable: str | None = None
    # Its reasoning switch, its token limit's name and its quirks. None goes by the address.
    server: ServerKind | None = None

    # A loaded model takes `tensor_parallel_size` GPUs for itself, and runs in half precision.
    needs_gpus: bool = False
    # The replies that a loaded model writes at once, unless the study says.
    batch_size: int = 48
    # The ledger knows a folder of weights by its content and its provider, except for the first provider.
    named_in_keys: bool = True

    @property
    def default_url(self) -> str:
        return (os.environ.get(self.url_variable, "").strip() or self.url).rstrip("/")

    def owns(self, url: str) -> bool:
        """Azure's addresses are not OpenAI's own: anyone can have one."""
        host = urlsplit(self.url).hostname
        return bool(host and urlsplit(url).scheme == "https" and _within(url, host))

    def trusts(self, url: str) -> bool:
        """A study file may be anyone's, so only the provider and the user's environment can say where its key goes."""
        return self.owns(url) or url == self.default_url


PROVIDERS = {
    "hf": Provider(
        "Runs a model from the Hugging Face hub or a folder through transformers, and alone can attribute and train.",
        in_methods="",
        settings=frozenset({"dtype", "device", "device_map", "memory_gb", "reasoning_tokens"}),
        sampling="hf",
        served=False,
        billed=False,
        schemas=False,
        embeds=True,
        writes_fields=True,
        token_probabilities=True,
        opens_weights=True,
        named_in_keys=False,
    ),
    "vllm": Provider(
        "Runs a model from the hub or a folder on vLLM's engine, which needs a GPU and writes faster.",
        in_methods="on vLLM",
        settings=frozenset(
            {"dtype", "tensor_parallel_size", "gpu_memory_utilization", "engine_args", "reasoning_tokens"}
        ),
        sampling="vllm",
        served=False,
        billed=False,
        needs_gpus=True,
        batch_size=256,
    ),
    "openai": Provider(
        "Calls OpenAI, or any server with OpenAI's API that `base_url` names.",
        batches=True,
        embeds=True,
        searches_web=True,
        url="https://api.openai.com/v1",
        url_variable="OPENAI_BASE_URL",
        key_variable="OPENAI_API_KEY",
    ),
}
NO_PROVIDER = Provider("", in_methods="", served=False, billed=False)


def provider_of(model: str) -> Provider:
    """Of `provider/name`. A label, or a name from a later release's export, has one that can do nothing."""
    provider, _, name = model.partition("/")
    return PROVIDERS.get(provider, NO_PROVIDER) if name else NO_PROVIDER


def _within(url: str, domain: str) -> bool:
    return f".{urlsplit(url).hostname}".endswith(f".{domain}")
