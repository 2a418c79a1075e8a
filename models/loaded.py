"""The models in this process. Each is loaded on first use, so that a run which calls none never imports torch."""

from collections.abc import Callable
from typing import Any

from ..studies.model_spec import ModelSpec
from .identity import loaded_as
from .interface import Embedder, Reranker

# Takes the model and its hub commit. What it gives may have a `close`.
Loader = Callable[[ModelSpec, str | None], Any]


def _hf(spec: ModelSpec, commit: str | None) -> Any:
    from .hf import LocalModel

    return LocalModel(spec, commit)


def _vllm(spec: ModelSpec, commit: str | None) -> Any:
    from .vllm import VllmModel

    return VllmModel(spec, commit)


# For each provider that is not served: a Writer, which is also a Scorer if it `opens_weights`.
LOADERS: dict[str, Loader] = {"hf": _hf, "vllm": _vllm}


class LoadedModels:
    """Keeps one language model, as the next stage often wants the same, one embedder and one reranker.

    Nothing is loaded beside a model that takes the GPUs for itself.
    """

    def __init__(self) -> None:
        self._models: dict[str, Any] = {}
        self._keys: dict[str, object] = {}
        self._exclusive = False

    def language_model(self, spec: ModelSpec, commit: str | None) -> Any:
        return self._get("language", LOADERS[spec.provider_name], spec, commit)

    def embedder(self, spec: ModelSpec, commit: str | None) -> Embedder:
        from .local.embedder import LocalEmbedder

        return self._get("embedder", LocalEmbedder, spec, commit)

    def reranker(self, spec: ModelSpec, commit: str | None) -> Reranker:
        from .local.reranker import LocalReranker

        return self._get("reranker", LocalReranker, spec, commit)

    def unload(self, only: str | None = None) -> None:
        if roles := [role for role in self._models if only in (None, role)]:
            from .local.engine.devices import release

            for role in roles:
                getattr(self._models.pop(role), "close", lambda: None)()
            release()

    def _get(self, role: str, load: Loader, spec: ModelSpec, commit: str | None) -> Any:
        key = loaded_as(spec, commit)
        if role not in self._models or self._keys[role] != key:
            self.unload(None if self._exclusive or spec.provider.needs_gpus else role)
            self._models[role], self._keys[role], self._exclusive = load(spec, commit), key, spec.provider.needs_gpus
        return self._models[role]
