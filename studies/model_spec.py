"""A model as a study names it: `provider/name`, or a mapping with `model` and settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, ValidationInfo, field_validator, model_validator

from .errors import unknown
from .reasoning import DEFAULT_REASONING_TOKENS, Reasoning, ReasoningApi, contradictions, switch
from .section import Count, LastDay, Section, Text, beside_study, distinct, one_of
from .servers import KINDS, OPENAI_KEY, ServerKind, gets_openai_account, kind_at, own_url

_DEVICE_MAPS = ("auto", "balanced", "balanced_low_0", "sequential")
_OWN_SETTINGS = {
    "hf": {"dtype", "device", "device_map", "memory_gb", "weights", "reasoning_tokens"},
    "vllm": {"dtype", "tensor_parallel_size", "gpu_memory_utilization", "engine_args", "weights", "reasoning_tokens"},
    "openai": {
        "base_url",
        "api_key_env",
        "concurrency",
        "timeout",
        "retries",
        "most_failures",
        "batch",
        "json_schema",
        "token_limit_field",
        "extra_body",
        "server_sampling",
        "reasoning_api",
        "dimensions",
        "weights",
    },
}

# These change how a call travels, is billed or is described, never its result.
TRANSPORT_SETTINGS = frozenset(
    {"api_key_env", "concurrency", "timeout", "retries", "batch_size", "price", "released", "cutoff", "family"}
    | {"device", "device_map", "memory_gb", "tensor_parallel_size", "gpu_memory_utilization", "batch", "most_failures"}
)
Occasion = Annotated[Literal["during", "after"], one_of("during", "after")]


@dataclass(frozen=True)
class Usage:
    """Tokens, as a provider bills them. Those written to its cache are part of the input."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_write_tokens: int = 0


class Price(Section):
    """Money per million tokens, in any one currency.

    `batch` is the share of it that the Batch API charges, and `cache_write` the multiple of `input` for a token that
    the server says it wrote to its cache.
    """

    input: float = Field(default=0, ge=0)
    output: float = Field(default=0, ge=0)
    batch: float = Field(default=0.5, ge=0, le=1)
    cache_write: float = Field(default=1.25, ge=1)

    def of(self, usage: Usage, batched: bool = False) -> float:
        read = usage.input_tokens + usage.cache_write_tokens * (self.cache_write - 1)
        return (read * self.input + usage.output_tokens * self.output) / 1e6 * (self.batch if batched else 1)


FREE = Price()


class ModelSpec(Section):
    model: str
    label: Text | None = None
    revision: Text | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: Count | None = None
    reasoning: Reasoning | None = None
    reasoning_tokens: Count = DEFAULT_REASONING_TOKENS
    context_length: Count | None = None
    batch_size: Count | None = None
    price: Price | None = None
    released: LastDay | None = None
    cutoff: LastDay | None = None
    family: Text | None = None
    reports_sources: Annotated[
        tuple[Occasion, ...],
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
        AfterValidator(distinct),
    ] = ()

    dtype: Annotated[Literal["float32", "bfloat16", "float16"], one_of("float32", "bfloat16", "float16")] | None = None
    device: Text | None = None
    device_map: Annotated[str, one_of(*_DEVICE_MAPS)] | None = None
    memory_gb: float | None = Field(default=None, ge=0.1)

    tensor_parallel_size: Count = 1
    gpu_memory_utilization: float | None = Field(default=None, gt=0, le=1)
    engine_args: dict[str, JsonValue] | None = None

    base_url: str | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    concurrency: Count = Field(default=8, le=1024)
    timeout: float = Field(default=600, gt=0)
    retries: int = Field(default=5, ge=0, le=20)
    most_failures: float = Field(default=0.5, gt=0, le=1)
    batch: bool = False
    json_schema: bool | None = None
    token_limit_field: (
        Annotated[Literal["max_tokens", "max_completion_tokens"], one_of("max_tokens", "max_completion_tokens")] | None
    ) = None
    extra_body: dict[str, JsonValue] | None = None
    server_sampling: bool = False
    reasoning_api: ReasoningApi | None = None
    dimensions: Count | None = None
    weights: "OpenModel | None" = None

    # Set from `model` when that names a folder.
    _folder: Path | None = None

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def name(self) -> str:
        """The name that the provider knows."""
        return self.model.partition("/")[2]

    @property
    def title(self) -> str:
        """What the tables call this model."""
        return self.label or self.model

    @property
    def folder(self) -> Path | None:
        """Where a local model's files are, unless it comes from the hub."""
        return self._folder

    @property
    def is_served(self) -> bool:
        return self.provider == "openai"

    @property
    def url(self) -> str:
        """Where a served model answers."""
        return self.base_url or own_url()

    @property
    def server(self) -> ServerKind:
        return KINDS[self.reasoning_api] if self.reasoning_api else kind_at(self.url)

    @property
    def key_variable(self) -> str | None:
        """The environment variable whose key a served model is sent, if any."""
        return self.api_key_env or (OPENAI_KEY if gets_openai_account(self.url) else None)

    @property
    def thinks(self) -> bool:
        """Whether the study asks this model to reason."""
        return self.reasoning not in (None, "off")

    @property
    def reasoning_terms(self) -> dict[str, Any]:
        """What `reasoning` adds to a call and to its key. A local model's `off` adds nothing: it is the default."""
        if self.is_served and self.reasoning:
            return switch(self.reasoning, self.server.name)
        return {"reasoning": self.reasoning, "tokens": self.reasoning_tokens} if self.thinks else {}

    @property
    def fixed_sampling(self) -> bool:
        """Some servers take neither a temperature nor a top_p while a model reasons."""
        return self.is_served and self.thinks and not self.server.samples_while_reasoning

    @property
    def open_weights(self) -> "ModelSpec | None":
        """This very model as transformers loads it, if its weights are known."""
        if self.weights or self.is_served:
            return self.weights
        if self.provider == "hf":
            return self
        spread = "auto" if self.tensor_parallel_size > 1 else None
        same = ModelSpec.model_construct(
            model=f"hf/{self.name}", label=self.title, revision=self.revision, dtype=self.dtype, device_map=spread
        )
        same._folder = self._folder
        return same

    @property
    def alters_weights(self) -> bool:
        """Whether vLLM is told to run something other than the checkpoint that transformers would load."""
        return not self.weights and bool({"quantization", "hf_overrides"} & (self.engine_args or {}).keys())

    @field_validator("model")
    @classmethod
    def _has_provider(cls, model: str) -> str:
        provider, _, name = model.partition("/")
        if not name:
            raise ValueError(f'"{model}" must be provider/name, such as "openai/{provider or "my-model"}"')
        if provider not in _OWN_SETTINGS:
            raise ValueError(f"provider: {unknown(provider, _OWN_SETTINGS)}")
        return model

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("must be a URL that starts with http:// or https://")
        try:
            _ = parts.port
        except ValueError:
            raise ValueError("its port must be a number up to 65535") from None
        if parts.username or parts.password or parts.query:
            raise ValueError("must hold no password or query; put the key in the variable that api_key_env names")
        return url.rstrip("/")

    @model_validator(mode="after")
    def _fits_provider(self, info: ValidationInfo) -> Self:
        for provider, settings in _OWN_SETTINGS.items():
            if foreign := sorted(settings & self.model_fields_set - _OWN_SETTINGS[self.provider]):
                raise ValueError(f"{foreign[0]} is a setting of {provider} models, not of {self.model}")
        if self.device and self.device_map:
            raise ValueError("give `device` or `device_map`, not both")
        if not self.is_served and self._folder is None:
            folder = beside_study(Path(self.name), info)
            if folder.is_dir() or folder in (info.context or {}).get("to_train", ()):
                self._folder = folder
            elif self.name.startswith((".", "/", "~")):
                raise ValueError(f"there is no folder {folder}")
        return self

    @model_validator(mode="after")
    def _reasoning_fits(self) -> Self:
        if "reasoning_tokens" in self.model_fields_set and self.reasoning is None:
            raise ValueError("reasoning_tokens caps the thinking that `reasoning` turns on; add `reasoning: on`")
        if self.reasoning and (other := next(contradictions(self.reasoning, self.extra_body or {}), None)):
            raise ValueError(f"extra_body.{other} contradicts `reasoning: {self.reasoning}`; remove one of them")
        _ = self.reasoning_terms
        return self


def _spelled_out(value: Any) -> Any:
    return {"model": value} if isinstance(value, str) else value


def _open(spec: ModelSpec) -> ModelSpec:
    if spec.provider != "hf":
        raise ValueError(f'needs open weights: name an hf/ model, not "{spec.model}"')
    if spec.reasoning:
        raise ValueError("a model that only scores takes no `reasoning`; set it on the generator")
    return spec


def able_to_judge(spec: ModelSpec) -> ModelSpec:
    if spec.provider == "hf" and spec.thinks:
        raise ValueError(
            f"{spec.title} cannot judge with `reasoning: {spec.reasoning}`: an hf judge writes nothing, as its scores "
            f"are read from its probabilities. Remove the setting, or name it as vllm/{spec.name} or serve it"
        )
    return spec


Model = Annotated[ModelSpec, BeforeValidator(_spelled_out)]
OpenModel = Annotated[Model, AfterValidator(_open)]
ModelSpec.model_rebuild()


def distinct_models(models: tuple[ModelSpec, ...]) -> tuple[ModelSpec, ...]:
    try:
        distinct(tuple(model.title for model in models))
    except ValueError as error:
        raise ValueError(f"{error}; give each a different `label`") from None
    seen: dict[str, str] = {}
    for model in models:
        apart = {"label", "reasoning", "reasoning_tokens", "reasoning_api", *TRANSPORT_SETTINGS}
        first = seen.setdefault(f"{model.model_dump_json(exclude=apart)}{model.reasoning_terms}", model.title)
        if first != model.title:
            raise ValueError(f'"{first}" and "{model.title}" would make the same calls and be counted twice; keep one')
    return models


Models = Annotated[tuple[Model, ...], AfterValidator(distinct_models)]


def named_weights(name: str) -> str:
    """A hub name or a folder, with or without `hf/`, as a study in any folder would name it."""
    bare = name if Path(name).is_dir() else name.removeprefix("hf/")
    return f"hf/{Path(bare).resolve() if Path(bare).is_dir() else bare}"
