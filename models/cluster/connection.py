"""The driver's connection to a cluster, made when a model is first needed."""

import logging
import os
import secrets
import site
import socket
import tempfile
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

from ...studies.compute import LOCAL, Compute
from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from ..identity import loaded_as
from .actors import Actors, shape_of
from .remote_model import RemoteModel

_QUIET = {"log_to_driver": False, "logging_level": logging.ERROR}
# Only texts and vectors pass through it. Ray would take 30% of the memory.
_OBJECT_STORE_BYTES = 500_000_000


class Cluster:
    """One model at a time has the cluster, and keeps it until another is wanted."""

    def __init__(self, compute: Compute) -> None:
        self._compute, self._ray, self._held = compute, None, ExitStack()
        self._loaded: dict[object, Actors] = {}

    def model(self, spec: ModelSpec, commit: str | None, folder_hash: str | None) -> RemoteModel:
        key = spec.provider, loaded_as(spec, commit)
        if key not in self._loaded:
            self._release()
            self._ray = self._ray or self._connect()
            home = str(Path.home()) if self._compute.ray == LOCAL else None
            self._loaded[key] = Actors(self._ray, self._compute, spec, (spec, commit, folder_hash, home))
        return RemoteModel(spec, self._loaded[key])

    def gives_gpus(self, spec: ModelSpec) -> bool:
        """Raises where the study must say, as a guess would pin the wrong precision."""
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
