"""Requests to an OpenAI-compatible server: the key, backoff, concurrency, and what each fault means."""

import os
import re
import threading
from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

import openai
from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential_jitter

from ...studies.errors import IdeatraceError
from ...studies.model_spec import OPENAI_URL, ModelSpec
from ..interface import Failure

Item = TypeVar("Item")
Result = TypeVar("Result")

LONGEST_WAIT = 120
# Calls that must fail in a row, beyond those that ended the backoff, before the rest are left for the next run.
LAST_CHANCES = 50
# Rate limits are mostly by the minute, which this many waits outlast.
RATE_LIMIT_RETRIES = 7

_BACKOFF = wait_exponential_jitter(multiplier=0.5, max=30, jitter=0.5)
_TOO_LONG = re.compile(
    r"context[ _-]?(length|size|window)|maximum (model|input) length|max[_-]model[_-]len"
    r"|(prompt|input) is too (long|large)",
    re.IGNORECASE,
)
NAMES_SCHEMA = re.compile(r"response_format|json_schema", re.IGNORECASE)


class CallError(Exception):
    """A failed request. `code` is the HTTP status, if there was one."""

    def __init__(self, failure: Failure, code: int | None = None, retry_after: float = 0) -> None:
        super().__init__(failure.detail)
        self.failure, self.code, self.retry_after = failure, code, retry_after


class Server:
    def __init__(self, spec: ModelSpec, count_failed_attempt: Callable[[str], None]) -> None:
        self._spec, self._count = spec, count_failed_attempt
        self._key = os.environ.get(spec.api_key_env, "").strip()
        self.is_openai = spec.url == OPENAI_URL
        if not self._key and (self.is_openai or "api_key_env" in spec.model_fields_set):
            raise IdeatraceError(f"{spec.title} needs a key: set the environment variable {spec.api_key_env}")
        if not (self._key.isascii() and self._key.isprintable()):
            raise IdeatraceError(f"{spec.api_key_env} holds characters that no key has; set it again")
        self._client = openai.OpenAI(
            api_key=self._key or "none", base_url=spec.url, timeout=spec.timeout, max_retries=0
        )
        self._stopped = threading.Event()
        self._verdict = Failure("unavailable", "the run was interrupted")
        self._failures_in_a_row = 0

    def each(self, work: Callable[[Item], None], items: Sequence[Item]) -> None:
        """Work through the items concurrently. The threads are daemons, so an interrupt does not wait on a server."""
        try:
            with ThreadPool(max(1, min(self._spec.concurrency, len(items)))) as pool:
                for _ in pool.imap_unordered(work, items):
                    pass
        finally:
            self._stopped.set()

    def post(self, path: str, body: dict[str, Any], read: Callable[[Any], Result]) -> Result:
        """The reply's JSON as `read` takes it, or CallError once the retries are spent."""
        if self._stopped.is_set():
            raise CallError(self._verdict)
        # Once a full round of calls has waited in vain, waiting again for each of thousands would take days.
        patience = max(self._spec.concurrency, 4)
        retrying = Retrying(
            retry=retry_if_exception(self._may_pass),
            stop=(lambda _: True) if self._failures_in_a_row >= patience else self._spent,
            wait=_wait,
            sleep=self._sleep,
            reraise=True,
        )
        try:
            result = retrying(self._attempt, path, body, read)
        except CallError as error:
            if error.failure.status == "unavailable":
                self._failures_in_a_row += 1
            if error.code in (401, 402, 404) or self._failures_in_a_row >= patience + LAST_CHANCES:
                self.stop(error.failure)
            raise
        self._failures_in_a_row = 0
        return result

    def stop(self, failure: Failure) -> None:
        """Fail all later calls like this one, unsent."""
        self._verdict = Failure(failure.status, f"not sent, after another call ended with {failure.detail}")
        self._stopped.set()

    def _spent(self, state: RetryCallState) -> bool:
        error = state.outcome.exception() if state.outcome else None
        limited = isinstance(error, CallError) and error.code == 429 and not error.retry_after
        by_default = "retries" not in self._spec.model_fields_set
        return state.attempt_number > (RATE_LIMIT_RETRIES if limited and by_default else self._spec.retries)

    def _may_pass(self, error: BaseException) -> bool:
        return isinstance(error, CallError) and error.failure.status == "unavailable" and not self._stopped.is_set()

    def _sleep(self, seconds: float) -> None:
        if self._stopped.wait(seconds):
            raise CallError(self._verdict)

    def _attempt(self, path: str, body: dict[str, Any], read: Callable[[Any], Result]) -> Result:
        try:
            return read(self._client.post(path, cast_to=object, body=body))
        except openai.APIStatusError as error:
            failed = self._refusal(error)
        except openai.APIConnectionError as error:
            failed = CallError(self._failure("unavailable", f"no answer ({error.__cause__ or error.message})"))
        except ValueError as error:
            cause = " ".join(str(error).split())
            failed = CallError(self._failure("unavailable", f"not an answer of OpenAI's API: {cause}"))
        self._count(str(failed.code or "no answer"))
        raise failed

    def _refusal(self, error: openai.APIStatusError) -> CallError:
        code = error.status_code
        said = error.body.get("message") if isinstance(error.body, dict) else None
        message = f"HTTP {code}: {said or error.body or error.response.reason_phrase}"
        if error.code == "insufficient_quota":
            return CallError(self._failure("rejected", message), 402)
        if code != 429 and (code == 413 or error.code == "context_length_exceeded" or _TOO_LONG.search(message)):
            return CallError(self._failure("prompt_too_long", message), code)
        # Some servers report a parameter that they lack as an internal error.
        if code in (408, 409, 429) or (code >= 500 and code != 501 and not NAMES_SCHEMA.search(message)):
            waits = (("retry-after", 1), ("retry-after-ms", 1000))
            given = ((error.response.headers.get(header, ""), per_second) for header, per_second in waits)
            asked = max((float(n) / per for n, per in given if re.fullmatch(r"\d+(\.\d+)?", n)), default=0)
            return CallError(self._failure("unavailable", message), code, asked)
        return CallError(self._failure("rejected", message), code)

    def _failure(self, status: Any, message: str) -> Failure:
        # Servers echo a wrong key, and this text is stored.
        told = message.replace(self._key, "[key]") if len(self._key) > 3 else message
        where = self._client.base_url.netloc.decode()
        return Failure(status, f"{where}: {' '.join(told.split())[:400]}".encode(errors="replace").decode())


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.retry_after if isinstance(error, CallError) else 0
    return max(min(asked, LONGEST_WAIT), _BACKOFF(state))
