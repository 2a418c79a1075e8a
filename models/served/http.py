"""An HTTP client that bounds each request in time and size, and lets no secret out or back in.

It is on urllib3, which takes less processor time for a call than httpx2.
"""

import re
import socket
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import httpx2
import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import ConnectTimeoutError, HTTPError, MaxRetryError, NewConnectionError, ProxyError
from urllib3.util import Url, parse_url

# For a reply whose request names no limit of its own, such as a batch's file.
_MOST_BYTES = 2_000_000_000
_PART_BYTES = 1 << 20
_PLAIN_HEADERS = ("accept", "accept-encoding", "content-type", "user-agent")
_MOST_REDIRECTS = 10


class NoAnswerError(Exception):
    """Unless it was `sent`, the server cannot have begun the work."""

    def __init__(self, cause: object, sent: bool) -> None:
        super().__init__(cause)
        self.sent = sent


class TooLargeError(Exception):
    """A reply passed its limit of bytes."""


@dataclass(frozen=True)
class Response:
    status: int
    reason: str
    headers: Mapping[str, str]
    body: bytes


class _Deadlines:
    """A socket's own timeout bounds each read, so a server that trickles could hold a call for ever."""

    def __init__(self) -> None:
        # By the thread that makes the request: its deadline, and its socket once it has one.
        self.ends: dict[int, float] = {}
        self.sockets: dict[int, socket.socket] = {}
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while True:
            time.sleep(0.2)
            for thread, end in self.ends.copy().items():
                if time.monotonic() > end and (late := self.sockets.pop(thread, None)):
                    with suppress(OSError):
                        socket.socket.shutdown(late, socket.SHUT_RDWR)


_deadlines = cache(_Deadlines)


class _Watched(HTTPConnection):
    def getresponse(self) -> Any:
        _deadlines().sockets[threading.get_ident()] = self.sock
        return super().getresponse()


class _WatchedTLS(_Watched, HTTPSConnection):
    def connect(self) -> None:
        """A failed handshake has sent nothing, which urllib3's own error would not tell."""
        try:
            super().connect()
        except OSError as error:
            raise NewConnectionError(self, str(error)) from error


# urllib3's own connections do not fit the type that it declares for them.
class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Watched  # pyright: ignore[reportAssignmentType]


class _TLSPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _WatchedTLS  # pyright: ignore[reportAssignmentType]


class BoundedClient:
    """For the server at `url`. The `key` becomes `[key]` wherever a reply echoes it.

    A redirect to another server is sent only plain headers, without the key.
    """

    def __init__(self, url: str, seconds: float, key: str, connections: int) -> None:
        self._seconds, self._secret = seconds, key.encode() if _is_distinctive(key) else b""
        self._escaped = re.compile(_however_escaped(self._secret))
        self._pools = _pools(parse_url(url), connections)
        self._pools.pool_classes_by_scheme = {"http": _Pool, "https": _TLSPool}
        self._deadlines = _deadlines()

    def request(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, most_bytes: int = _MOST_BYTES
    ) -> Response:
        private = [name for name in headers if name.lower() not in _PLAIN_HEADERS]
        redirects = urllib3.Retry(
            total=None,
            connect=0,
            read=False,
            other=0,
            redirect=_MOST_REDIRECTS,
            respect_retry_after_header=False,
            remove_headers_on_redirect=private,
        )
        thread, end = threading.get_ident(), time.monotonic() + self._seconds
        self._deadlines.ends[thread] = end
        try:
            response = self._pools.urlopen(
                method, url, body=body, headers=headers, retries=redirects, timeout=self._seconds, preload_content=False
            )
            content = _read(response, most_bytes)
        except (HTTPError, OSError) as error:
            cause = error.reason if isinstance(error, MaxRetryError) else error
            sent = not isinstance(cause.original_error if isinstance(cause, ProxyError) else cause, ConnectTimeoutError)
            raise NoAnswerError(self._late if time.monotonic() > end else cause, sent) from None
        finally:
            del self._deadlines.ends[thread]
            self._deadlines.sockets.pop(thread, None)
        # A reply that states no length seems whole when it is cut off.
        if time.monotonic() > end and response.length_remaining is None and not response.chunked:
            raise NoAnswerError(self._late, sent=True)
        return Response(response.status, response.reason or "", response.headers, self._hidden(content))

    @property
    def _late(self) -> str:
        return f"no whole reply within the `timeout` of {self._seconds:g} s"

    def _hidden(self, body: bytes) -> bytes:
        if self._secret:
            body = body.replace(self._secret, b"[key]")
        return self._escaped.sub(b"[key]", body) if self._secret and re.search(rb"\\[u/]", body) else body


def _pools(url: Url, connections: int) -> urllib3.PoolManager:
    """Through the proxy that the environment names, and trusting the certificates that the services' clients do."""
    context = httpx2.create_ssl_context() if url.scheme == "https" else None
    options: dict[str, Any] = {"maxsize": connections, "ssl_context": context}
    proxies = getproxies()
    named = proxies.get(url.scheme or "") or proxies.get("all")
    if not named or any(map(proxy_bypass, (url.netloc or "", (url.host or "").strip("[]")))):
        return urllib3.PoolManager(**options)
    proxy = parse_url(named if "://" in named else f"http://{named}")
    login = urllib3.make_headers(proxy_basic_auth=unquote(proxy.auth) if proxy.auth else None)
    return urllib3.ProxyManager(proxy._replace(auth=None).url, proxy_headers=login, **options)


def _read(response: urllib3.BaseHTTPResponse, most_bytes: int) -> bytes:
    parts, size = [], 0
    for part in response.stream(_PART_BYTES):
        parts.append(part)
        if (size := size + len(part)) > most_bytes:
            response.close()
            response.release_conn()
            raise TooLargeError(f"the reply is larger than the limit of {most_bytes:,} bytes")
    return b"".join(parts)


def _is_distinctive(secret: str) -> bool:
    """A local server's key is often a word such as `ollama`, which a reply may hold for other reasons."""
    return len(secret) >= (12 if secret.isalpha() else 6) and not secret.isdigit()


def _however_escaped(secret: bytes) -> bytes:
    """JSON may write any character by its number, and a reply's content is JSON within JSON."""
    return b"".join(rb"(?:\\{0,3}%b|\\{1,2}u00(?i:%02x))" % (re.escape(bytes([c])), c) for c in secret)
