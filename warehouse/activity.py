"""What a run is doing, in a small file that `status` can read while the run holds the working file."""

import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ..studies.shared_files import replacing
from .freshness import Build


class Task(BaseModel, frozen=True):
    """A table being built. `total` is set while it waits on a known number of calls, and `done` includes `failed`."""

    table: str
    doing: str
    done: int = 0
    total: int | None = None
    failed: int = 0


class RunState(BaseModel, frozen=True):
    builds: dict[str, Build] = {}
    task: Task | None = None


def last_run_state(path: Path) -> RunState:
    try:
        return RunState.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        # The file is only a mirror of the working file, and the next run writes it again.
        return RunState()


class Activity:
    """Any thread may report. `watch` sees every change, the file about one a second."""

    def __init__(self, path: Path, builds: Mapping[str, Build], watch: Callable[[Task | None], None]) -> None:
        self._path, self._builds, self._watch = path, builds, watch
        self._lock = threading.Lock()
        self._task: Task | None = None
        self._saved = 0.0
        self._save()

    def begin(self, task: Task | None) -> None:
        with self._lock:
            self._task = task
            self._watch(task)
            self._save()

    @property
    def task(self) -> Task | None:
        return self._task

    def advance(self, calls: int, failed: int = 0) -> None:
        with self._lock:
            if (task := self._task) is not None:
                self._task = task.model_copy(update={"done": task.done + calls, "failed": task.failed + failed})
                self._watch(self._task)
                if time.monotonic() - self._saved > 1:
                    self._save()

    def _save(self) -> None:
        with replacing(self._path, alone=True, durable=False) as draft:
            draft.write_text(RunState(builds=dict(self._builds), task=self._task).model_dump_json(), encoding="utf-8")
        self._saved = time.monotonic()
