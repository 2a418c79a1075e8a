"""A model whose linear layers multiply 8-bit integers on a CPU, through oneDNN. All else stays float32.

Each output has a scale for its weights, and each token one for its inputs. Both are first turned by the same rotation,
which leaves their product as it is and spreads the few huge inputs that would otherwise set a token's scale.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from threading import local
from typing import Any

import torch
from torch import Tensor, nn

_WIDEST_ROTATION, _MOST_BLOCKS = 64, 128
# Converted at a time, so that their float32 copy stays in a core's cache.
_CACHED_WEIGHTS = 1 << 18
# Layers of one module that take the same input.
_SIBLINGS = (("q_proj", "k_proj", "v_proj"), ("gate_proj", "up_proj"))
_onednn: Any = torch.ops.onednn
_NO_OFFSET = torch.zeros(1, dtype=torch.long)


@cache
def levels() -> int | None:
    """The largest input that this processor multiplies exactly. Without VNNI, sums of full bytes saturate."""
    weights = torch.full((64, 256), 127, dtype=torch.int8)
    for most in (127, 63):
        inputs = torch.full((4, 256), 2 * most + 1, dtype=torch.uint8)
        try:
            found = _multiply(inputs, most + 1, _onednn.qlinear_prepack(weights, None), torch.ones(64))
        except (AttributeError, RuntimeError):
            return None
        if bool((found == 256 * 127 * most).all()):
            return most
    return None


def _multiply(inputs: Tensor, zero: int, packed: Tensor, scales: Tensor) -> Tensor:
    return _onednn.qlinear_pointwise.default(
        inputs, 1.0, zero, packed, scales, _NO_OFFSET, None, 1.0, 0, torch.float32, "none", [], ""
    )


@cache
def _rotation(size: int) -> Tensor:
    """Hadamard's, with random signs, or else inputs that are all alike would gather in one place."""
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    signs = torch.randint(2, (size, 1), generator=torch.Generator().manual_seed(0)) * 2 - 1
    return matrix * signs / math.sqrt(size)


@cache
def _mixing(blocks: int) -> Tensor:
    """Hartley's transform, a rotation of any size. Within one block, a model's largest inputs still stand out."""
    angles = torch.outer(*[torch.arange(blocks, dtype=torch.float64)] * 2) * (2 * math.pi / blocks)
    return ((angles.cos() + angles.sin()) / math.sqrt(blocks)).float()


class Int8Product:
    """As linear layers with these weights, [outputs, inputs], whose outputs are laid side by side."""

    def __init__(self, layers: Sequence[nn.Linear]) -> None:
        self._width = layers[0].in_features
        self._rotation = _rotation(math.gcd(self._width, _WIDEST_ROTATION))
        blocks = self._width // len(self._rotation)
        self._mixing = _mixing(max(size for size in range(1, _MOST_BLOCKS + 1) if blocks % size == 0))
        self._levels = levels() or 0
        # As tensors, since a number is turned into one at each use.
        self._most, self._zero = torch.tensor(float(self._levels)), torch.tensor(self._levels + 1, dtype=torch.uint8)
        whole, scales = [], []
        for layer in layers:
            for part in layer.weight.detach().split(max(1, _CACHED_WEIGHTS // self._width)):
                turned = self._turned(part.float())
                scales.append(turned.abs().amax(1, keepdim=True).clamp_(min=1e-30).div_(127))
                whole.append(turned.div_(scales[-1]).round_().to(torch.int8))
        self._packed = _onednn.qlinear_prepack(torch.cat(whole), None)
        self._scales = torch.cat(scales).flatten()
        biases = [torch.zeros(layer.out_features) if layer.bias is None else layer.bias.detach() for layer in layers]
        self._bias = torch.cat(biases).float() if any(layer.bias is not None for layer in layers) else None

    def __call__(self, inputs: Tensor, finely: bool = False) -> Tensor:
        """`finely`, the inputs go in as their rounding and what that left, which keeps 14 of their bits or more."""
        turned = self._turned(inputs)
        rounded, steps = self._rounded(turned)
        product = _multiply(rounded, self._levels + 1, self._packed, self._scales).mul_(steps)
        if finely:
            taken = rounded.float().sub_(self._levels + 1)
            rounded, steps = self._rounded(turned.addcmul_(taken, steps, value=-1))
            product.addcmul_(_multiply(rounded, self._levels + 1, self._packed, self._scales), steps)
        return product if self._bias is None else product.add_(self._bias)

    def _turned(self, rows: Tensor) -> Tensor:
        within = torch.mm(rows.reshape(-1, len(self._rotation)), self._rotation)
        return torch.matmul(self._mixing, within.view(-1, len(self._mixing), len(self._rotation))).view(rows.shape)

    def _rounded(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """A row of zeros gives any bytes, which its step of zero cancels."""
        steps = rows.abs().amax(-1, keepdim=True).div_(self._most)
        # torch rounds to signed bytes five times as fast as to unsigned ones.
        return torch.div(rows, steps).round_().to(torch.int8).view(torch.uint8).add_(self._zero), steps


class _Shared(local):
    """In each thread, the outputs of the last product that siblings have yet to take."""

    inputs: Tensor | None = None
    outputs: dict[int, Tensor]


class Int8Linear(nn.Module):
    """One of the layers of a product."""

    def __init__(self, product: Int8Product, layers: Sequence[nn.Linear], index: int, shared: _Shared) -> None:
        super().__init__()
        self._product, self._index, self._shared = product, index, shared
        self._sizes = [layer.out_features for layer in layers]
        # Models ask for its shape and its device. One that computed with it would give no number.
        self.weight = torch.tensor(math.nan).expand(layers[index].weight.shape)

    def forward(self, inputs: Tensor, finely: bool = False) -> Tensor:
        if len(self._sizes) == 1:
            return self._product(inputs, finely)
        shared = self._shared
        if shared.inputs is not inputs or self._index not in shared.outputs:
            shared.outputs = dict(enumerate(self._product(inputs, finely).split_with_sizes(self._sizes, -1)))
        output = shared.outputs.pop(self._index)
        shared.inputs = inputs if shared.outputs else None
        return output

    def finely(self, inputs: Tensor) -> Tensor:
        return Int8Linear.forward(self, inputs, finely=True)


class _StoredEmbedding(nn.Module):
    """Keeps the checkpoint's precision, and gives float32."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.weight = weight.detach().clone()

    def forward(self, tokens: Tensor) -> Tensor:
        return nn.functional.embedding(tokens, self.weight).float()


def linear_layers(model: nn.Module) -> list[nn.Linear]:
    return [module for module in model.modules() if type(module) is nn.Linear]


def obstacle_to_int8(model: Any) -> str | None:
    """Also of a model without its weights."""
    if levels() is None:
        return "this build of torch has no 8-bit kernels for this processor"
    if getattr(model.config, "quantization_config", None):
        return "its checkpoint is already quantized"
    tables = [module for module in model.modules() if isinstance(module, nn.Embedding)]
    plain = {id(module.weight) for module in [*linear_layers(model), *tables]}
    others = sum(weight.numel() for weight in model.parameters() if weight.ndim > 1 and id(weight) not in plain)
    if others > 0.1 * sum(layer.weight.numel() for layer in linear_layers(model)):
        return "many of its weights are not in plain linear layers, as in a mixture of experts"
    return None


def to_int8(model: Any) -> None:
    """A layer at a time, so that no float32 copy of the model is ever held."""
    if type(table := model.get_input_embeddings()) is nn.Embedding:
        model.set_input_embeddings(_StoredEmbedding(table.weight))
    for parent in [module for module in model.modules() if type(module) is not nn.Linear]:
        linear = {name: child for name, child in parent.named_children() if type(child) is nn.Linear}
        groups = [
            names
            for names in _SIBLINGS
            if set(names) <= set(linear) and len({linear[n].in_features for n in names}) == 1
        ]
        for names in groups + [(name,) for name in linear if not any(name in names for names in groups)]:
            layers = [linear[name] for name in names]
            product, shared = Int8Product(layers), _Shared()
            for index, name in enumerate(names):
                setattr(parent, name, Int8Linear(product, layers, index, shared))
    model.float().requires_grad_(False)


def fine_forwards(model: nn.Module) -> dict[nn.Module, Callable[[Tensor], Tensor]]:
    """Empty unless the model is in int8."""
    return {module: module.finely for module in model.modules() if isinstance(module, Int8Linear)}


def precision_of(model: Any) -> str:
    return "int8" if fine_forwards(model) else str(model.dtype).removeprefix("torch.")
