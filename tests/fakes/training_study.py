"""A study that trains a tiny model in seconds: its teacher writes one word a field, and only `Gold` earns much."""

import json
import random
import re

import torch
import transformers

from fakes.openai_server import completion, prompt_of
from fakes.tiny_model import tiny_tokenizer

WORDS = ("Gold", "Iron", "Salt", "Clay")
SPLITS = {"train": 8, "validation": 4, "test": 2}
_TEMPLATE = (
    "{{ answer_format }}{% for p in papers %}[{{ p.position }}] {{ p.title }}{{ p.abstract }}{% endfor %} {{ cards }}"
)


def save_pupil(folder, tokenizer=None):
    """A Llama that knows nothing, with a token for each word and label, so that its replies are short."""
    tokenizer = tokenizer or tiny_tokenizer()
    labels = [f"{name} {number}:" for name in ("Gap", "Claim", "Method", "Sources") for number in (1, 2)]
    tokenizer.add_tokens([*(f" {word}." for word in WORDS), "Gap 1:", *(f"\n{label}" for label in labels[1:])])
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.1,
        eos_token_id=tokenizer.eos_token_id,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.logging.disable_progress_bar()
        transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def instance_records():
    splits = [split for split, count in SPLITS.items() for _ in range(count)]
    return [
        {
            "id": f"{split}-{number}",
            "title": f"Target {number}",
            "published": f"2024-01-{number:02}",
            "split": split,
            "sources": [{"title": f"Paper {number}", "published": "2020-01-01"}],
            "gold": dict.fromkeys(("gap", "claim", "method"), "Gold."),
        }
        for number, split in enumerate(splits, 1)
    ]


def teaching(body):
    """A script for a server whose chat model is the teacher."""
    if "input" in body:
        return None
    draw = random.Random(f"{prompt_of(body)}{body.get('seed')}")
    keys = re.findall(r'"((?:gap|claim|method|sources)_\d)"', prompt_of(body))
    return completion(json.dumps({key: [1] if "sources" in key else f"{draw.choice(WORDS)}." for key in keys}))


def training_study(folder, server, base, records=None, **training):
    server.script = teaching
    (folder / "instances.jsonl").write_text("\n".join(map(json.dumps, records or instance_records())))
    (folder / "cards.j2").write_text(_TEMPLATE)
    return {
        "name": "trial",
        "embedder": server.model("embedder"),
        "prompts": {"cards": "cards.j2"},
        "instances": {"files": ["instances.jsonl"]},
        "training": {"base": {"model": f"hf/{base}", "device": "cpu"}, "cards": 2} | training,
    }


def sft(server, **changes):
    settings = {"sets": 8, "batch": 8, "micro_batch": 8, "epochs": 12, "learning_rate": 0.02}
    # Without a revision the server's port is part of each call's key, and so of its seed.
    return {"teacher": server.model("teacher", revision="1"), **settings, **changes}


def grpo(**changes):
    settings = {"prompts": 2, "rollouts": 4, "steps": 6, "completion_tokens": 24, "micro_batch": 8}
    return {**settings, "learning_rate": 0.003, "checkpoint_every": 2, **changes}
