"""The time and memory that attribution will take, from a model's configuration and this machine's matmul rate."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ...studies.model_spec import ModelSpec
from .engine.architecture import cache_bytes_per_token
from .engine.devices import DEFAULT_GB, free_bytes
from .engine.int8 import Int8Product, linear_layers
from .engine.widening import widens
from .loading import device_of, load_skeleton

# The share of the matmul rate that benchmarks/attribution.py reaches on a CPU.
EFFICIENCY = 0.5


class Footprint:
    def __init__(self, spec: ModelSpec, revision: str | None) -> None:
        self._spec = spec
        self._model = load_skeleton(spec, revision)
        self.device = device_of(spec)
        self.dtype = spec.dtype or str(self._model.dtype).removeprefix("torch.")
        self._widened = self.dtype == "int8" or widens(self._model, self.device)

    def bytes_needed(self, longest: int) -> int:
        """The weights, one prompt's cache and the working memory."""
        weights = sum(parameter.nbytes for parameter in self._model.parameters())
        if self.dtype == "int8":
            table = self._model.get_input_embeddings().weight
            weights = table.nbytes + sum(layer.weight.numel() for layer in linear_layers(self._model))
        cache = longest * cache_bytes_per_token(self._model, torch.float32 if self._widened else self._model.dtype)
        return weights + cache + int((self._spec.memory_gb or DEFAULT_GB) * 1e9)

    def bytes_free(self) -> int:
        if self._spec.device_map and self.device.type == "cuda":
            return sum(free_bytes(torch.device("cuda", index)) for index in range(torch.cuda.device_count()))
        return free_bytes(self.device)

    def seconds(self, read: int, scored: int, context: float) -> float:
        if self.dtype == "int8":
            rate = int8_rate()
        elif self._widened and self.device.type == "cpu":
            rate = matmul_rate(self.device, torch.float32)
        else:
            # Widening makes each product twice.
            rate = matmul_rate(self.device, self._model.dtype) / (2 if self._widened else 1)
        return operations(self._model, read, scored, context) / (EFFICIENCY * rate)


def operations(model: Any, read: int, scored: int, context: float) -> float:
    """Floating-point operations to read tokens that each see `context` others, and to give logits for some."""
    config = model.config.get_text_config()
    vocabulary, width = model.get_input_embeddings().weight.shape
    experts = getattr(config, "num_local_experts", None) or getattr(config, "n_routed_experts", None)
    active = getattr(config, "num_experts_per_tok", 1) / (experts or getattr(config, "num_experts", None) or 1)
    body = sum(
        parameter.numel() * (active if ".experts." in name else 1)
        for name, parameter in model.named_parameters()
        if parameter.ndim > 1 and vocabulary not in parameter.shape and "vision" not in name
    )
    heads = getattr(config, "num_attention_heads", None) or 1
    attention = 2 * getattr(config, "num_hidden_layers", 1) * heads * (getattr(config, "head_dim", 0) or width // heads)
    return 2 * (read * (body + attention * context) + scored * vocabulary * width)


def matmul_rate(device: torch.device, dtype: torch.dtype, seconds: float = 0.5) -> float:
    """Operations a second: the best that square matrices reach, through torch's default library or oneDNN."""
    size = 1024 if device.type == "cpu" else 8192
    matrix = torch.ones(size, size, device=device, dtype=dtype)
    products = [lambda: matrix @ matrix]
    if (device.type, dtype) == ("cpu", torch.float32) and torch.backends.mkldnn.is_available():
        blocked = matrix.to_mkldnn()
        products.append(lambda: torch.nn.functional.linear(blocked, blocked))
    return 2 * size**3 / _least_seconds(products, device, seconds)


def int8_rate(seconds: float = 0.5) -> float:
    """As `matmul_rate`, with the inputs in two parts, as in attribution."""
    size = 1024
    product, inputs = Int8Product([torch.nn.Linear(size, size)]), torch.ones(size, size)
    return 2 * size**3 / _least_seconds([lambda: product(inputs, finely=True)], torch.device("cpu"), seconds)


def _least_seconds(products: Sequence[Callable[[], object]], device: torch.device, seconds: float) -> float:
    times: list[float] = []
    while len(times) < 3 * len(products) or sum(times) < seconds:
        start = time.perf_counter()
        products[len(times) % len(products)]()
        if device.type != "cpu":
            torch.accelerator.synchronize(device)
        times.append(time.perf_counter() - start)
    return min(times)
