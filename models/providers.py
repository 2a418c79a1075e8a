"""Starts providers on first use, so that a run which calls nothing imports neither torch nor the OpenAI SDK."""

from typing import TYPE_CHECKING, Any

from ..studies.compute import LOCAL, Compute
from ..studies.model_spec import ModelSpec
from .cluster.connection import Cluster
from .identity import loaded_as
from .interface import Embedder, Writer
from .precision import accelerated

if TYPE_CHECKING:
    from .local.provider import LocalModel
    from .vllm import VllmModel


class Providers:
    """Keeps one language model loaded, as the next stage often wants the same, and one embedder.

    vLLM takes nearly all of a GPU, so nothing else is loaded beside it.
    """

    def __init__(self, compute: Compute | None = None) -> None:
        self.cluster, self._compute = Cluster(compute) if compute else None, compute
        self._models: dict[object, LocalModel] = {}
        self._embedders: dict[object, Embedder] = {}
        self._engines: dict[object, VllmModel] = {}

    def accelerated(self, spec: ModelSpec) -> bool:
        """Whether it runs on anything but a CPU. A cluster elsewhere is asked, where the study leaves that to it."""
        compute = self._compute
        if self.cluster and compute and compute.ray != LOCAL and compute.gpus is None and not spec.device:
            return self.cluster.gives_gpus(spec)
        return accelerated(spec, compute)

    def writer(self, spec: ModelSpec, commit: str | None) -> Writer:
        return self.local(spec, commit) if spec.provider == "hf" else self.vllm(spec, commit)

    def local(self, spec: ModelSpec, commit: str | None) -> "LocalModel":
        from .local.provider import LocalModel

        key = loaded_as(spec, commit)
        if key not in self._models:
            self._unload(self._models)
            self._models[key] = LocalModel(spec, commit)
        return self._models[key]

    def local_embedder(self, spec: ModelSpec, commit: str | None) -> Embedder:
        from .local.embedder import LocalEmbedder

        key = loaded_as(spec, commit)
        if key not in self._embedders:
            self._unload(self._embedders)
            self._embedders[key] = LocalEmbedder(spec, commit)
        return self._embedders[key]

    def vllm(self, spec: ModelSpec, commit: str | None) -> Writer:
        from .vllm import VllmModel

        key = loaded_as(spec, commit)
        if key not in self._engines:
            self.unload()
            self._engines[key] = VllmModel(spec, commit)
        return self._engines[key]

    def unload(self) -> None:
        self._unload(self._models, self._embedders)
        if self.cluster:
            self.cluster.close()

    def _unload(self, *held: dict[object, Any]) -> None:
        if not (self._engines or any(held)):
            return
        from .local.engine.memory import release

        while self._engines:
            self._engines.popitem()[1].close()
        for loaded in held:
            loaded.clear()
        release()
