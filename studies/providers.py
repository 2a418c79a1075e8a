"""What each provider can do, and how the kinds of OpenAI-compatible server differ. Callers ask these, never a name."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from .addresses import azure_address, ollama_address, under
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
    takes_seed: bool = True
    # What it samples at when told nothing. So this one may be left out for a model that refuses any.
    own_temperature: float | None = None
    # It chooses among sellers whose prices differ, takes a highest price, and says what each reply cost.
    resells: bool = False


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
        ("openrouter.ai",),
        openrouter_switch,
        extra_body={"provider": {"require_parameters": True}},
        own_temperature=1,
        resells=True,
    ),
    "gemini": ServerKind(("generativelanguage.googleapis.com",), takes_seed=False),
    "deepseek": ServerKind(("api.deepseek.com",), deepseek_switch, samples_while_reasoning=False),
    "anthropic": ServerKind(
        ("api.anthropic.com",),
        anthropic_switch,
        samples_while_reasoning=False,
        shows_reasoning=False,
        takes_seed=False,
        own_temperature=1,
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
    # A provider that is otherwise free bills a model whose "ADDRESS NAME" has this pattern.
    billed_where: re.Pattern[str] | None = None
    # Its id in the package genai-prices, whose prices hold at its own `url`.
    price_list: str | None = None
    # It takes a higher one for this, and says nothing.
    highest_temperature: float = 2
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
    # The API's address from the server's, as its own tools take that.
    api_address: Callable[[str], str] = str
    key_variable: str | None = None
    # Whether the address in `url_variable` may be a server that wants no key.
    keyless: bool = False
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
        given = os.environ.get(self.url_variable, "").strip().rstrip("/")
        return self.api_address(given) if given else self.url

    def owns(self, url: str) -> bool:
        """Azure's addresses are not OpenAI's own: anyone can have one."""
        host = self.url.startswith("https:") and urlsplit(self.url).hostname
        return bool(host and urlsplit(url).scheme == "https" and _within(url, host))

    def trusts(self, url: str) -> bool:
        """A study file may be anyone's, so only the provider and the user's environment can say where its key goes."""
        return self.owns(url) or url == self.default_url


PROVIDERS = {
    "hf": Provider(
        "Runs a model from the Hugging Face hub or a folder through transformers, and alone can attribute and train.",
        in_methods="",
        settings=frozenset({"dtype", "int8_on_cpu", "device", "device_map", "memory_gb", "reasoning_tokens"}),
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
        keyless=True,
        price_list="openai",
    ),
    "anthropic": Provider(
        "Calls Anthropic's Claude models, with the key in `ANTHROPIC_API_KEY`.",
        in_methods="through Anthropic's OpenAI-compatible API",
        # Its documentation says that this API ignores a schema.
        schemas=False,
        highest_temperature=1,
        url="https://api.anthropic.com/v1",
        url_variable="ANTHROPIC_BASE_URL",
        api_address=under("/v1"),
        key_variable="ANTHROPIC_API_KEY",
        server=SERVER_KINDS["anthropic"],
        price_list="anthropic",
    ),
    "gemini": Provider(
        "Calls Google's Gemini API, with the key in `GEMINI_API_KEY`.",
        in_methods="through the Gemini API",
        embeds=True,
        url="https://generativelanguage.googleapis.com/v1beta/openai",
        url_variable="GOOGLE_GEMINI_BASE_URL",
        api_address=under("/v1beta/openai"),
        key_variable="GEMINI_API_KEY",
        server=SERVER_KINDS["gemini"],
        price_list="google",
    ),
    "openrouter": Provider(
        "Calls a model through OpenRouter, with the key in `OPENROUTER_API_KEY`.",
        in_methods="through OpenRouter",
        embeds=True,
        url="https://openrouter.ai/api/v1",
        url_variable="OPENROUTER_BASE_URL",
        api_address=under("/v1", bare="/api/v1"),
        key_variable="OPENROUTER_API_KEY",
        server=SERVER_KINDS["openrouter"],
        price_list="openrouter",
    ),
    # It has no price list: a deployment of any name may hold any model, at a price that depends on its region.
    "azure": Provider(
        "Calls a deployment of the Azure resource in `AZURE_OPENAI_ENDPOINT`, with the key in `AZURE_OPENAI_API_KEY`.",
        in_methods="a deployment on Azure",
        embeds=True,
        url_variable="AZURE_OPENAI_ENDPOINT",
        api_address=azure_address,
        key_variable="AZURE_OPENAI_API_KEY",
        server=SERVER_KINDS["openai"],
    ),
    "ollama": Provider(
        "Calls Ollama on this machine, or at the address in `OLLAMA_HOST`. It is free, except for its cloud models.",
        in_methods="on Ollama",
        billed=False,
        billed_where=re.compile(r"^https://(\w+\.)?ollama\.com[:/]|[:-]cloud$", re.IGNORECASE),
        embeds=True,
        url="http://127.0.0.1:11434/v1",
        url_variable="OLLAMA_HOST",
        api_address=ollama_address,
        key_variable="OLLAMA_API_KEY",
        keyless=True,
        server=SERVER_KINDS["ollama"],
    ),
}
NO_PROVIDER = Provider("", in_methods="", served=False, billed=False)


def provider_of(model: str) -> Provider:
    """Of `provider/name`. A label, or a name from a later release's export, has one that can do nothing."""
    provider, _, name = model.partition("/")
    return PROVIDERS.get(provider, NO_PROVIDER) if name else NO_PROVIDER


def _within(url: str, domain: str) -> bool:
    return f".{urlsplit(url).hostname}".endswith(f".{domain}")
