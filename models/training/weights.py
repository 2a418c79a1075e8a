"""The weights that training starts from and the model folder that it ends with, also where FSDP spreads them."""

import shutil
from pathlib import Path
from typing import Any

from peft import LoraConfig, PeftModel
from torch.distributed.tensor import DTensor, distribute_tensor

from ...studies.errors import IdeatraceError
from ...studies.sections.training import Lora
from ..local.engine.architecture import context_length
from ..local.loading import device_of, load_causal_model, load_tokenizer
from .job import TrainingJob


def on_cpu(job: TrainingJob) -> bool:
    return device_of(job.start).type == "cpu"


def load_start(job: TrainingJob, dtype: str | None = None) -> tuple[Any, Any]:
    """On the CPU, for the trainer to place. Weights that are updated are float32: 16 bits lose a step of 1e-6."""
    if job.training.lora is None or on_cpu(job):
        dtype = "float32"
    changes = {"device": "cpu", "device_map": None, "dtype": dtype or job.start.dtype or "bfloat16"}
    return load_causal_model(job.start.model_copy(update=changes), job.revision)


def room(job: TrainingJob, model: Any) -> float:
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


def export(job: TrainingJob, folder: Path) -> None:
    """Write whole float32 weights, as an adapter merged into 16 bits would lose its smaller changes."""
    if job.training.lora:
        base, _ = load_start(job, "float32")
        merged: Any = PeftModel.from_pretrained(base, job.trained, torch_device="cpu")
        merged.merge_and_unload().save_pretrained(folder)
    else:
        shutil.copytree(job.trained, folder, copy_function=shutil.move, ignore=shutil.ignore_patterns("*.bin"))
    load_tokenizer(job.start, job.revision).save_pretrained(folder)


def save_trained(trainer: Any, folder: Path) -> None:
    """Every process must call it, since each holds a part. Only the first writes.

    The trainer's own `save_model` writes nothing under FSDP's default, sharded checkpoints, and does not say so.
    """
    accelerator = trainer.accelerator
    weights = accelerator.get_state_dict(trainer.model) if trainer.is_fsdp_enabled else None
    if accelerator.is_main_process:
        model = accelerator.unwrap_model(trainer.model)
        model.config.use_cache = True
        model.save_pretrained(folder, state_dict=weights)
    accelerator.wait_for_everyone()


def shard_on_loading(model: Any) -> None:
    """PEFT puts a checkpoint's adapter together, and FSDP 2 takes back only each process's part."""
    for module in model.modules():
        module.register_load_state_dict_pre_hook(_take_parts)


def _take_parts(module: Any, weights: dict[str, Any], prefix: str, *_: Any) -> None:
    for name, own in module.named_parameters(prefix.removesuffix("."), recurse=False):
        if isinstance(own, DTensor) and name in weights and not isinstance(weights[name], DTensor):
            weights[name] = distribute_tensor(weights[name], own.device_mesh, own.placements)
