"""Stops a run that would fall back to the CPU beside a GPU that torch cannot use."""

import torch

from ..studies.errors import IdeatraceError


def require_usable_gpu() -> None:
    """torch counts the visible GPUs through the driver's own library, so it sees them even where CUDA cannot start."""
    if not torch.cuda.is_available() and torch.cuda.device_count():
        raise IdeatraceError(
            f"this machine has a GPU that torch cannot use. This torch is built for CUDA {torch.version.cuda}, and "
            "`nvidia-smi` shows the newest CUDA that the driver supports. Update the driver, or install a torch "
            'built for it; to run on the CPU, set CUDA_VISIBLE_DEVICES=""'
        )
