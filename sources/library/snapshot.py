"""A study's snapshot: every answer that it took from the library, which stays as it was when it was taken."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from pydantic import TypeAdapter

from ...studies.sections.corpus import IndexName, Search, Selection
from ...warehouse.storage import sqlite_files
from ..services.results import Preprint, Work
from .answers import Answers, Harvest, Lookup, Question
from .preprints import PREPRINT
from .store import AMONG, listed
from .works import HITS

Answer = TypeVar("Answer")

_SCHEMA = """
create table answers (kind text, key text, answer text not null, primary key (kind, key));
create table edition (id text not null)
"""
_HARVEST = TypeAdapter(Harvest)
_LOOKUP = TypeAdapter(Lookup)


def snapshot_version(path: Path) -> str:
    """A name that changes whenever the snapshot is replaced; empty until then."""
    if not path.exists():
        return ""
    with closing(sqlite_files.connect(path, _SCHEMA)) as connection:
        return next((name for (name,) in connection.execute("select id from edition")), "")


def start_empty(path: Path) -> None:
    sqlite_files.connect(path, _SCHEMA).close()


class Snapshot:
    """Answers from the file at `path`, and the rest from the library. `anew` takes them all from the library.

    Nothing is written before `save`, so a study is never frozen on half of what it needs.
    """

    def __init__(self, path: Path, library: Answers, anew: bool = False) -> None:
        self._path, self._library, self._anew = path, library, anew
        self._taken: dict[str, tuple[TypeAdapter[Any], dict[str, Any]]] = {}

    def harvest(self, selection: Selection) -> Harvest:
        key = f"{' '.join(selection.categories)}/{selection.start}/{selection.end}"
        return self._answers("harvest", _HARVEST, [key], lambda _: {key: self._library.harvest(selection)})[key]

    def preprints(self, ids: Sequence[str], harvested: bool = False) -> dict[str, Preprint | None]:
        kind = "harvested" if harvested else "preprint"
        return self._answers(kind, PREPRINT, ids, lambda lacking: self._library.preprints(lacking, harvested))

    def search(self, index: IndexName, search: Search) -> list[Work]:
        key = f"{search.limit}/{search.before}/{search.query}"
        return self._answers(f"{index}/search", HITS, [key], lambda _: {key: self._library.search(index, search)})[key]

    def lookups(self, index: IndexName, questions: Sequence[Question], references: bool) -> dict[str, Lookup]:
        by_key = {question.key: question for question in questions}

        def fetch(keys: Sequence[str]) -> dict[str, Lookup]:
            return self._library.lookups(index, [by_key[key] for key in keys], references)

        return self._answers(f"{index}/{'references' if references else 'work'}", _LOOKUP, list(by_key), fetch)

    def save(self, following: bool = False) -> None:
        """A snapshot that is replaced stays beside the new one. Of those taken by `following`, only the last does."""
        if not self._taken:
            return
        replaced = snapshot_version(self._path) if self._anew and self._path.exists() else None
        with closing(sqlite_files.connect(self._path, _SCHEMA)) as connection:
            if replaced is None or not self._equals(connection):
                if replaced is not None:
                    name = "followed" if replaced.startswith("followed") else f"{datetime.now(UTC):%Y-%m-%dT%H%M%S.%f}"
                    with closing(sqlite3.connect(self._path.with_name(f"replaced-{name}.sqlite"))) as copy:
                        connection.backup(copy)
                with connection:
                    if self._anew:
                        connection.execute("delete from answers")
                        connection.execute("delete from edition")
                        connection.execute("insert into edition values (?)", ["followed" * following + uuid4().hex])
                    connection.executemany("insert into answers values (?, ?, ?)", self._rows())
        self._taken, self._anew = {}, False

    def _rows(self) -> Iterator[tuple[str, str, str]]:
        for kind, (adapter, answers) in self._taken.items():
            yield from ((kind, key, adapter.dump_json(answer).decode()) for key, answer in answers.items())

    def _equals(self, connection: sqlite3.Connection) -> bool:
        [(size,)] = connection.execute("select count(*) from answers")
        query = "select 1 from answers where kind = ? and key = ? and answer = ?"
        return size == sum(len(answers) for _, answers in self._taken.values()) and all(
            connection.execute(query, row).fetchone() for row in self._rows()
        )

    def _answers(
        self,
        kind: str,
        adapter: TypeAdapter[Answer],
        keys: Sequence[str],
        fetch: Callable[[Sequence[str]], Mapping[str, Answer]],
    ) -> dict[str, Answer]:
        found: dict[str, Answer] = dict(self._taken[kind][1]) if kind in self._taken else {}
        if self._path.exists() and not self._anew:
            with closing(sqlite_files.connect(self._path, _SCHEMA)) as connection:
                query = f"select key, answer from answers where kind = ? and key {AMONG}"
                found |= {k: adapter.validate_json(text) for k, text in connection.execute(query, (kind, listed(keys)))}
        if lacking := [key for key in keys if key not in found]:
            found |= (fetched := fetch(lacking))
            self._taken.setdefault(kind, (adapter, {}))[1].update(fetched)
        return {key: found[key] for key in keys}
