"""A run's progress on stderr: bars on a terminal, and plain lines in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from ..sources.library.answers import Progress as Fetching
from ..warehouse.activity import Task
from .terminal import printable, tell

SECONDS_BETWEEN_LINES = 20
SECONDS_BETWEEN_REPEATS = 60


def in_words(task: Task) -> str:
    return f"{task.table}: {task.doing}" if task.doing else task.table


def steps_done(task: Task) -> str:
    return (
        "" if task.total is None else f"{task.done:,}/{task.total:,}" + f", {task.failed:,} failed" * bool(task.failed)
    )


class CallProgress:
    """Lines for a log that is asked every few seconds. One that has nothing new is repeated once a minute."""

    def __init__(self) -> None:
        self._began: tuple[Task, float] | None = None
        self._last: tuple[Task | None, float] = None, 0.0

    def line(self, task: Task | None, spent: float) -> str | None:
        now = time.monotonic()
        if task is None or (task == self._last[0] and now - self._last[1] < SECONDS_BETWEEN_REPEATS):
            return None
        self._last = task, now
        if task.total is None:
            return in_words(task)
        first, since = self._began or (task, now)
        if (in_words(first), first.total) != (in_words(task), task.total) or task.done < first.done:
            first, since = task, now
        self._began = first, since
        counts = f"{task.done:,} of {task.total:,} done, {task.failed:,} failed"
        line = f"{in_words(task)}: {counts}, {spent:,.4f} spent in this run"
        if task.done == first.done:
            return line
        left = (task.total - task.done) * (now - since) / (task.done - first.done)
        return f"{line}, about {timedelta(seconds=round(left))} left"


class _Lines:
    def __init__(self, say: Callable[[str], None] = tell) -> None:
        self._say, self._last = say, 0.0

    def __call__(self, task: Task | None) -> None:
        if task is None or not task.doing:
            return
        if task.done in (0, task.total) or time.monotonic() - self._last > SECONDS_BETWEEN_LINES:
            self._last = time.monotonic()
            self._say(f"{in_words(task)} {steps_done(task)}".rstrip())


class _Bars:
    """One line for the table in hand, and a bar that stays for each batch of calls."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._bar = progress.add_task("starting", total=None, count="")
        self._stays = False

    def __call__(self, task: Task | None) -> None:
        if task is None or task.done == 0:
            if self._stays:
                self._progress.stop_task(self._bar)
            else:
                self._progress.remove_task(self._bar)
            self._stays = task is not None and task.total is not None
            words = printable(in_words(task)) if task else ""
            self._bar = self._progress.add_task(words, total=task and task.total, visible=task is not None, count="")
        if task is not None:
            self._progress.update(self._bar, completed=task.done, count=steps_done(task))


@contextmanager
def watching() -> Iterator[Callable[[Task | None], None]]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _Lines()
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TextColumn("{task.fields[count]}"),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
    )
    with Progress(*columns, console=console, redirect_stdout=False, refresh_per_second=4) as progress:
        yield _Bars(progress)


@contextmanager
def watching_library() -> Iterator[Fetching]:
    with watching() as watch:
        yield _of_library(watch)


def library_lines(say: Callable[[str], None]) -> Fetching:
    return _of_library(_Lines(say))


def _of_library(watch: Callable[[Task | None], None]) -> Fetching:
    return lambda doing, done, total: watch(Task(table="library", doing=doing, done=done, total=total))
