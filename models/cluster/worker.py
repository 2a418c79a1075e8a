"""What runs in an actor. It returns its errors, so that the driver can tell them from its death."""

import os
import socket
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...studies.errors import IdeatraceError, describe
from ...studies.model_spec import ModelSpec
from ...warehouse.code_versions import source_version
from ..identity import folder_hash
from ..interface import Request
from ..providers import Providers


class Worker:
    def __init__(self, spec: ModelSpec, commit: str | None, content: str | None, home: str | None) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        if home:
            os.environ["HOME"] = home
        self._model, self._content, self._providers = (spec, commit), content, Providers()

    def check(self, version: str) -> IdeatraceError | None:
        """Results are kept under the driver's idea of the code and the weights, so both must be the same here."""
        folder, where = self._model[0].folder, f"the Ray node {socket.gethostname()}"
        if version != source_version():
            return IdeatraceError(f"{where} has another version of ideatrace than this machine; install the same")
        if folder and folder_hash(folder) != self._content:
            return IdeatraceError(f"{where} lacks {folder}, or has other files in it than this machine")
        return None

    def answer(self, requests: Mapping[str, Request]) -> Any:
        results: dict[str, Any] = {}
        return _told(lambda: self._providers.writer(*self._model).answer(requests, results.__setitem__) or results)

    def embed(self, texts: Sequence[str]) -> Any:
        parts: list[Any] = []
        return _told(
            lambda: self._providers.local_embedder(*self._model).embed(texts, lambda *part: parts.append(part)) or parts
        )

    def attribute(self, *group: Any) -> Any:
        return _told(lambda: self._providers.local(*self._model).attribute(*group))


def _told(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except Exception as error:
        return IdeatraceError(f"on the Ray node {socket.gethostname()}: {describe(error)}")
