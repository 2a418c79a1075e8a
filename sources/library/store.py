"""The library's file. Each request's results are committed before the next request is sent."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from filelock import FileLock

from ...studies.shared_files import in_turn
from ...warehouse.home import Home
from ...warehouse.storage import sqlite_files
from .answers import Progress

# `at` is when the service was last asked, in seconds since 1970.
_SCHEMA = """
create table preprints (
    arxiv_id text primary key, at real not null, version integer not null, submitted text, categories text,
    preprint text not null
);
create index preprints_by_day on preprints (submitted);
create table harvests (
    category text, since text, as_of text, at real, started_at real, checkpoint text, primary key (category, since)
);
create table unreadable (category text, identifier text, primary key (category, identifier));
create table works (
    service text, asked text, at real not null, service_id text, work text not null, primary key (service, asked)
);
create table counts (
    service text, service_id text, day text, citations integer, influential integer,
    primary key (service, service_id, day)
) without rowid;
create table reference_lists (
    service text, service_id text, at real not null, reference_count integer, status text not null, cited text not null,
    primary key (service, service_id)
);
create table searches (service text, asked text, at real not null, works text not null, primary key (service, asked));
create table updates (name text primary key, since real, finished_at real)
"""
AMONG = "in (select value from json_each(?))"


def listed(keys: Iterable[str]) -> str:
    """The parameter of `AMONG`."""
    return json.dumps(list(keys))


@dataclass(frozen=True)
class Store:
    home: Home
    connection: sqlite3.Connection
    progress: Progress

    @classmethod
    def open(cls, home: Home, progress: Progress = lambda *_: None) -> "Store":
        return cls(home, sqlite_files.connect(home.library, _SCHEMA), progress)

    def close(self) -> None:
        self.connection.close()

    def rows(self, query: str, *parameters: Any) -> sqlite3.Cursor:
        return self.connection.execute(query, parameters)

    def turn(self, service: str) -> AbstractContextManager[object]:
        """Only one process fetches from a service, and the next then finds what it needs."""
        lock = FileLock(self.home.lock(f"library-{service}"))
        return in_turn(lock, lambda: self.progress("waiting for another update of the library", 0, None))
