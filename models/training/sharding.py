"""Writes and reads weights that FSDP may have spread over the processes."""

from pathlib import Path
from typing import Any

from torch.distributed.tensor import DTensor, distribute_tensor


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
