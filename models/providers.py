"""Starts providers on first use, so that a run which calls nothing imports neither torch nor the OpenAI SDK."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..studies.model_spec import ModelSpec
from .interface import Embedder, Writer

if TYPE_CHECKING:
    from .local.provider import LocalModel
    from .served.web_search import WebSearch
    from .vllm_model import VllmModel


class Providers:
    """Keeps one language model loaded, as the next stage often wants the same, and one embedder.

    vLLM takes nearly all of a GPU, so nothing else is loaded beside it.
    """

    def __init__(self) -> None:
        self._models: dict[object, LocalModel] = {}
        self._embedders: dict[object, Embedder] = {}
        self._engines: dict[object, VllmModel] = {}

    def local(self, spec: ModelSpec, commit: str | None) -> "LocalModel":
        from .local.provider import LocalModel

        key = _loaded_as(spec, commit)
        if key not in self._models:
            self._unload(self._models)
            self._models[key] = LocalModel(spec, commit)
        return self._models[key]

    def local_embedder(self, spec: ModelSpec, commit: str | None) -> Embedder:
        from .local.embedder import LocalEmbedder

        key = _loaded_as(spec, commit)
        if key not in self._embedders:
            self._unload(self._embedders)
            self._embedders[key] = LocalEmbedder(spec, commit)
        return self._embedders[key]

    def vllm(self, spec: ModelSpec, commit: str | None) -> Writer:
        from .vllm_model import VllmModel

        key = _loaded_as(spec, commit)
        if key not in self._engines:
            self.unload()
            self._engines[key] = VllmModel(spec, commit)
        return self._engines[key]

    def unload(self) -> None:
        self._unload(self._models, self._embedders)

    def _unload(self, *held: dict[object, Any]) -> None:
        if not (self._engines or any(held)):
            return
        from .local.engine.memory import release

        while self._engines:
            self._engines.popitem()[1].close()
        for loaded in held:
            loaded.clear()
        release()

    def served_writer(self, spec: ModelSpec, count_failed_attempt: Callable[[str], None]) -> Writer:
        from .served.chat import ServedModel

        return ServedModel(spec, count_failed_attempt)

    def served_embedder(self, spec: ModelSpec, count_failed_attempt: Callable[[str], None]) -> Embedder:
        from .served.embedder import ServedEmbedder

        return ServedEmbedder(spec, count_failed_attempt)

    def web_search(self, spec: ModelSpec, count_failed_attempt: Callable[[str], None]) -> "WebSearch":
        from .served.web_search import WebSearch

        return WebSearch(spec, count_failed_attempt)


def _loaded_as(spec: ModelSpec, commit: str | None) -> object:
    per_call = {"model", "label", "revision", "temperature", "top_p", "max_tokens", "price", "reports_sources"}
    return (spec.folder or spec.name, commit, spec.model_dump_json(exclude=per_call))
