"""What the library has from a citation index: works, each day's counts, reference lists and searches."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from pydantic import TypeAdapter

from ...methods.matching.same_work import is_same_work
from ...studies.sections.corpus import IndexName, Search
from ...studies.services import title_of
from ..services.results import CitationIndex, Ids, Work
from .answers import Count, Lookup, Question, day_of
from .store import AMONG, Store, listed

WORK: TypeAdapter[Work | None] = TypeAdapter(Work | None)
HITS = TypeAdapter(list[Work])
# How long a title that was not found, and a reference list whose length has not changed, are left alone.
MONTH = 30 * 86_400
# A paper does not stop citing: a list that was given once stays when the service later has none.
_KEEP_REFERENCES = """
    insert into reference_lists values (?, ?, ?, ?, ?, ?) on conflict (service, service_id) do update set
        at = excluded.at, reference_count = excluded.reference_count,
        status = iif(status = 'given', status, excluded.status),
        cited = iif(status = 'given' and excluded.status <> 'given', cited, excluded.cited)
"""


@dataclass(frozen=True)
class IndexWorks:
    """`client` is called only if something must be fetched: whatever was not asked for after `fresh`."""

    store: Store
    service: IndexName
    client: Callable[[], CitationIndex]
    fresh: float

    def search(self, search: Search) -> list[Work]:
        key = (self.service, search.model_dump_json())
        with self.store.turn(self.service):
            query = "select works from searches where service = ? and asked = ? and at >= ?"
            if kept := self.store.rows(query, *key, self.fresh).fetchone():
                return HITS.validate_json(kept[0])
            self.store.progress(f"searching {title_of(self.service)}", 0, None)
            hits = self.client().search(search.query, search.limit, search.before)
            with self.store.connection:
                statement = "insert or replace into searches values (?, ?, ?, ?)"
                self.store.rows(statement, *key, time.time(), HITS.dump_json(hits))
        return hits

    def lookups(self, questions: Mapping[str, Question], references: bool) -> dict[str, Lookup]:
        with self.store.turn(self.service):
            self._fetch_works(questions)
            if references:
                self._fetch_references(listed(questions))
            return self._stored(listed(questions), references)

    def _fetch_works(self, questions: Mapping[str, Question]) -> None:
        query = f"select asked, at, service_id from works where service = ? and asked {AMONG}"
        known = {key: rest for key, *rest in self.store.rows(query, self.service, listed(questions))}
        by_ids: dict[Ids, list[str]] = {}
        by_title = []
        for key, question in questions.items():
            at, service_id = known.get(key, (None, None))
            if at is not None and at >= self.fresh:
                continue
            if service_id or not question.by_title:
                by_ids.setdefault(Ids(service_id=service_id) if question.by_title else question.ids, []).append(key)
            elif at is None or at < time.time() - MONTH:
                by_title.append(question)
        if by_ids:
            self.store.progress(doing := f"looking up papers at {title_of(self.service)}", done := 0, len(by_ids))
            for found in self.client().works(list(by_ids)):
                self._keep({key: work for ids, work in found.items() for key in by_ids[ids]})
                self.store.progress(doing, done := done + len(found), len(by_ids))
        if by_title:
            self.store.progress(doing := f"matching titles at {title_of(self.service)}", 0, len(by_title))
            for done, question in enumerate(by_title, 1):
                matches = (work for work in self.client().nearest_titles(question.title) if _answers(work, question))
                self._keep({question.key: next(matches, None)})
                self.store.progress(doing, done, len(by_title))

    def _keep(self, found: Mapping[str, Work | None]) -> None:
        now = time.time()
        works = [(self.service, k, now, w and w.ids.service_id, WORK.dump_json(w).decode()) for k, w in found.items()]
        counts = [
            (self.service, work.ids.service_id, day_of(now).isoformat(), work.citation_count, work.influential_count)
            for work in filter(None, found.values())
        ]
        with self.store.connection as connection:
            # A paper that the service has stopped finding keeps its last count, under that count's day.
            statement = """
                insert into works values (?, ?, ?, ?, ?) on conflict (service, asked) do update set at = excluded.at,
                    service_id = coalesce(excluded.service_id, service_id),
                    work = iif(excluded.service_id is null, work, excluded.work)
            """
            connection.executemany(statement, works)
            connection.executemany("insert or replace into counts values (?, ?, ?, ?, ?)", counts)

    def _fetch_references(self, keys: str) -> None:
        query = f"""
            select service_id, work from works left join reference_lists as lists using (service, service_id)
            where service = ? and asked {AMONG} and service_id is not null and (lists.at is null or lists.at < ? and (
                status = 'unknown' or lists.at < ?
                or reference_count is not json_extract(work, '$.reference_count')
            ))
        """
        stale = self.store.rows(query, self.service, keys, self.fresh, time.time() - MONTH)
        due = {name: work for name, text in stale if (work := WORK.validate_json(text))}
        if not due:
            return
        self.store.progress(doing := f"reading references at {title_of(self.service)}", done := 0, len(due))
        for found in self.client().references(list(due.values())):
            rows = [
                (self.service, name, time.time(), due[name].reference_count, one.status, _spelled(one.cited))
                for name, one in found.items()
            ]
            with self.store.connection as connection:
                connection.executemany(_KEEP_REFERENCES, rows)
            self.store.progress(doing, done := done + len(found), len(due))

    def _stored(self, keys: str, references: bool) -> dict[str, Lookup]:
        query = f"""
            select asked, day, citations, influential from works join counts using (service, service_id)
            where service = ? and asked {AMONG} order by day
        """
        counts: dict[str, list[Count]] = {}
        for key, day, *numbers in self.store.rows(query, self.service, keys):
            counts.setdefault(key, []).append(Count(date.fromisoformat(day), *numbers))
        query = f"""
            select asked, works.at, work, status, coalesce(cited, '')
            from works left join reference_lists using (service, service_id) where service = ? and asked {AMONG}
        """
        lookups = {}
        for key, at, work, *cited in self.store.rows(query, self.service, keys):
            history, found = tuple(counts.get(key, ())), WORK.validate_json(work)
            # The same work may have been counted since under another of its ids.
            if found:
                found = replace(found, citation_count=history[-1].citations, influential_count=history[-1].influential)
            cited = cited if references else ()
            lookups[key] = Lookup(history[-1].day if found else day_of(at), found, history, *cited)
        return lookups


def _answers(work: Work, question: Question) -> bool:
    titles = (question.title, work.title or "")
    return is_same_work(titles, (question.authors, work.authors), (question.year, work.year))


def _spelled(cited: Sequence[Ids]) -> str:
    return " ".join(name for ids in cited for name in (ids.service_id, ids.arxiv_id, ids.doi) if name)
