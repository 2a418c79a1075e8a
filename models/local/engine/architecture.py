"""What a model's configuration says about its size, and about the shortcuts that are exact for it."""

import math
from typing import Any

import torch

# Each is tested against plain passes, beyond its window. Any other must first match one at the length in hand.
TESTED_FAMILIES = frozenset(
    {
        "gemma",
        "gemma2",
        "gemma3",
        "gemma3_text",
        "glm4",
        "gpt2",
        "gpt_neox",
        "gpt_oss",
        "llama",
        "mistral",
        "mixtral",
        "olmo2",
        "phi3",
        "qwen2",
        "qwen3",
        "qwen3_moe",
        "smollm3",
    }
)
_PLAIN_LAYERS = {"full_attention", "sliding_attention"}


def is_tested(model: Any) -> bool:
    return model.config.model_type in TESTED_FAMILIES and type(model).__module__.startswith("transformers.models.")


def obstacle(model: Any, length: int, dtype: torch.dtype) -> str | None:
    """Why shared-prefix attention cannot be exact for sequences of this length, computed in this precision."""
    config = model.config.get_text_config()
    if getattr(config, "use_bidirectional_attention", False) or not getattr(config, "is_causal", True):
        return "the model's attention is not causal"
    if any(rope_regime(model, length)):
        return "the model's rotary frequencies depend on the text's length"
    if is_tested(model):
        return None
    # Mamba and linear attention layers all hold a convolution.
    recurrent = any(isinstance(module, torch.nn.Conv1d) for module in model.modules())
    if recurrent or set(getattr(config, "layer_types", None) or ()) - _PLAIN_LAYERS:
        return "some of the model's layers are not plain attention"
    # In half precision, rounding could hide from the check that a window is applied in another way.
    window = getattr(config, "sliding_window", None) or math.inf
    if length > window and dtype.itemsize < 4:
        return f"its sliding window of {window} tokens cannot be checked in half precision"
    return None


def rope_regime(model: Any, length: int) -> tuple[int, ...]:
    """Equal for two lengths at which the rotary frequencies are equal; all zeros where they are the original ones."""
    config = model.config.get_text_config()
    rope = getattr(config, "rope_parameters", None) or {}
    regime = []
    for parameters in [rope, *(value for value in rope.values() if isinstance(value, dict))]:
        kind = parameters.get("rope_type", "")
        if kind == "longrope":
            regime.append(int(length > parameters["original_max_position_embeddings"]))
        elif "dynamic" in kind:
            regime.append(max(0, length - config.max_position_embeddings))
    return tuple(regime)


def context_length(config: Any) -> int | None:
    limits = (getattr(config.get_text_config(), name, None) for name in ("max_position_embeddings", "max_seq_len"))
    return next((limit for limit in limits if limit and limit > 0), None)


def device_of_inputs(model: Any) -> torch.device:
    """Under a `device_map`, weights may wait elsewhere than where they run."""
    embeddings = model.get_input_embeddings()
    runs_on = getattr(getattr(embeddings, "_hf_hook", None), "execution_device", None)
    return embeddings.weight.device if runs_on is None else torch.device(runs_on)


def cache_bytes_per_token(model: Any, dtype: torch.dtype) -> int:
    """Keys and values over all layers; an overestimate for layers that keep less."""
    config = model.config.get_text_config()
    width = model.get_input_embeddings().weight.shape[1]
    heads = getattr(config, "num_attention_heads", None) or 1
    head_width = getattr(config, "head_dim", None) or width // heads
    key_heads = getattr(config, "num_key_value_heads", None) or heads
    return 2 * getattr(config, "num_hidden_layers", 1) * key_heads * head_width * dtype.itemsize


def heads_per_key(model: Any) -> int:
    config = model.config.get_text_config()
    heads = getattr(config, "num_attention_heads", None) or 1
    return heads // (getattr(config, "num_key_value_heads", None) or heads)


def activation_bytes_per_token(model: Any, dtype: torch.dtype) -> int:
    """About what one layer holds at once: three of its inner width for each expert used, and some of its outer."""
    config = model.config.get_text_config()
    width = model.get_input_embeddings().weight.shape[1]
    inner = getattr(config, "moe_intermediate_size", None) or getattr(config, "intermediate_size", None)
    inner = inner if isinstance(inner, int) else 4 * width
    return (3 * inner * (getattr(config, "num_experts_per_tok", None) or 1) + 6 * width) * dtype.itemsize
