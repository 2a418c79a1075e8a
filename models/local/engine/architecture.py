"""What a model's configuration says about the shortcuts that are exact for it."""

import math
from typing import Any

# Families whose tokens meet only in plain causal attention. Each is tested against plain passes. A check on a short
# input could not stand in for this list: windows, caps and clamps show only on long or extreme ones.
SHARED_PREFIX_FAMILIES = frozenset(
    {
        "gemma",
        "gemma3_text",
        "glm4",
        "gpt2",
        "gpt_neox",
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


def obstacle(model: Any, length: int) -> str | None:
    """Why shared-prefix attention may not be exact for sequences of this length."""
    config = model.config
    if config.model_type not in SHARED_PREFIX_FAMILIES or not type(model).__module__.startswith("transformers.models."):
        return f"{type(model).__name__} is not among the architectures checked for it"
    if getattr(config, "attn_logit_softcapping", None) or getattr(config, "final_logit_softcapping", None):
        return "the model soft-caps its logits"
    if getattr(config, "use_bidirectional_attention", False) or not getattr(config, "is_causal", True):
        return "the model's attention is not causal"
    if length > (window := getattr(config, "sliding_window", None) or math.inf):
        return f"the text is longer than the model's sliding window of {window} tokens"
    if any(rope_regime(model, length)):
        return "the model's rotary frequencies depend on the text's length"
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


def context_length(model: Any) -> int | None:
    config = model.config.get_text_config()
    limits = (getattr(config, name, None) for name in ("max_position_embeddings", "max_seq_len"))
    return next((limit for limit in limits if limit and limit > 0), None)


def cache_bytes_per_token(model: Any) -> int:
    """Keys and values over all layers; an overestimate for layers that keep less."""
    config = model.config.get_text_config()
    width = model.get_input_embeddings().weight.shape[1]
    heads = getattr(config, "num_attention_heads", None) or 1
    head_width = getattr(config, "head_dim", None) or width // heads
    key_heads = getattr(config, "num_key_value_heads", None) or heads
    return 2 * getattr(config, "num_hidden_layers", 1) * key_heads * head_width * model.dtype.itemsize
