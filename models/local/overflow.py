"""Half precision can overflow, and what comes of it must not pass for a result."""

from torch import Tensor

from ..interface import Failure

OVERFLOW = Failure("rejected", "the model's outputs are not finite numbers; try dtype: bfloat16 or float32")


def overflowed(values: Tensor) -> bool:
    """Minus infinity is no overflow: it is how a model bans a token."""
    return values.numel() > 0 and not bool(values.max().isfinite())
