"""The only way to a model: look in the ledger, pay for what is missing, and keep each result as it arrives."""

import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from ..studies.errors import describe
from ..studies.model_spec import ModelSpec
from ..warehouse.activity import Activity, Task
from ..warehouse.home import Home
from ..warehouse.ledger import Account, Entry, Ledger, digest
from .identity import Identities
from .interface import Embedder, Failure, Scorer, Writer
from .providers import Providers

if TYPE_CHECKING:
    from .served.web_search import WebSearch


@dataclass(frozen=True)
class Estimate:
    """A call that a dry run would have made. Attribution also gives the tokens it scores, and its longest text."""

    table: str
    spec: ModelSpec
    input_tokens: int
    output_tokens: int
    scored_tokens: int = 0
    longest: int = 0


def estimated_tokens(text: str) -> int:
    return len(text) // 4 + 1


def outage(error: Exception) -> Failure:
    """One model's fault leaves the others to go on. A fault of the ledger does not, as it would lose their calls."""
    if isinstance(error, sqlite3.Error) or os.environ.get("IDEATRACE_DEBUG"):
        raise error
    return Failure("unavailable", describe(error))


@dataclass(frozen=True)
class Calls:
    """One table's calls. With `estimates`, nothing is called: each miss is listed there, under its key."""

    home: Home
    study: str
    seed: int
    table: str
    ledger: Ledger
    identities: Identities
    providers: Providers = field(default_factory=Providers)
    activity: Activity | None = None
    estimates: dict[str, Estimate] | None = None
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def missing(
        self, spec: ModelSpec, keys: Iterable[str], size: Callable[[str], tuple[int, ...]], service: str | None = None
    ) -> Iterator[list[str]]:
        """The keys to pay for, which no other run pays for meanwhile. `size` gives the counts of a key's Estimate.

        `service` names what is called where that is no model.
        """
        absent = self.ledger.missing(keys)
        if self.estimates is not None:
            # As in a run, a call that two tables need is booked to the first.
            self.estimates.update({k: Estimate(self.table, spec, *size(k)) for k in absent if k not in self.estimates})
            absent = []
        if not absent:
            yield absent
            return
        lock = FileLock(self.home.lock(f"calls-{digest(service or self.identities.of(spec), self.table)[:16]}"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            self._begin(f"waiting for another run that is calling {spec.title}")
            lock.acquire()
        try:
            absent = self.ledger.missing(absent)
            self._begin(spec.title, len(absent))
            yield absent
        finally:
            lock.release()

    def keep(self, spec: ModelSpec, entries: Sequence[Entry]) -> None:
        self.ledger.put(self._account(spec), entries)
        self.advance(len(entries))

    def advance(self, calls: int) -> None:
        if self.activity:
            self.activity.advance(calls)

    def report(self, spec: ModelSpec, failures: Iterable[Failure], asked: int) -> None:
        """Leave the table incomplete, with one sentence for each kind of failure."""
        failures = list(failures)
        for status, count in Counter(failure.status for failure in failures).items():
            detail = next(failure.detail for failure in failures if failure.status == status)
            self.problems.append(f"{spec.title}: {count:,} of {asked:,} calls ended as {status}: {detail.rstrip('.')}.")

    def writer(self, spec: ModelSpec) -> Writer:
        if spec.provider == "hf":
            return self.providers.local(spec, self.identities.commit(spec))
        if spec.provider == "vllm":
            return self.providers.vllm(spec, self.identities.commit(spec))
        return self.providers.served_writer(spec, self._counter(spec))

    def scorer(self, spec: ModelSpec) -> Scorer:
        return self.providers.local(spec, self.identities.commit(spec))

    def embedder(self, spec: ModelSpec) -> Embedder:
        if spec.provider == "hf":
            return self.providers.local_embedder(spec, self.identities.commit(spec))
        return self.providers.served_embedder(spec, self._counter(spec))

    def web_search(self, spec: ModelSpec) -> "WebSearch":
        return self.providers.web_search(spec, self._counter(spec))

    def _account(self, spec: ModelSpec) -> Account:
        return Account(self.study, self.table, spec.title)

    def _counter(self, spec: ModelSpec) -> Callable[[str], None]:
        return lambda cause: self.ledger.count_failed_attempt(self._account(spec), cause)

    def _begin(self, doing: str, total: int | None = None) -> None:
        if self.activity:
            self.activity.begin(Task(table=self.table, doing=doing, total=total))
