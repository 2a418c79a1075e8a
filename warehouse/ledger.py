"""The ledger: every expensive result, kept as it arrives."""

import hashlib
import json
import sqlite3
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import sqlite_files

# The large columns come last, so that adding up tokens does not read them.
_SCHEMA = """
create table results (
    key text primary key, study text not null, stage text not null, model text not null, at real not null,
    input_tokens integer not null, output_tokens integer not null, value text not null, data blob not null
);
create table failed_attempts (
    study text not null, stage text not null, model text not null, at real not null, cause text not null
)
"""
# `pruned` keeps what deleted results had cost. `batched` has a row for each result that came at the batch price.
_ADDITIONS = """
create index if not exists accounts on results (study, stage, model, at, input_tokens, output_tokens);
create table if not exists batched (study text, stage text, model text, input_tokens integer, output_tokens integer);
create table if not exists pruned (
    study text, stage text, model text, at real, calls integer, input_tokens integer, output_tokens integer
)
"""
_Statement = tuple[str, Sequence[Sequence[object]]]


def connect(path: Path) -> sqlite3.Connection:
    return sqlite_files.connect(
        path, f"{_SCHEMA};{_ADDITIONS}", {1: lambda old: sqlite_files.run_each(old, _ADDITIONS)}
    )


def digest(*parts: Any) -> str:
    """A hash of JSON values that is the same in every process and release."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


@dataclass(frozen=True)
class Entry:
    """One result: a JSON value, and raw bytes for arrays."""

    key: str
    value: Any
    data: bytes = b""
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Account:
    """Who paid for a call. Any study may then use its result."""

    study: str
    stage: str
    model: str


@dataclass(frozen=True)
class Spend:
    """The `batched` counts are part of the others."""

    stage: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    failed_attempts: int
    batched_calls: int = 0
    batched_input_tokens: int = 0
    batched_output_tokens: int = 0


class Ledger:
    """Any thread may write; a write returns once it is on disk. Only the opening thread reads."""

    def __init__(self, path: Path) -> None:
        self._reads, self._writes = connect(path), connect(path)
        self._writer = ThreadPoolExecutor(1, "ledger")
        self._waiting: deque[tuple[Sequence[_Statement], Future[None]]] = deque()
        self._fault: Exception | None = None
        self._used: set[str] | None = None

    def close(self) -> None:
        self._writer.shutdown()
        self._writes.close()
        self._reads.close()

    @contextmanager
    def noting(self, used: set[str]) -> Iterator[None]:
        """Adds to `used` every key that is looked up meanwhile."""
        before, self._used = self._used, used
        try:
            yield
        finally:
            self._used = before

    def missing(self, keys: Iterable[str]) -> list[str]:
        """The distinct keys that have no result, in the given order."""
        query = "select value from json_each(?) where value not in (select key from results) order by id"
        return [key for (key,) in self._reads.execute(query, (self._listed(keys),))]

    def get(self, keys: Iterable[str]) -> dict[str, Entry]:
        query = """select key, value, data, input_tokens, output_tokens
                   from results where key in (select value from json_each(?))"""
        rows = self._reads.execute(query, (self._listed(keys),))
        return {key: Entry(key, json.loads(value), *rest) for key, value, *rest in rows}

    def put(self, account: Account, entries: Sequence[Entry], batched: bool = False) -> None:
        payer, now = (account.study, account.stage, account.model), time.time()
        rows = [(e.key, *payer, now, e.input_tokens, e.output_tokens, json.dumps(e.value), e.data) for e in entries]
        discount = "insert into batched select ?, ?, ?, ?, ? where not exists (select 1 from results where key = ?)"
        self._write(
            (discount, [(*payer, e.input_tokens, e.output_tokens, e.key) for e in entries if batched]),
            ("insert or ignore into results values (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows),
        )

    def count_failed_attempt(self, account: Account, cause: str) -> None:
        row = (account.study, account.stage, account.model, time.time(), cause)
        self._write(("insert into failed_attempts values (?, ?, ?, ?, ?)", [row]))

    def spend(self, study: str) -> list[Spend]:
        query = """
            select stage, model, sum(calls), sum(read), sum(written), sum(failed), sum(b), sum(b_read), sum(b_written)
            from (
                select stage, model, min(at) as at, count(*) as calls, sum(input_tokens) as read,
                       sum(output_tokens) as written, 0 as failed, 0 as b, 0 as b_read, 0 as b_written
                from results where study = :study group by stage, model
                union all select stage, model, at, calls, input_tokens, output_tokens, 0, 0, 0, 0
                from pruned where study = :study
                union all select stage, model, at, 0, 0, 0, 1, 0, 0, 0 from failed_attempts where study = :study
                union all select stage, model, null, 0, 0, 0, 0, 1, input_tokens, output_tokens
                from batched where study = :study
            ) group by stage, model order by min(at)
        """
        return [Spend(*row) for row in self._reads.execute(query, {"study": study})]

    def data_size(self, study: str, model: str) -> int:
        """The bytes of an array that the model has given the study; 0 before the first."""
        query = "select length(data) from results where study = ? and model = ? limit 1"
        return next((size for (size,) in self._reads.execute(query, (study, model))), 0)

    def require_writable(self) -> None:
        """Once a result could not be kept, no other may be paid for."""
        if self._fault:
            raise self._fault

    def _listed(self, keys: Iterable[str]) -> str:
        distinct = list(dict.fromkeys(keys))
        if self._used is not None:
            self._used.update(distinct)
        return json.dumps(distinct)

    def _write(self, *statements: _Statement) -> None:
        done: Future[None] = Future()
        self._waiting.append(([(statement, rows) for statement, rows in statements if rows], done))
        self._writer.submit(self._commit)
        done.result()
        self.require_writable()

    def _commit(self) -> None:
        """Writes that wait together share one flush, so a slow disk does not cap the calls a second."""
        writes = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            with self._writes:
                for statement, rows in (one for statements, _ in writes for one in statements):
                    self._writes.executemany(statement, rows)
        except Exception as error:
            self._fault = error
        for _, done in writes:
            done.set_result(None)
