"""Tells when a model's calls are mostly failing, so that the rest are not paid for."""

import math
import threading
from collections import deque

from .interface import NOT_SENT, Failure

WINDOW, LEAST_CALLS, LEAST_PROMPTS = 200, 30, 5


class MostlyFailingError(Exception):
    """Ends the calls to a model."""


class FailureWatch:
    """The failures among the last calls must be three standard errors above the share `most`, so chance stops nothing.

    They must also be of several of the `prompts`: one that always fails says nothing of the others.
    """

    def __init__(self, most: float, prompts: int) -> None:
        self._most, self._least_prompts = most, min(LEAST_PROMPTS, prompts)
        self._last: deque[str | None] = deque(maxlen=WINDOW)
        self._lock = threading.Lock()
        self.verdict: Failure | None = None

    def see(self, prompt: str, status: str, detail: str | None) -> None:
        with self._lock:
            self._last.append(None if status == "ok" else prompt)
            if self.verdict or status == "ok" or (calls := len(self._last)) < LEAST_CALLS:
                return
            failed = [one for one in self._last if one is not None]
            limit = calls * self._most + 3 * math.sqrt(calls * self._most * (1 - self._most))
            if len(failed) > limit and len(set(failed)) >= self._least_prompts:
                self.verdict = Failure(
                    "unavailable",
                    f"{NOT_SENT}, after {len(failed)} of {calls} calls failed (`most_failures: 1` goes on regardless), "
                    f"the last as {status}: {detail}",
                )
