"""A Llama checkpoint as llama.cpp's Q8_0 file. It has no tokenizer, since llama.cpp's benchmarks need none."""

import subprocess
from pathlib import Path

import gguf

from ideatrace.models.local.loading import load_causal_model
from ideatrace.studies.model_spec import ModelSpec


def write_q8_0(spec: ModelSpec, target: Path, quantize: Path) -> None:
    model, _ = load_causal_model(spec.model_copy(update={"dtype": None, "device": "cpu"}), None, as_stored=True)
    config, halves = model.config, target.with_suffix(".f16")
    if config.model_type != "llama":
        raise SystemExit(f"only Llama's architecture is converted, not {config.model_type}")
    writer = gguf.GGUFWriter(halves, "llama", use_temp_file=True)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config.vocab_size)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_rope_dimension_count(config.head_dim)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        weight = parameter.detach()
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring pairs, and transformers a head's two halves.
            weight = weight.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2).flatten(0, 2)
        stored = weight.half() if weight.ndim > 1 else weight.float()
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    subprocess.run([quantize, halves, target, "Q8_0"], check=True, capture_output=True)
    halves.unlink()
