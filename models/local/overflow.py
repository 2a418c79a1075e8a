"""A context can overflow, and so can half precision. What comes of either must not pass for a result."""

from torch import Tensor

from ..interface import Failure

OVERFLOW = Failure("rejected", "the model's outputs are not finite numbers; try dtype: bfloat16 or float32")


def overflowed(values: Tensor) -> bool:
    """Minus infinity is no overflow: it is how a model bans a token."""
    return values.numel() > 0 and not bool(values.max().isfinite())


def too_long(model: str, context: int | None, prompt: int, reply: int) -> Failure | None:
    if context is None or prompt + reply <= context:
        return None
    sizes = f"a prompt of {prompt:,} tokens and a reply of up to {reply:,}"
    return Failure("prompt_too_long", f"{sizes} exceed the {context:,}-token context of {model}")
