"""A cross-encoder, which reads a topic and a paper together and scores how well they fit."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import transformers

from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from .engine.architecture import context_length
from .loading import device_of, dtype_of, load_tokenizer, loading, source_of


class LocalReranker:
    """Of a pair that is longer than the model's window, the end of the longer text is left out."""

    def __init__(self, spec: ModelSpec, revision: str | None) -> None:
        device = device_of(spec)
        with loading(spec):
            loaded: Any = transformers.AutoModelForSequenceClassification.from_pretrained(
                source_of(spec),
                revision=revision,
                trust_remote_code=False,
                dtype=dtype_of(spec, device),
                device_map=spec.device_map or device,
                output_loading_info=True,
            )
        self._model, report = loaded
        # transformers gives any other model a head of random numbers, and only warns.
        if report["missing_keys"] or self._model.config.num_labels != 1:
            raise IdeatraceError(
                f"{spec.model} is no cross-encoder that gives one score; "
                "name one such as hf/cross-encoder/ms-marco-MiniLM-L6-v2"
            )
        self._tokenizer = load_tokenizer(spec, revision)
        limits = spec.context_length, context_length(self._model.config), self._tokenizer.model_max_length
        self._window = min(filter(None, limits))
        self._batch_size = spec.batch_size or (4 if device.type == "cpu" else 64)

    @torch.inference_mode()
    def rerank(self, pairs: Sequence[tuple[str, str]], keep: Callable[[int, float, int], None]) -> None:
        order = sorted(range(len(pairs)), key=lambda index: -sum(map(len, pairs[index])))
        for start in range(0, len(order), self._batch_size):
            indices = order[start : start + self._batch_size]
            topics, texts = ([pairs[index][side] for index in indices] for side in (0, 1))
            inputs = self._tokenizer(
                topics, texts, padding=True, truncation=True, max_length=self._window, return_tensors="pt"
            ).to(self._model.device)
            scores, tokens = self._model(**inputs).logits[:, 0], inputs["attention_mask"].sum(dim=1)
            for scored in zip(indices, scores.tolist(), tokens.tolist(), strict=True):
                keep(*scored)
