"""Requests to a service: its key, pacing, deadline, bounded backoff, and what each fault means."""

import json
import os
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2
from pydantic import ValidationError
from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential_jitter

from ...methods.retry_after import retry_after
from ...studies.errors import IdeatraceError
from ...studies.services import Endpoint
from .pacing import LONGEST_WAIT, Pace

Result = TypeVar("Result")
CONNECT_TIMEOUT = 4
# Decompressed. Ten times the most that Semantic Scholar sends.
MOST_BYTES = 100_000_000
# A shorter key may be a word of an abstract, and is masked only in messages.
_SHORTEST_KEY_IN_DATA = 8


class ServiceError(IdeatraceError):
    """The service gave no answer that can be used. `status` is the HTTP status, if there was one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class PassingError(ServiceError):
    """A fault that may pass, so the request is sent again."""


class Deadline:
    """A limit on a whole request. A client's own timeout starts afresh with every byte, also among the headers.

    It is for a client that sends one request at a time, each with `trace` as its extension of that name.
    """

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


class Transport:
    """Too long a reply is refused as 413. With its own `most_bytes` it fetches files, and decompresses none."""

    def __init__(
        self,
        endpoint: Endpoint,
        key_header: Callable[[str], Mapping[str, str]] = lambda key: {},
        most_bytes: int | None = None,
    ) -> None:
        self.endpoint, self._most_bytes = endpoint, most_bytes
        self._key = os.environ.get(endpoint.key_variable or "", "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise IdeatraceError(f"{endpoint.key_variable} holds characters that no key has; set it again")
        escaped = json.dumps(self._key)[1:-1]
        spellings = (escaped.replace("/", "\\/"), escaped, quote(self._key, safe=""), self._key)
        self._key_spellings = tuple(dict.fromkeys(spellings)) if len(self._key) > 3 else ()
        self._client = httpx2.Client(
            headers={"user-agent": f"ideatrace/{version('ideatrace')}", **(key_header(self._key) if self._key else {})},
            timeout=httpx2.Timeout(endpoint.timeout, connect=min(endpoint.timeout, CONNECT_TIMEOUT)),
        )
        if most_bytes:
            self._client.headers["accept-encoding"] = "identity"
        self._pace = Pace(endpoint.url, endpoint.interval)
        self._deadline = Deadline(endpoint.timeout)
        self._reached = False

    @property
    def has_key(self) -> bool:
        return bool(self._key)

    def close(self) -> None:
        self._client.close()

    def request(
        self,
        path: str,
        read: Callable[[httpx2.Response], Result],
        params: Mapping[str, Any] | None = None,
        body: Any = None,
    ) -> Result:
        """What `read` makes of the reply to a GET, or to a POST of a JSON `body`.

        `read` sees every reply first. It returns what it understands, and raises `refusal(reply)` for the rest.
        A ValueError from it means a garbled reply, which is asked for again.
        """
        unit = min(1, max(self.endpoint.interval, 0.01) * 10)
        retrying = Retrying(
            retry=retry_if_exception_type(PassingError),
            stop=self._spent,
            wait=wait_exponential_jitter(multiplier=unit, max=60, jitter=unit),
            reraise=True,
        )
        try:
            return retrying(self._attempt, path, read, params, body)
        except PassingError as error:
            tries = f"{self.endpoint.retries + 1} tries" if self.endpoint.retries else "one try"
            raise PassingError(f"{error}; gave up after {tries}, so try again later", error.status) from None

    def accepted(self, reply: httpx2.Response) -> bytes:
        """The body of a reply with status 200."""
        if reply.status_code != 200:
            raise self.refusal(reply)
        return reply.content

    def refusal(self, reply: httpx2.Response) -> ServiceError:
        """The error that a reply's status stands for."""
        status, variable = reply.status_code, self.endpoint.key_variable
        said = f"answered HTTP {status}: {self._excerpt(reply.text) or reply.reason_phrase}"
        if reply.is_redirect:
            said = f"has moved to {reply.headers.get('location', 'another address')}; set its base_url"
        elif status == 404:
            said += "; check the service's base_url"
        elif status in (401, 403) and variable:
            said += f"; {'check' if self._key else 'set'} the key in {variable}"
        elif status == 429 and variable and not self._key:
            said += f"; a key in {variable} gives you a limit of your own"
        elif status in (401, 403, 429) and (withheld := self.endpoint.withheld_variable):
            said += (
                f"; it was sent no key, as only the study names this address. If you trust it, "
                f"set services.{self.endpoint.name}.api_key_env: {withheld}"
            )
        throttled = status == 429 or (status == 406 and self.endpoint.name.startswith("arxiv"))
        passing = throttled or status == 408 or (status >= 500 and status != 501)
        if passing and (asked := retry_after(reply.headers)) > LONGEST_WAIT:
            return self.error(f"{said}; it asks for a wait of {asked / 60:,.0f} minutes, so try again then", status)
        return self.error(said, status, PassingError if passing else ServiceError)

    def error(self, said: str, status: int | None = None, kind: type[ServiceError] = ServiceError) -> ServiceError:
        """`said` goes on from the service's name and address."""
        return kind(f"{self.endpoint.title} ({self.endpoint.url}) {self._keyless(said)}", status)

    def _keyless(self, text: str) -> str:
        for spelling in self._key_spellings:
            text = text.replace(spelling, "[key]")
        return text

    def _excerpt(self, text: str) -> str:
        # The key goes first, since half of one would no longer be recognised.
        return "".join(filter(str.isprintable, " ".join(self._keyless(text)[:2000].split())))[:200]

    def _spent(self, state: RetryCallState) -> bool:
        return state.attempt_number > self.endpoint.retries

    def _attempt(
        self, path: str, read: Callable[[httpx2.Response], Result], params: Mapping[str, Any] | None, body: Any
    ) -> Result:
        with self._pace.turn():
            try:
                reply = self._send(path, params, body)
            except httpx2.InvalidURL as error:
                raise self.error(f"cannot be asked this ({error})") from None
            except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
                # A connection that never worked is no passing fault, and minutes of backoff would hide its cause.
                said = f"cannot be reached ({str(error) or 'no answer'}); check the network, and the service's base_url"
                raise self.error(said, kind=PassingError if self._reached else ServiceError) from None
            except httpx2.TimeoutException:
                raise self.error(f"gave no answer in {self.endpoint.timeout:g} s", kind=PassingError) from None
            except httpx2.RequestError as error:
                raise self.error(f"broke off its answer ({error})", kind=PassingError) from None
            self._reached = True
            if reply.is_error and (asked := retry_after(reply.headers)) <= LONGEST_WAIT:
                self._pace.hold(asked)
        try:
            return read(reply)
        except ValueError as error:
            cause = str(error)
            if isinstance(error, ValidationError):
                fault = error.errors()[0]
                cause = f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}: {reply.text}"
            raise self.error(
                f"gave an answer that cannot be read ({self._excerpt(cause)})", kind=PassingError
            ) from None

    def _send(self, path: str, params: Mapping[str, Any] | None, body: Any) -> httpx2.Response:
        """The whole reply, less the key if the server repeats it."""
        method, url = "GET" if body is None else "POST", self.endpoint.url + path
        most, received, traced = self._most_bytes or MOST_BYTES, bytearray(), {"trace": self._deadline.trace}
        with (
            self._deadline.running(),
            self._client.stream(method, url, params=params, json=body, extensions=traced) as reply,
        ):
            for chunk in reply.iter_raw() if self._most_bytes else reply.iter_bytes():
                received += chunk
                if len(received) > most:
                    raise self.error(f"sends more than the limit of {most / 1e6:g} MB", 413)
        reply.headers.pop("content-encoding", None)
        if len(self._key) >= _SHORTEST_KEY_IN_DATA and not self._most_bytes:
            for spelling in self._key_spellings:
                received = received.replace(spelling.encode(), b"[key]")
        return httpx2.Response(reply.status_code, headers=reply.headers, content=bytes(received))
