"""The library that all studies share. It asks a service only for what it lacks, or has had for too long."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, cached_property
from typing import Any

from ...studies.sections.corpus import IndexName, Search, Selection
from ...studies.services import ServiceName, Services
from ...warehouse.home import Home
from ..services.citation_indexes import open_index
from ..services.results import Preprint, Work
from .answers import Harvest, Lookup, Progress, Question
from .preprints import PREPRINT, fetch_preprints, harvest_selection, stored_preprints
from .store import Store
from .works import HITS, WORK, IndexWorks

# What a study takes from the library is at most this old, in seconds.
RECENT = 12 * 3600
# For this long, an update that was cut short goes on where it stopped.
RESUMABLE = 7 * 86_400


class Library:
    """One update, called `name`, after which all that was asked for is from after `fresh`. Use `open_library`."""

    def __init__(
        self, home: Home, services: Services, name: str, fresh: float, progress: Progress, stack: ExitStack
    ) -> None:
        self._home, self._services, self._name, self._fresh = home, services, name, fresh
        self._progress, self._stack = progress, stack
        self._client = cache(lambda index: stack.enter_context(open_index(services.endpoint(index))))

    def harvest(self, selection: Selection) -> Harvest:
        return harvest_selection(self._store, self._services, selection, self._fresh)

    def preprints(self, ids: Sequence[str], harvested: bool = False) -> dict[str, Preprint | None]:
        if not harvested:
            fetch_preprints(self._store, self._services, ids, self._resumed)
        return stored_preprints(self._store, ids)

    def search(self, index: IndexName, search: Search) -> list[Work]:
        return self._works(index).search(search)

    def lookups(self, index: IndexName, questions: Sequence[Question], references: bool) -> dict[str, Lookup]:
        return self._works(index).lookups({question.key: question for question in questions}, references)

    def finish(self) -> None:
        if "_store" in vars(self):
            with self._store.connection:
                self._store.rows("insert or replace into updates values (?, null, ?)", self._name, time.time())

    def _works(self, index: IndexName) -> IndexWorks:
        return IndexWorks(self._store, index, lambda: self._client(index), self._resumed)

    @cached_property
    def _store(self) -> Store:
        return self._stack.enter_context(closing(Store.open(self._home, self._progress)))

    @cached_property
    def _resumed(self) -> float:
        """`fresh`, or that of this update's unfinished start: a day's allowance may not cover all its look-ups."""
        statement = """
            insert into updates (name, since) values (?, ?)
            on conflict (name) do update set since = iif(since >= excluded.since - ?, since, excluded.since)
        """
        with self._store.connection:
            self._store.rows(statement, self._name, self._fresh, RESUMABLE)
            [(since,)] = self._store.rows("select since from updates where name = ?", self._name)
        return since


@contextmanager
def open_library(
    home: Home, services: Services, name: str, fresh: float, progress: Progress = lambda *_: None
) -> Iterator[Library]:
    with ExitStack() as stack:
        library = Library(home, services, name, fresh, progress, stack)
        yield library
        library.finish()


def last_updates(home: Home) -> dict[str, float]:
    """When each update last came to its end, by name."""
    return dict(_held(home, "select name, finished_at from updates where finished_at is not null"))


def holdings(home: Home) -> dict[ServiceName, int]:
    """The number of papers that the library has from each service."""
    query = """
        select 'arxiv', count(submitted) from preprints
        union all select service, count(distinct service_id) from works group by service
    """
    return {service: papers for service, papers in _held(home, query) if papers}


def held_papers(home: Home) -> Iterator[Preprint | Work]:
    """Whichever study asked for them, arXiv's records first. A paper may come several times."""
    preprints = _held(home, "select preprint from preprints order by arxiv_id")
    yield from filter(None, (PREPRINT.validate_json(text) for (text,) in preprints))
    works = _held(home, "select work from works order by service, asked")
    yield from filter(None, (WORK.validate_json(text) for (text,) in works))
    for (text,) in _held(home, "select works from searches order by service, asked"):
        yield from HITS.validate_json(text)


def _held(home: Home, query: str) -> Iterator[Any]:
    if home.library.exists():
        with closing(Store.open(home)) as store:
            yield from store.rows(query)
