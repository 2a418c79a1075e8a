"""The precision in which a local model runs where the study file names none."""

import json
from pathlib import Path

from ..studies.compute import LOCAL, Compute
from ..studies.model_spec import ModelSpec

_HALF = ("bfloat16", "float16")


def accelerated(spec: ModelSpec, compute: Compute | None = None) -> bool:
    """Whether it runs on anything but a CPU. A cluster elsewhere is taken to have GPUs unless `gpus` is 0."""
    if spec.device:
        return not spec.device.startswith("cpu")
    if compute and (compute.gpus is not None or compute.ray != LOCAL):
        return compute.gpus != 0
    from .local.devices import best_device

    return best_device().type != "cpu"


def usual_dtype(spec: ModelSpec, config: Path) -> str:
    """On an accelerator: the checkpoint's, as its `config` gives it. vLLM halves a checkpoint in float32."""
    try:
        settings = json.loads(config.read_bytes())
        parts = (settings, settings.get("text_config") or {})
        stored = next((part[name] for part in parts for name in ("dtype", "torch_dtype") if part.get(name)), None)
    except (OSError, ValueError, AttributeError):
        # Loading the model says what is wrong with it.
        stored = None
    if spec.provider != "vllm":
        return stored if stored in _HALF else "float32"
    from .local.devices import lacks_bfloat16

    return "float16" if stored == "float16" or lacks_bfloat16() else "bfloat16"
