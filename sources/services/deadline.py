"""A limit on a whole request. A client's own timeout starts afresh with every byte, also among the headers."""

import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import httpx2


class Deadline:
    """For a client that sends one request at a time, each with `trace` as its extension of that name."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._socket: socket.socket | None = None
        self._passed = False

    def trace(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
            if self._passed:
                self._cut()

    @contextmanager
    def running(self) -> Iterator[None]:
        self._passed = False
        timer = threading.Timer(self._seconds, self._cut)
        timer.start()
        try:
            yield
        except httpx2.RequestError as error:
            if not self._passed or isinstance(error, httpx2.TimeoutException):
                raise
        finally:
            timer.cancel()
            timer.join()
        # Also without an error: a reply that gives no length seems whole when it is cut.
        if self._passed:
            raise httpx2.ReadTimeout("too slow")

    def _cut(self) -> None:
        self._passed = True
        if self._socket:
            with suppress(OSError):
                # Not a TLS socket's own method, which would take its state from under the thread that reads.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)
