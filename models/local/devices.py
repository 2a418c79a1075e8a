"""What this machine has to run a model on."""

import torch

from ...studies.errors import IdeatraceError


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    require_usable_gpu()
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def require_usable_gpu() -> None:
    """torch counts the visible GPUs through the driver's own library, so it sees them even where CUDA cannot start."""
    if not torch.cuda.is_available() and torch.cuda.device_count():
        raise IdeatraceError(
            f"this machine has a GPU that torch cannot use. This torch is built for CUDA {torch.version.cuda}, and "
            "`nvidia-smi` shows the newest CUDA that the driver supports. Update the driver, or install a torch "
            'built for it; to run on the CPU, set CUDA_VISIBLE_DEVICES=""'
        )


def lacks_bfloat16() -> bool:
    """Whether its GPU is older than Ampere, where vLLM refuses bfloat16."""
    return torch.cuda.is_available() and torch.cuda.get_device_capability() < (8, 0)
