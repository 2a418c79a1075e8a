"""Which model a name means, as the ledger's keys hold it: its address or its weights, and their precision."""

import json
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ..studies.compute import LOCAL, Compute
from ..studies.errors import IdeatraceError
from ..studies.model_spec import ModelSpec
from ..warehouse.fingerprints import folder_hash
from ..warehouse.records.studies import Records
from .interface import without_unset

# vLLM's arguments for how and where it runs, which one changes to make a model fit.
_SCHEDULING = frozenset(
    {"max_num_seqs", "max_num_batched_tokens", "max_model_len", "enforce_eager", "cpu_offload_gb", "download_dir"}
    | {"enable_chunked_prefill", "enable_prefix_caching", "gpu_memory_utilization", "distributed_executor_backend"}
    | {"tensor_parallel_size", "pipeline_parallel_size", "enable_expert_parallel"}
)


def loaded_as(spec: ModelSpec, commit: str | None) -> object:
    """Equal for two models that one loaded copy can serve."""
    per_call = {"model", "label", "revision", "temperature", "top_p", "max_tokens", "price", "reports_sources"}
    per_call |= {"function", "files", "arm", "family", "int8_on_cpu"}
    return (spec.provider_name, spec.folder or spec.name, commit, spec.model_dump_json(exclude=per_call))


def accelerated(spec: ModelSpec, compute: Compute | None = None) -> bool:
    """Whether it runs on anything but a CPU. A cluster elsewhere is taken to have GPUs unless `gpus` is 0."""
    if spec.dtype == "int8":
        return False
    if spec.device:
        return not spec.device.startswith("cpu")
    if compute and (compute.gpus is not None or compute.ray != LOCAL):
        return compute.gpus != 0
    from .local.engine.devices import best_device

    return best_device().type != "cpu"


class Identities:
    """A study's models. Each is pinned to the commit and the precision that it first used, unless `pin` is off."""

    def __init__(
        self, records: Records, study: str, pin: bool = True, accelerated: Callable[[ModelSpec], bool] = accelerated
    ) -> None:
        self._records, self._study, self._pin, self._accelerated = records, study, pin, accelerated
        self._known: dict[object, str] = {}
        self._content_hash = cache(folder_hash)

    def of(self, spec: ModelSpec) -> dict[str, Any]:
        if spec.is_served:
            served = {"revision": spec.revision} if spec.revision else {"base_url": spec.url_in_keys}
            settings = spec.model_dump(include={"model", "json_schema", "extra_body", "dimensions"})
            return without_unset(settings | served)
        arguments = {name: value for name, value in (spec.engine_args or {}).items() if name not in _SCHEDULING}
        dtype = self.resolved(spec).dtype if self._dtype_in_keys else spec.dtype
        settings = {"dtype": dtype, spec.provider_name: arguments if spec.provider.named_in_keys else None}
        if spec.folder:
            return without_unset({"folder": self._content_hash(spec.folder), **settings})
        return without_unset({"model": spec.model, "revision": self.commit(spec), **settings})

    def resolved(self, spec: ModelSpec) -> ModelSpec:
        """The model as it is to be loaded, here or on a worker: in the study's precision, whatever the device."""
        if spec.is_served or spec.dtype or "dtype" in (spec.engine_args or {}):
            return spec
        if spec.model not in self._known:
            dtype = self._records.dtypes(self._study).get(spec.model) or self._usual_dtype(spec)
            self._known[spec.model] = self._records.pin_dtype(self._study, spec.model, dtype) if self._pin else dtype
        return spec.model_copy(update={"dtype": self._known[spec.model]})

    @cached_property
    def _dtype_in_keys(self) -> bool:
        return self._records.has_dtype_in_keys(self._study)

    def _usual_dtype(self, spec: ModelSpec) -> str:
        # A model that cannot be found pins nothing.
        return usual_dtype(spec, self.commit(spec), spec.provider.needs_gpus or self._accelerated(spec))

    def commit(self, spec: ModelSpec) -> str | None:
        """The hub commit to load; None for a folder."""
        if spec.folder:
            return None
        # One pin for both engines, so that attribution loads the commit that vLLM ran.
        asked = (f"hf/{spec.name}", spec.revision or "main")
        if asked not in self._known:
            self._known[asked] = self._records.pinned(self._study, *asked) or _hub_commit(spec)
            if self._pin:
                self._records.pin(self._study, *asked, self._known[asked])
        return self._known[asked]


def usual_dtype(spec: ModelSpec, commit: str | None, on_accelerator: bool) -> str:
    """On an accelerator, the checkpoint's. vLLM halves one in float32."""
    if not on_accelerator:
        return "int8" if spec.int8_on_cpu and _takes_int8(spec, commit) else "float32"
    stored = _checkpoint_dtype(_config_file(spec, commit))
    if not spec.provider.needs_gpus:
        return stored if stored in ("bfloat16", "float16") else "float32"
    from .local.engine.devices import lacks_bfloat16

    return "float16" if stored == "float16" or lacks_bfloat16() else "bfloat16"


def _takes_int8(spec: ModelSpec, commit: str | None) -> bool:
    from .local.perplexity import fast_precisions

    # A model that training has yet to write has no configuration.
    return _config_file(spec, commit).exists() and "int8" in fast_precisions(spec, commit)


def _hub_commit(spec: ModelSpec) -> str:
    # The hub's cache names each snapshot after its commit, so this also works offline.
    return _hub_config(spec, spec.revision).parent.name


def _hub_config(spec: ModelSpec, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(spec.name, "config.json", revision=revision))
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise IdeatraceError(f"{spec.model} is no folder, and the Hugging Face hub did not give it: {cause}") from None


def _config_file(spec: ModelSpec, commit: str | None) -> Path:
    return spec.folder / "config.json" if spec.folder else _hub_config(spec, commit)


def _checkpoint_dtype(config: Path) -> str | None:
    try:
        settings = json.loads(config.read_bytes())
        parts = (settings, settings.get("text_config") or {})
        return next((part[name] for part in parts for name in ("dtype", "torch_dtype") if part.get(name)), None)
    except (OSError, ValueError, AttributeError):
        # Loading the model says what is wrong with it.
        return None


def configuration(spec: ModelSpec, commit: str | None) -> dict[str, Any]:
    """A local model's config.json, or the part of it that is for text; empty for a folder that has none yet."""
    file = _config_file(spec, commit)
    whole = json.loads(file.read_bytes()) if file.exists() else {}
    return whole | (whole.get("text_config") or {})


def local_context(spec: ModelSpec, commit: str | None) -> int | None:
    given = spec.context_length or (spec.engine_args or {}).get("max_model_len")
    # vLLM's overrides may stretch the checkpoint's context.
    config = {} if given or spec.alters_weights else configuration(spec, commit)
    limits = [given, *map(config.get, ("max_position_embeddings", "max_seq_len", "n_positions"))]
    return next((limit for limit in limits if isinstance(limit, int) and limit > 0), None)
