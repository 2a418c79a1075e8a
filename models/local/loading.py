"""From a study's description of an `hf` model to its weights on a device."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from .engine.devices import best_device
from .engine.int8 import obstacle_to_int8, to_int8


def source_of(spec: ModelSpec) -> str:
    return str(spec.folder or spec.name)


def device_of(spec: ModelSpec) -> torch.device:
    if spec.dtype == "int8":
        return torch.device("cpu")
    if spec.device is None:
        return best_device()
    try:
        return torch.empty(0, device=spec.device).device
    except Exception as error:
        raise IdeatraceError(
            f'{spec.model}: device "{spec.device}" cannot be used here ({_cause(error)}); '
            "leave `device` out to take the best one present"
        ) from error


def dtype_of(spec: ModelSpec, device: torch.device) -> torch.dtype | str:
    """What it is loaded in. For int8 that is the checkpoint's, which is then read from its file with no copy."""
    if spec.dtype == "int8":
        return "auto"
    if spec.dtype:
        return getattr(torch, spec.dtype)
    return torch.float32 if device.type == "cpu" else "auto"


@contextmanager
def loading(spec: ModelSpec) -> Iterator[None]:
    """Quiets the libraries, and turns their many kinds of failure into one message."""
    transformers.logging.disable_progress_bar()
    if "TRANSFORMERS_VERBOSITY" not in os.environ:
        transformers.logging.set_verbosity_error()
        for library in ("sentence_transformers", "huggingface_hub"):
            logging.getLogger(library).setLevel(logging.ERROR)
    try:
        yield
    except IdeatraceError:
        raise
    except Exception as error:
        raise IdeatraceError(f"{spec.model} cannot be loaded: {_cause(error)}") from error


def load_causal_model(spec: ModelSpec, revision: str | None, as_stored: bool = False) -> tuple[Any, Any]:
    """The model, on its device, and its tokenizer. `as_stored`, it has its checkpoint's precision."""
    device = device_of(spec)
    with loading(spec):
        loaded: Any = transformers.AutoModelForCausalLM.from_pretrained(
            source_of(spec),
            dtype="auto" if as_stored else dtype_of(spec, device),
            device_map=spec.device_map or device,
            output_loading_info=True,
            **_origin(revision),
        )
        model, report = loaded
        # transformers fills the gaps with random numbers, and only warns.
        if missing := sorted(report["missing_keys"]):
            raise IdeatraceError(
                f"{spec.model} is not a whole text-generating model: its checkpoint lacks "
                f"{len(missing)} weights, such as {missing[0]}"
            )
        if spec.dtype == "int8":
            if reason := obstacle_to_int8(model):
                raise IdeatraceError(f"{spec.model} cannot run in int8: {reason}; choose another `dtype`")
            to_int8(model)
        return model.eval(), load_tokenizer(spec, revision)


def load_tokenizer(spec: ModelSpec, revision: str | None) -> Any:
    with loading(spec):
        # Where vLLM has installed Mistral's own tokenizer library, that would be chosen, and it has no chat template.
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            source_of(spec), mistral_format=False, **_origin(revision)
        )
        if not tokenizer.encode("idea", add_special_tokens=False):
            raise IdeatraceError(f"{spec.model} cannot be loaded: it has no tokenizer files")
        return tokenizer


def load_skeleton(spec: ModelSpec, revision: str | None) -> Any:
    """The model's shapes and dtype, from its configuration alone: no weight is fetched or held."""
    dtype = dtype_of(spec, device_of(spec))
    with loading(spec), torch.device("meta"):
        config = transformers.AutoConfig.from_pretrained(source_of(spec), **_origin(revision))
        return transformers.AutoModelForCausalLM.from_config(config, dtype=config.dtype if dtype == "auto" else dtype)


def _origin(revision: str | None) -> dict[str, Any]:
    return {"revision": revision, "trust_remote_code": False}


def _cause(error: Exception) -> str:
    if "trust_remote_code" in str(error):
        return "it needs code from its own repository, which ideatrace does not run"
    return " ".join(str(error).split())[:400] or type(error).__name__
