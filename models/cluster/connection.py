"""The driver's side of a cluster: its connection, made when a model is first needed, and the models on it."""

import logging
import math
import os
import secrets
import site
import socket
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

from ...studies.compute import LOCAL, Compute
from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from ..identity import accelerated, loaded_as
from ..interface import Failure, Reply, Request, ScoringCall, TokenScores, Vectors
from .actors import Actors, Tag, shape_of

_TEXTS_A_UNIT = 512
_QUIET = {"log_to_driver": False, "logging_level": logging.ERROR}
# Only texts and vectors pass through it. Ray would take 30% of the memory.
_OBJECT_STORE_BYTES = 500_000_000


class RemoteModel:
    """A writer, an embedder and a scorer. A group is never split: it shares its prompt's cache."""

    def __init__(self, spec: ModelSpec, actors: Actors) -> None:
        self._spec, self._actors = spec, actors

    def answer(self, requests: Mapping[str, Request], keep: Callable[[str, Reply | Failure], None]) -> None:
        def done(keys: list[str], results: dict[str, Reply | Failure] | Failure) -> None:
            for key in keys:
                keep(key, results if isinstance(results, Failure) else results[key])

        # Small groups travel together, up to a batch.
        size = self._share(len(requests), self._spec.batch_size or self._spec.provider.batch_size)
        units = ((keys, ({key: requests[key] for key in keys},)) for keys in _whole_groups(requests, size))
        self._actors.run("answer", units, done)

    def embed(self, texts: Sequence[str], keep: Callable[[Sequence[int], Vectors, int], None]) -> None:
        lost: list[Failure] = []

        def done(start: int, parts: Any) -> None:
            if isinstance(parts, Failure):
                lost.append(parts)
                return
            for indices, vectors, tokens in parts:
                keep([start + index for index in indices], vectors, tokens)

        size = self._share(len(texts), _TEXTS_A_UNIT)
        self._actors.run("embed", ((at, (texts[at : at + size],)) for at in range(0, len(texts), size)), done)
        if lost:
            raise IdeatraceError(f"{self._spec.title} gave no embeddings for some texts: {lost[0].detail}")

    def attribute_each(
        self,
        groups: Iterable[tuple[Tag, ScoringCall]],
        keep: Callable[[Tag, Sequence[TokenScores | Failure]], None],
    ) -> None:
        def done(tagged: tuple[Tag, int], scores: Any) -> None:
            keep(tagged[0], [scores] * tagged[1] if isinstance(scores, Failure) else scores)

        self._actors.run("attribute", (((tag, len(group[2])), group) for tag, group in groups), done)

    def _share(self, work: int, most: int) -> int:
        return max(1, min(most, math.ceil(work / self._actors.count)))


def _whole_groups(requests: Mapping[str, Request], size: int) -> Iterator[list[str]]:
    groups: dict[str, list[str]] = {}
    for key, request in requests.items():
        groups.setdefault(request.prompt, []).append(key)
    unit: list[str] = []
    for keys in groups.values():
        if unit and len(unit) + len(keys) > size:
            yield unit
            unit = []
        unit += keys
    if unit:
        yield unit


class Cluster:
    """One model at a time has the cluster, and keeps it until another is wanted."""

    def __init__(self, compute: Compute) -> None:
        self._compute, self._ray, self._held = compute, None, ExitStack()
        self._loaded: dict[object, Actors] = {}

    def model(self, spec: ModelSpec, commit: str | None, folder_hash: str | None) -> RemoteModel:
        key = loaded_as(spec, commit)
        if key not in self._loaded:
            self._release()
            self._ray = self._ray or self._connect()
            home = str(Path.home()) if self._compute.ray == LOCAL else None
            self._loaded[key] = Actors(self._ray, self._compute, spec, (spec, commit, folder_hash, home))
        return RemoteModel(spec, self._loaded[key])

    def accelerated(self, spec: ModelSpec) -> bool:
        """Asks the cluster where the study leaves that to it. Raises rather than guess, and pin the wrong precision."""
        if self._compute.ray == LOCAL or self._compute.gpus is not None or spec.device:
            return accelerated(spec, self._compute)
        self._ray = self._ray or self._connect()
        *_, gpus = shape_of(self._compute, spec, (node["Resources"] for node in self._ray.nodes() if node["Alive"]))
        return gpus > 0

    def close(self) -> None:
        self._release()
        self._held.close()
        self._ray = None

    def _release(self) -> None:
        while self._loaded:
            self._loaded.popitem()[1].close()

    def _connect(self) -> Any:
        address = self._compute.ray
        if address not in ("auto", LOCAL, os.environ.get("RAY_ADDRESS")):
            # Withholding the token would not do: a cluster's replies are pickles, which can read it here.
            raise IdeatraceError(
                f"compute.ray: only the study names {address}, and a cluster gets your Ray token and can run code "
                f"on this machine. If you trust it, set RAY_ADDRESS={address}"
            )
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        if address == LOCAL:
            # Despite its name, this keeps a cluster on loopback on any system.
            os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
            os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
        try:
            ray = import_module("ray")
        except ImportError:
            raise IdeatraceError("compute.ray needs ideatrace's `ray` extra") from None
        if ray.is_initialized():
            return ray
        try:
            if address == LOCAL:
                self._start(ray)
            else:
                _knock(address)
                ray.init(address, **_QUIET)
        except Exception as error:
            ray.shutdown()
            raise IdeatraceError(f"compute.ray: cannot join {address}: {' '.join(str(error).split())[:400]}") from None
        self._held.callback(ray.shutdown)
        return ray

    def _start(self, ray: Any) -> None:
        """A head with no cluster file at home asks the clouds' metadata services, even with its statistics off."""
        home = self._held.enter_context(tempfile.TemporaryDirectory())
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}", encoding="utf-8")
        os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
        own, os.environ["HOME"] = str(Path.home()), home
        try:
            ray.init(LOCAL, include_dashboard=False, object_store_memory=_OBJECT_STORE_BYTES, **_QUIET)
        finally:
            os.environ["HOME"] = own


def _knock(address: str) -> None:
    """Ray would try a dead address for minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if host:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
