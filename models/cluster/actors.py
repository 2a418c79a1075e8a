"""The actors that each hold one copy of a model. A unit of work whose actor dies goes to another."""

import os
import socket
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ...studies.compute import LOCAL, Compute
from ...studies.errors import IdeatraceError, describe
from ...studies.model_spec import ModelSpec
from ...warehouse.code_versions import source_version
from ...warehouse.fingerprints import folder_hash
from ..interface import Failure, Request
from ..loaded import LoadedModels

Tag = TypeVar("Tag")
# A unit that so many actors die on is itself the cause, as when it needs too much memory.
MOST_DEATHS = 3
# How long the cluster may give no actor a place.
PATIENCE_SECONDS = 1800


@dataclass
class _Unit(Generic[Tag]):
    tag: Tag
    arguments: tuple[Any, ...]
    deaths: int = 0


def shape_of(compute: Compute, spec: ModelSpec, nodes: Iterable[dict[str, float]]) -> tuple[int, int, int]:
    """The actors, and the CPUs and GPUs of each, for nodes with these resources.

    A cluster that we joined may autoscale, and then has no GPU until an actor asks for one.
    """
    sizes = [(int(node.get("CPU", 0)), int(node.get("GPU", 0))) for node in nodes]
    most_gpus, gpus = max((own for _, own in sizes), default=0), compute.gpus
    if spec.dtype == "int8":
        gpus = 0
    elif compute.ray != LOCAL and not most_gpus and (asked := _gpus_to_ask_for(compute, spec)):
        return compute.workers or 1, compute.cpus or 1, asked
    if gpus is None:
        wanted = spec.tensor_parallel_size if spec.provider.needs_gpus else most_gpus if spec.device_map else 1
        gpus = 0 if spec.device == "cpu" or not most_gpus else wanted
    fitting = [(cpus, own) for cpus, own in sizes if cpus >= (compute.cpus or 1) and own >= gpus]
    if not fitting:
        raise IdeatraceError(
            f"compute: a worker for {spec.title} needs {compute.cpus or 1} CPUs and {gpus} GPUs, and no node has that"
        )
    shares = [cpus // (own // gpus) if gpus else cpus for cpus, own in fitting]
    at_least = compute.workers or (1 if gpus else 2)
    each = compute.cpus or max(1, min(*shares, sum(cpus for cpus, _ in fitting) // at_least))
    places = sum(min(cpus // each, own // gpus) if gpus else cpus // each for cpus, own in fitting)
    return compute.workers or places, each, gpus


def _gpus_to_ask_for(compute: Compute, spec: ModelSpec) -> int:
    if compute.gpus is not None or spec.device == "cpu":
        return compute.gpus or 0
    if spec.provider.needs_gpus:
        return spec.tensor_parallel_size
    if spec.device and spec.device.startswith("cuda"):
        return 1
    # Ray does not tell its clients which nodes an autoscaler could add.
    raise IdeatraceError(
        f"compute: the Ray cluster has no GPU now, and {spec.title} could run with or without one. "
        "Set compute.gpus to 1 if the cluster adds GPUs on demand, or to 0 to run on its CPUs"
    )


class Actors:
    def __init__(self, ray: Any, compute: Compute, spec: ModelSpec, arguments: tuple[Any, ...]) -> None:
        self._ray, self._arguments = ray, arguments
        self.count, cpus, gpus = shape_of(compute, spec, (node["Resources"] for node in ray.nodes() if node["Alive"]))
        self._needs = f"{cpus} CPUs and {gpus} GPUs"
        self._kind = ray.remote(num_cpus=cpus, num_gpus=gpus)(Worker)
        self._idle: list[Any] = []
        # By the result that is awaited: the actor, and its unit unless it is still starting.
        self._busy: dict[Any, tuple[Any, _Unit[Any] | None]] = {}
        self._failed_starts = 0

    def run(self, method: str, units: Iterable[tuple[Tag, tuple[Any, ...]]], done: Callable[[Tag, Any], None]) -> None:
        """Calls `done` in this thread with each unit's result or Failure. After an error, those under way finish."""
        fresh, again = (_Unit(*unit) for unit in units), deque[_Unit[Tag]]()
        errors: list[IdeatraceError] = []
        last_busy = time.monotonic()
        try:
            while True:
                while not errors and (again or self._draw(fresh, again)) and self._idle:
                    actor, unit = self._idle.pop(), again.popleft()
                    self._busy[getattr(actor, method).remote(*unit.arguments)] = actor, unit
                working = sum(unit is not None for _, unit in self._busy.values())
                if not working and (errors or not again):
                    break
                if again and not errors and len(self._busy) < self.count:
                    actor = self._kind.remote(*self._arguments)
                    self._busy[actor.check.remote(source_version())] = actor, None
                    continue
                last_busy = time.monotonic() if working else last_busy
                if time.monotonic() - last_busy > PATIENCE_SECONDS:
                    raise IdeatraceError(
                        f"the Ray cluster had no room for {self._needs} in {PATIENCE_SECONDS // 60} minutes"
                    )
                for result in self._ray.wait(list(self._busy), timeout=0.5)[0]:
                    errors += self._take(result, again, done)
        except BaseException:
            self.close()
            raise
        if errors:
            raise errors[0]

    def close(self) -> None:
        for actor in (*self._idle, *(actor for actor, _ in self._busy.values())):
            self._ray.kill(actor)
        self._idle, self._busy = [], {}

    @staticmethod
    def _draw(fresh: Any, waiting: deque[Any]) -> bool:
        waiting.extend(filter(None, [next(fresh, None)]))
        return bool(waiting)

    def _take(self, result: Any, again: deque[_Unit[Tag]], done: Callable[[Tag, Any], None]) -> list[IdeatraceError]:
        actor, unit = self._busy.pop(result)
        try:
            value = self._ray.get(result)
        except self._ray.exceptions.RayError as error:
            self._ray.kill(actor)
            cause = " ".join(str(error).split())[-300:]
            if unit is None:
                self._failed_starts += 1
                hopeless = self._failed_starts >= MOST_DEATHS * self.count
                return [IdeatraceError(f"no Ray worker starts; is ideatrace installed there? {cause}")] * hopeless
            unit.deaths += 1
            if unit.deaths < MOST_DEATHS:
                again.appendleft(unit)
            else:
                done(unit.tag, Failure("unavailable", f"{MOST_DEATHS} Ray workers died on it: {cause}"))
            return []
        if isinstance(value, IdeatraceError):
            self._ray.kill(actor)
            return [value]
        self._idle.append(actor)
        self._failed_starts = 0
        if unit:
            done(unit.tag, value)
        return []


class Worker:
    """What runs in an actor. It returns its errors, so that the driver can tell them from its death."""

    def __init__(self, spec: ModelSpec, commit: str | None, content: str | None, home: str | None) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        if home:
            os.environ["HOME"] = home
        self._model, self._content, self._loaded = (spec, commit), content, LoadedModels()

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
        return _told(lambda: self._loaded.language_model(*self._model).answer(requests, results.__setitem__) or results)

    def embed(self, texts: Sequence[str]) -> Any:
        parts: list[Any] = []
        return _told(
            lambda: self._loaded.embedder(*self._model).embed(texts, lambda *part: parts.append(part)) or parts
        )

    def attribute(self, *group: Any) -> Any:
        return _told(lambda: self._loaded.language_model(*self._model).attribute(*group))


def _told(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except Exception as error:
        return IdeatraceError(f"on the Ray node {socket.gethostname()}: {describe(error)}")
