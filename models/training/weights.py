"""The weights that training starts from, and the model folder that it ends with."""

import shutil
from pathlib import Path
from typing import Any

from peft import LoraConfig, PeftModel

from ...studies.errors import IdeatraceError
from ...studies.sections.training import Lora
from ..local.engine.architecture import context_length
from ..local.loading import device_of, load_causal_model, load_tokenizer
from .job import Job


def on_cpu(job: Job) -> bool:
    return device_of(job.start).type == "cpu"


def load_start(job: Job, dtype: str | None = None) -> tuple[Any, Any]:
    """On the CPU, for the trainer to place. Weights that are updated are float32: 16 bits lose a step of 1e-6."""
    if job.training.lora is None or on_cpu(job):
        dtype = "float32"
    changes = {"device": "cpu", "device_map": None, "dtype": dtype or job.start.dtype or "bfloat16"}
    return load_causal_model(job.start.model_copy(update=changes), job.revision)


def room(job: Job, model: Any) -> float:
    """The most tokens of a prompt and its reply."""
    return job.start.context_length or context_length(model.config) or float("inf")


def adapter(lora: Lora | None, model: Any) -> LoraConfig | None:
    if lora is None:
        return None
    head = model.get_output_embeddings()
    linear = {
        name.rpartition(".")[2]
        for name, module in model.named_modules()
        if type(module).__name__ in ("Linear", "Conv1D") and module is not head
    }
    if unknown := sorted(set(lora.modules or ()) - linear):
        raise IdeatraceError(
            f"training.lora.modules: the model has no {unknown[0]}; it has {', '.join(sorted(linear))}"
        )
    depth = model.config.get_text_config().num_hidden_layers
    return LoraConfig(
        task_type="CAUSAL_LM",
        r=lora.rank,
        lora_alpha=lora.alpha,
        target_modules=sorted(lora.modules or linear),
        layers_to_transform=list(range(depth))[-lora.last_layers :] if lora.last_layers else None,
    )


def export(job: Job, folder: Path) -> None:
    """Write whole float32 weights, as an adapter merged into 16 bits would lose its smaller changes."""
    if job.training.lora:
        base, _ = load_start(job, "float32")
        merged: Any = PeftModel.from_pretrained(base, job.trained, torch_device="cpu")
        merged.merge_and_unload().save_pretrained(folder)
    else:
        shutil.copytree(job.trained, folder, copy_function=shutil.move, ignore=shutil.ignore_patterns("*.bin"))
    load_tokenizer(job.start, job.revision).save_pretrained(folder)
