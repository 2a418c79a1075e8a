"""An HTTP client that bounds each request in time and size, and lets no secret out or back in."""

import re
import threading
import time
from concurrent.futures import Future
from typing import Any

import httpx2

# For a reply whose request names no limit of its own, such as a batch's file.
_MOST_BYTES = 2_000_000_000
_PLAIN_HEADERS = ("accept", "authorization", "connection", "content-", "host", "transfer-encoding", "user-agent")
_OF_THE_BODY = ("content-encoding", "content-length", "transfer-encoding")


class TooLargeError(httpx2.RequestError):
    """A reply passed its limit of bytes."""


class BoundedClient(httpx2.Client):
    """httpx2's own timeout bounds each read, so a server that trickles could hold a call for ever.

    A request's `most_bytes` extension limits its reply. The `key` becomes `[key]` wherever a reply echoes it.
    Only a `trusted` address is sent more than plain headers.
    """

    def __init__(self, trusted: str | None, seconds: float, key: str) -> None:
        super().__init__(
            timeout=seconds,
            follow_redirects=True,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=1024),
            event_hooks={"request": [self._withhold_account]},
        )
        self._seconds, self._secret = seconds, key.encode() if _is_distinctive(key) else b""
        self._escaped = re.compile(_however_escaped(self._secret))
        self._trusted = trusted and httpx2.URL(trusted).netloc

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        outcome: Future[httpx2.Response] = Future()

        def fetch() -> None:
            try:
                outcome.set_result(self._whole(request, options))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=fetch, daemon=True).start()
        try:
            return outcome.result(self._seconds)
        except TimeoutError:
            raise self._late(request) from None

    def _whole(self, request: httpx2.Request, options: dict[str, Any]) -> httpx2.Response:
        deadline, most = time.monotonic() + self._seconds, request.extensions.get("most_bytes", _MOST_BYTES)
        options["stream"] = True
        response, body = super().send(request, **options), bytearray()
        try:
            for part in response.iter_bytes():
                body += part
                if len(body) > most:
                    raise TooLargeError(f"the reply is larger than the limit of {most:,} bytes", request=request)
                if time.monotonic() > deadline:
                    raise self._late(request)
        finally:
            response.close()
        headers = [pair for pair in response.headers.raw if pair[0].decode("latin-1").lower() not in _OF_THE_BODY]
        return httpx2.Response(response.status_code, headers=headers, content=self._hidden(body), request=request)

    def _late(self, request: httpx2.Request) -> httpx2.ReadTimeout:
        return httpx2.ReadTimeout(f"no whole reply within the `timeout` of {self._seconds:g} s", request=request)

    def _hidden(self, body: bytearray) -> bytes:
        if self._secret:
            body = body.replace(self._secret, b"[key]")
        return self._escaped.sub(b"[key]", body) if self._secret and re.search(rb"\\[u/]", body) else bytes(body)

    def _withhold_account(self, request: httpx2.Request) -> None:
        """The SDK adds the organization and the project from the environment. This also sees each redirect."""
        if request.url.netloc != self._trusted:
            for name in [name for name in request.headers if not name.startswith(_PLAIN_HEADERS)]:
                del request.headers[name]


def _is_distinctive(secret: str) -> bool:
    """A local server's key is often a word such as `ollama`, which a reply may hold for other reasons."""
    return len(secret) >= (12 if secret.isalpha() else 6) and not secret.isdigit()


def _however_escaped(secret: bytes) -> bytes:
    """JSON may write any character by its number, and a reply's content is JSON within JSON."""
    return b"".join(rb"(?:\\{0,3}%b|\\{1,2}u00(?i:%02x))" % (re.escape(bytes([c])), c) for c in secret)
