"""Runs a command under a time limit, and leaves none of its processes behind."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from ....studies.errors import IdeatraceError

GRACE_SECONDS = 5
_TICK = 0.05
_CHUNK = 65536
# Its input closes when ideatrace dies, also by SIGKILL or with its terminal, when no Python code could act.
_WATCHDOG = 'read line; kill -s TERM -- "-$1" && sleep "$2" && kill -s KILL -- "-$1"'


@dataclass(frozen=True)
class ProcessEnd:
    """A negative `code` is the signal that ended it."""

    how: Literal["exited", "timed_out", "stopped"]
    code: int
    seconds: float


class _Family:
    """The agent's session, which holds its process group, and the descendants that were seen to leave it."""

    def __init__(self, leader: int) -> None:
        self._leader = leader
        self._members: set[psutil.Process] = set()

    def living(self) -> set[psutil.Process]:
        found = set(filter(_lives, self._members))
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getsid(pid) == self._leader:
                    found.add(psutil.Process(pid))
        # Coding agents start their shells in sessions of their own, which no signal to the group reaches.
        pids = {member.pid for member in found}
        for member in list(found):
            with suppress(psutil.Error):
                if member.ppid() not in pids:
                    found.update(member.children(recursive=True))
        self._members = set(filter(_lives, found))
        return self._members

    def send(self, number: signal.Signals) -> None:
        members = self.living()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._leader, number)
        for member in members:
            with suppress(OSError, psutil.Error):
                if os.getpgid(member.pid) != self._leader:
                    member.send_signal(number)


def _lives(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


@contextmanager
def _watched(group: int) -> Iterator[None]:
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG, "ideatrace-watchdog", str(group), str(GRACE_SECONDS)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        start_new_session=True,
    ) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()


def run_process(
    arguments: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    limit: float,
    output: Callable[[bytes], None],
    stop: threading.Event,
) -> ProcessEnd:
    """However it ends, what is left of it gets SIGTERM, and SIGKILL `GRACE_SECONDS` later."""
    try:
        agent = subprocess.Popen(
            arguments,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        raise IdeatraceError(
            f"execution.command: cannot start {arguments[0]}: {error.strerror}; "
            "a script's first line must be #! and an interpreter that exists"
        ) from None
    began, family = time.monotonic(), _Family(agent.pid)
    with agent, selectors.DefaultSelector() as pipe:
        assert agent.stdout
        pipe.register(agent.stdout, selectors.EVENT_READ)

        def pass_on(wait: float) -> None:
            for key, _ in pipe.select(wait):
                if chunk := os.read(key.fd, _CHUNK):
                    output(chunk)
                else:
                    pipe.unregister(key.fd)

        try:
            with _watched(agent.pid):
                looked = began
                while (code := agent.poll()) is None and not stop.is_set() and time.monotonic() - began < limit:
                    pass_on(_TICK)
                    if time.monotonic() - looked > 0.5:
                        family.living()
                        looked = time.monotonic()
                seconds = time.monotonic() - began
                how = "exited" if code is not None else "timed_out" if seconds >= limit else "stopped"
                for number in (signal.SIGTERM, signal.SIGKILL):
                    family.send(number)
                    deadline = time.monotonic() + GRACE_SECONDS
                    while family.living() and time.monotonic() < deadline:
                        pass_on(_TICK)
        except BaseException:
            family.send(signal.SIGKILL)
            raise
        # No more than a pipe holds, since a process that got away could write for ever.
        for _ in range(16):
            pass_on(0)
    return ProcessEnd(how, agent.returncode, seconds)
