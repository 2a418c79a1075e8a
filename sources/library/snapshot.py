"""A study's snapshot: every answer that it took from the library, which stays as it was when it was taken."""

import sqlite3
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from ...studies.arxiv_selection import Selection
from ...studies.corpus import IndexName, Search
from ...warehouse import sqlite_files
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


def edition(path: Path) -> str:
    """A name that changes whenever the snapshot is replaced; empty until then."""
    if not path.exists():
        return ""
    with closing(sqlite_files.connect(path, _SCHEMA)) as connection:
        return next((name for (name,) in connection.execute("select id from edition")), "")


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

    def preprints(self, ids: Sequence[str]) -> dict[str, Preprint | None]:
        return self._answers("preprint", PREPRINT, ids, self._library.preprints)

    def search(self, index: IndexName, search: Search) -> list[Work]:
        key = f"{search.limit}/{search.before}/{search.query}"
        return self._answers(f"{index}/search", HITS, [key], lambda _: {key: self._library.search(index, search)})[key]

    def lookups(self, index: IndexName, questions: Sequence[Question], references: bool) -> dict[str, Lookup]:
        by_key = {question.key: question for question in questions}

        def fetch(keys: Sequence[str]) -> dict[str, Lookup]:
            return self._library.lookups(index, [by_key[key] for key in keys], references)

        return self._answers(f"{index}/{'references' if references else 'work'}", _LOOKUP, list(by_key), fetch)

    def save(self) -> None:
        if not self._taken:
            return
        replaces = self._anew and self._path.exists()
        with closing(sqlite_files.connect(self._path, _SCHEMA)) as connection:
            if replaces:
                with closing(sqlite3.connect(self._path.with_suffix(".previous"))) as previous:
                    connection.backup(previous)
            with connection:
                if self._anew:
                    connection.execute("delete from answers")
                    connection.execute("delete from edition")
                    connection.execute("insert into edition values (?)", [uuid.uuid4().hex])
                for kind, (adapter, answers) in self._taken.items():
                    rows = ((kind, key, adapter.dump_json(answer).decode()) for key, answer in answers.items())
                    connection.executemany("insert into answers values (?, ?, ?)", rows)
        self._taken, self._anew = {}, False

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
