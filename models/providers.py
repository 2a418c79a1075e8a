"""Starts providers on first use, so that a run which calls nothing imports neither torch nor the OpenAI SDK."""

import gc
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..studies.model_spec import ModelSpec
from .interface import Embedder, Writer

if TYPE_CHECKING:
    from .local.provider import LocalModel


class Providers:
    """Keeps one language model loaded, as the next stage often wants the same, and one embedder."""

    def __init__(self) -> None:
        self._models: dict[object, LocalModel] = {}
        self._embedders: dict[object, Embedder] = {}

    def local(self, spec: ModelSpec, commit: str | None) -> "LocalModel":
        from .local.provider import LocalModel

        key = _loaded_as(spec, commit)
        if key not in self._models:
            self._models.clear()
            gc.collect()
            self._models[key] = LocalModel(spec, commit)
        return self._models[key]

    def local_embedder(self, spec: ModelSpec, commit: str | None) -> Embedder:
        from .local.embedder import LocalEmbedder

        key = _loaded_as(spec, commit)
        if key not in self._embedders:
            self._embedders = {key: LocalEmbedder(spec, commit)}
        return self._embedders[key]

    def served_writer(self, spec: ModelSpec, count_failed_attempt: Callable[[str], None]) -> Writer:
        from .served.chat import ServedModel

        return ServedModel(spec, count_failed_attempt)

    def served_embedder(self, spec: ModelSpec, count_failed_attempt: Callable[[str], None]) -> Embedder:
        from .served.embedder import ServedEmbedder

        return ServedEmbedder(spec, count_failed_attempt)


def _loaded_as(spec: ModelSpec, commit: str | None) -> object:
    return (spec.folder or spec.name, commit, spec.dtype, spec.device, spec.context_length, spec.batch_size)
