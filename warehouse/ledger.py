"""The ledger: every expensive result, kept as it arrives."""

import hashlib
import json
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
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
    stage: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    failed_attempts: int


class Ledger:
    """Any thread may write; a write returns once it is on disk. Only the opening thread reads."""

    def __init__(self, path: Path) -> None:
        self._reads = sqlite_files.connect(path, _SCHEMA)
        self._writes = sqlite_files.connect(path, _SCHEMA)
        self._writer = ThreadPoolExecutor(1, "ledger")

    def close(self) -> None:
        self._writer.shutdown()
        self._writes.close()
        self._reads.close()

    def missing(self, keys: Iterable[str]) -> list[str]:
        """The distinct keys that have no result, in the given order."""
        query = "select value from json_each(?) where value not in (select key from results) order by id"
        return [key for (key,) in self._reads.execute(query, (json.dumps(list(dict.fromkeys(keys))),))]

    def get(self, keys: Iterable[str]) -> dict[str, Entry]:
        query = """select key, value, data, input_tokens, output_tokens
                   from results where key in (select value from json_each(?))"""
        rows = self._reads.execute(query, (json.dumps(list(keys)),))
        return {key: Entry(key, json.loads(value), *rest) for key, value, *rest in rows}

    def put(self, account: Account, entries: Sequence[Entry]) -> None:
        paid = (account.study, account.stage, account.model, time.time())
        rows = [(e.key, *paid, e.input_tokens, e.output_tokens, json.dumps(e.value), e.data) for e in entries]
        self._write("insert or ignore into results values (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def count_failed_attempt(self, account: Account, cause: str) -> None:
        row = (account.study, account.stage, account.model, time.time(), cause)
        self._write("insert into failed_attempts values (?, ?, ?, ?, ?)", [row])

    def spend(self, study: str) -> list[Spend]:
        query = """
            select stage, model, sum(calls), sum(input_tokens), sum(output_tokens), sum(1 - calls)
            from (select study, stage, model, at, 1 as calls, input_tokens, output_tokens from results
                  union all select study, stage, model, at, 0, 0, 0 from failed_attempts)
            where study = ? group by stage, model order by min(at)
        """
        return [Spend(*row) for row in self._reads.execute(query, (study,))]

    def _write(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        def commit() -> None:
            with self._writes:
                self._writes.executemany(statement, rows)

        self._writer.submit(commit).result()
