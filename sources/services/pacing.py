"""One request at a time to a service, with a pause between them, among all of a user's processes."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock
from platformdirs import user_cache_path

from ...studies.errors import IdeatraceError

LONGEST_WAIT = 600


class Pace:
    """A file's modification time is the earliest moment for the next request. It lies outside any one home."""

    def __init__(self, url: str, interval: float) -> None:
        parts = urlsplit(url)
        # arXiv's limit holds for the sum over its hosts.
        host = "arxiv.org" if (parts.hostname or "").endswith(".arxiv.org") else parts.netloc
        folder = Path(os.environ.get("IDEATRACE_PACING") or user_cache_path("ideatrace") / "pacing")
        self._next = folder / sha256(host.encode()).hexdigest()[:16]
        self._lock = FileLock(self._next.with_suffix(".lock"), poll_interval=0.02)
        self._queue = FileLock(self._next.with_suffix(".queue"), poll_interval=0.02)
        self._interval = self._pause = interval

    @contextmanager
    def turn(self) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                # Whoever waits holds the queue, so that a long harvest cannot take every turn.
                with self._queue:
                    stack.enter_context(self._lock)
                due = self._next.stat().st_mtime if self._next.exists() else 0
                # A clock that was set back must not hold everyone up.
                time.sleep(min(max(0, due - time.time()), max(LONGEST_WAIT, self._interval)))
                self._pause = self._interval
                # Booked ahead as well, in case this process is killed during its request.
                self._book()
            except OSError as error:
                raise IdeatraceError(
                    f"{self._next.parent}: cannot keep the pace of requests here ({error.strerror}); "
                    "set IDEATRACE_PACING to a folder that you can write to"
                ) from None
            stack.callback(self._book)
            yield

    def hold(self, seconds: float) -> None:
        """Within a turn: keep every process waiting this long after it, as the service asked."""
        self._pause = max(self._interval, seconds)

    def _book(self) -> None:
        self._next.touch()
        os.utime(self._next, (moment := time.time() + self._pause, moment))
