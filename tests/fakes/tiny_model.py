"""Tiny seeded random models with real tokenizers, built offline."""

import json
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from fakes.openai_server import answer_to, completion, kind_of, prompt_of
from fakes.plain_passes import templated

CONTEXT = 16384
EMBEDDER_WINDOW = 128
CHAT_TEMPLATE = (
    "{{ bos_token }}{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\n' + message['content'] + '<|im_end|>\n' }}"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)
THINKS_UNLESS_TOLD = CHAT_TEMPLATE + "{% if enable_thinking is false %}{{ '<think>\n\n</think>\n\n' }}{% endif %}"
_SPECIAL = ["<s>", "<|im_start|>", "<|im_end|>"]


def training_text():
    return [line.strip() for line in files("ideatrace.studies").joinpath("starter_corpus.yaml").open(encoding="utf-8")]


@cache
def _byte_level_json():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Digits(individual_digits=True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    )
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=2000,
        special_tokens=_SPECIAL,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(training_text(), trainer)
    return tokenizer.to_str()


def _wrapped(template, **settings):
    tokenizer = Tokenizer.from_str(_byte_level_json())
    tokenizer.post_processor = processors.TemplateProcessing(
        single=template, special_tokens=[(token, number) for number, token in enumerate(_SPECIAL)]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", eos_token="<|im_end|>", pad_token="<|im_end|>", **settings
    )


def tiny_tokenizer():
    """Byte-level, one token a digit, with a chat template."""
    return _wrapped("<s> $A", chat_template=CHAT_TEMPLATE)


def thinking_tokenizer(template=THINKS_UNLESS_TOLD):
    """As Qwen3's: the markers of a think block are tokens of their own, and not special ones."""
    tokenizer = _wrapped("<s> $A", chat_template=template)
    tokenizer.add_tokens(["<think>", "</think>"])
    return tokenizer


def counting_as(tokenizer):
    """A script for a server that holds a model with this tokenizer."""

    def script(body):
        if kind_of(body) != "embedding":
            return completion(json.dumps(answer_to(body)), prompt_tokens=len(templated(tokenizer, prompt_of(body))))

    return script


def save_tiny_chat_model(folder, seed=0, tokenizer=None):
    """A Llama that strings random words into short sentences, swayed by its prompt."""
    tokenizer = tokenizer or tiny_tokenizer()
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        num_key_value_heads=1,
        max_position_embeddings=CONTEXT,
        initializer_range=0.2,
        tie_word_embeddings=False,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
    )
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(seed)
        model = transformers.LlamaForCausalLM(config)
        # Llama's head has no bias, so one hidden unit is held constant to serve as one.
        model.model.embed_tokens.weight[:, 0] = 8
        for layer in model.model.layers:
            layer.input_layernorm.weight.fill_(10)[0] = 0
            layer.self_attn.o_proj.weight.mul_(0.1)[0] = 0
            layer.mlp.down_proj.weight.mul_(0.2)[0] = 0
        model.model.norm.weight.fill_(3)[0] = 1
        model.lm_head.weight[:, 0] = _preferences(tokenizer) / config.hidden_size**0.5
    transformers.logging.disable_progress_bar()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Path(folder)


def _preferences(tokenizer):
    """Logits that favour whole words, and close a sentence about every ten."""
    anchor = tokenizer.encode("a", add_special_tokens=False)
    pieces = [tokenizer.decode([*anchor, token])[1:] for token in range(len(tokenizer))]
    words = torch.tensor([len(p) > 3 and p[0] == " " and p[1:].isalpha() and p.isascii() for p in pieces])
    weights = words / words.sum() + 1e-9
    for piece, weight in {".": 0.25, ",": 0.05, "\n": 0.5, " ": 0.01, **dict.fromkeys("0123456789", 0.001)}.items():
        weights[pieces.index(piece)] = weight
    if "</think>" in pieces:
        weights[pieces.index("</think>")] = 0.15
    return weights.log()


def save_tiny_reranker(folder, seed=0, labels=1):
    """A BERT cross-encoder, whose scores differ by a few logits from pair to pair."""
    tokenizer = _wrapped("<s> $A <|im_end|>", model_max_length=EMBEDDER_WINDOW)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.BertConfig(
        vocab_size=len(tokenizer),
        max_position_embeddings=EMBEDDER_WINDOW,
        num_labels=labels,
        initializer_range=1.0,
        **sizes,
    )
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = transformers.BertForSequenceClassification(config)
    transformers.logging.disable_progress_bar()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Path(folder)


def save_tiny_embedder(folder, seed=0):
    """A BERT with mean pooling, whose vectors are nearer for texts that share words."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    tokenizer = _wrapped("<s> $A <|im_end|>", model_max_length=EMBEDDER_WINDOW)
    config = transformers.BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=64,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=EMBEDDER_WINDOW,
    )
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(seed)
        model = transformers.BertModel(config)
        # What every text shares would otherwise make all vectors alike.
        model.embeddings.token_type_embeddings.weight.zero_()
        model.embeddings.position_embeddings.weight.mul_(0.1)
    transformers.logging.disable_progress_bar()
    with TemporaryDirectory() as parts:
        model.save_pretrained(parts)
        tokenizer.save_pretrained(parts)
        modules = [Transformer(parts), Pooling(config.hidden_size, "mean")]
        SentenceTransformer(modules=modules, device="cpu").save(str(folder), create_model_card=False)
    return Path(folder)
