"""Embeddings through sentence-transformers, with no text cut short."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from sentence_transformers import SentenceTransformer

from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from ..interface import Vectors
from .loading import device_of, dtype_of, loading, source_of

_TEXTS_PER_KEEP = 64


class LocalEmbedder:
    """A text longer than the model's window is the mean of its pieces' unit vectors, weighted by their tokens."""

    def __init__(self, spec: ModelSpec, revision: str | None) -> None:
        if spec.dtype == "int8":
            raise IdeatraceError(f"{spec.model} cannot embed in int8, which is for language models; remove `dtype`")
        device = device_of(spec)
        with loading(spec):
            self._model = SentenceTransformer(
                source_of(spec),
                revision=revision,
                device=str(device),
                trust_remote_code=False,
                model_kwargs={"dtype": dtype_of(spec, device)},
            )
        self._batch_size = spec.batch_size or (16 if device.type == "cpu" else _TEXTS_PER_KEEP)
        window = min(self._model.max_seq_length or math.inf, spec.context_length or math.inf)
        instruction = self._model.prompts.get(self._model.default_prompt_name or "") or ""
        self._room = max(1, window - self._count(instruction, special_tokens=True))

    def embed(self, texts: Sequence[str], keep: Callable[[Sequence[int], Vectors, int], None]) -> None:
        pieces = [self._pieces(text) for text in texts]
        order = sorted(range(len(texts)), key=lambda index: -max(tokens for _, tokens in pieces[index]))
        step = max(_TEXTS_PER_KEEP, self._batch_size)
        for start in range(0, len(order), step):
            indices = order[start : start + step]
            batch = [pieces[index] for index in indices]
            keep(indices, self._pooled(batch), sum(tokens for text in batch for _, tokens in text))

    def _pooled(self, batch: Sequence[Sequence[tuple[str, int]]]) -> Vectors:
        flat = [piece for text in batch for piece, _ in text]
        encoded = self._model.encode(
            flat, batch_size=self._batch_size, normalize_embeddings=True, show_progress_bar=False
        )
        rows = iter(np.asarray(encoded, dtype=np.float32))
        pooled = np.stack(
            [
                np.average(list(islice(rows, len(text))), axis=0, weights=[max(1, tokens) for _, tokens in text])
                for text in batch
            ]
        )
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(min=1e-12)).astype(np.float32)

    def _pieces(self, text: str) -> list[tuple[str, int]]:
        """Parts of about equal length that each fit the window, with their token counts."""
        tokens = self._count(text)
        if tokens <= self._room or len(text) < 2:
            return [(text, tokens)]
        parts = math.ceil(tokens / self._room)
        cut = _break_near(text, max(1, len(text) * (parts // 2) // parts), reach=len(text) // (parts * 8))
        return self._pieces(text[:cut]) + self._pieces(text[cut:])

    def _count(self, text: str, special_tokens: bool = False) -> int:
        return len(self._model.tokenizer.encode(text, add_special_tokens=special_tokens))


def _break_near(text: str, target: int, reach: int) -> int:
    """A sentence's end within reach of the target, or else a word's end, or else the target."""
    for pattern in (r"(?<=[.!?])\s|\n", r"\s"):
        found = re.compile(pattern).finditer(text, max(1, target - reach), target + reach)
        if breaks := [match.start() for match in found]:
            return min(breaks, key=lambda position: abs(position - target))
    return target
