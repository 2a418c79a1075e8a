"""What this machine has to run a model on."""

import torch


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def lacks_bfloat16() -> bool:
    """Whether its GPU is older than Ampere, where vLLM refuses bfloat16."""
    return torch.cuda.is_available() and torch.cuda.get_device_capability() < (8, 0)
