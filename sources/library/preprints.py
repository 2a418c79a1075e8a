"""The library's arXiv papers: harvested by category, or looked up by id."""

import time
from collections.abc import Iterable, Sequence
from datetime import date

from pydantic import TypeAdapter

from ...studies.sections.corpus import Selection
from ...studies.services import Services
from ..services.arxiv_harvest import Checkpoint, Page, harvest
from ..services.arxiv_lookup import look_up
from ..services.results import Preprint
from .answers import Harvest
from .store import AMONG, Store, listed

PREPRINT: TypeAdapter[Preprint | None] = TypeAdapter(Preprint | None)
# As a `since`, it sorts before every day.
_EVER = ""


def harvest_selection(store: Store, services: Services, selection: Selection, fresh: float) -> Harvest:
    """The selection, once each of its categories has been harvested through in a pass that began after `fresh`."""
    since = selection.start.isoformat() if selection.start else _EVER
    with store.turn("arxiv"):
        as_of = min(_bring_up_to_date(store, services, category, since, fresh) for category in sorted(selection.names))
        query = """
            select arxiv_id from preprints where submitted between ? and ? and exists (
                select 1 from json_each(?) where instr(categories, ' ' || value || ' ')
                    or instr(categories, ' ' || value || '.')
            ) order by arxiv_id
        """
        found = store.rows(query, since, (selection.end or date.max).isoformat(), listed(selection.names))
        ids = tuple(name for (name,) in found)
    harvests = listed({*selection.names, *map(_archive, selection.names)})
    unreadable = store.rows(f"select distinct identifier from unreadable where category {AMONG} order by 1", harvests)
    return Harvest(ids, as_of, tuple(name for (name,) in unreadable))


def _archive(category: str) -> str:
    return category.partition(".")[0]


def _bring_up_to_date(store: Store, services: Services, category: str, since: str, fresh: float) -> date:
    """No paper changes before it is submitted, so the changes since a day hold all submissions since then."""
    wider = """
        select category, since from harvests where category in (?, ?) and since <= ? and as_of is not null
        order by at desc
    """
    key = store.rows(wider, category, _archive(category), since).fetchone() or (category, since)
    with store.connection:
        store.rows("insert or ignore into harvests (category, since) values (?, ?)", *key)
    state = "select as_of, at, started_at, checkpoint from harvests where category = ? and since = ?"
    while True:
        as_of, at, started_at, checkpoint = store.rows(state, *key).fetchone()
        if as_of and at >= fresh:
            return date.fromisoformat(as_of)
        # A pass that is resumed is as old as its start, so another may have to follow it.
        started_at = started_at if checkpoint else max(time.time(), fresh)
        start = date.fromisoformat(as_of or key[1]) if as_of or key[1] else None
        resumed = Checkpoint.model_validate_json(checkpoint) if checkpoint else None
        records = 0
        store.progress(f"harvesting {key[0]} from arXiv", 0, None)
        for page in harvest(services.endpoint("arxiv"), key[0], start, resumed):
            _keep_page(store, key, page, started_at)
            records += len(page.papers)
            store.progress(f"harvesting {key[0]} from arXiv, {records:,} records so far", 0, None)


def _keep_page(store: Store, key: tuple[str, str], page: Page, started_at: float) -> None:
    unreadable = [(key[0], record.arxiv_id) for record in page.unreadable]
    with store.connection as connection:
        connection.executemany("insert or replace into preprints values (?, ?, ?, ?, ?, ?)", _rows(page.papers))
        store.rows(f"delete from preprints where arxiv_id {AMONG}", listed(page.deleted))
        store.rows(f"delete from unreadable where identifier {AMONG}", listed(p.arxiv_id for p in page.papers))
        connection.executemany("insert or ignore into unreadable values (?, ?)", unreadable)
        if page.checkpoint.finished:
            change, values = "as_of = ?, at = ?, checkpoint = null", (page.checkpoint.as_of.isoformat(), started_at)
        else:
            change, values = "checkpoint = ?, started_at = ?", (page.checkpoint.model_dump_json(), started_at)
        store.rows(f"update harvests set {change} where category = ? and since = ?", *values, *key)


def _rows(papers: Iterable[Preprint]) -> list[tuple[object, ...]]:
    now = time.time()
    return [
        (p.arxiv_id, now, p.version, p.submitted.isoformat(), f" {' '.join(p.categories)} ", PREPRINT.dump_json(p))
        for p in papers
    ]


def fetch_preprints(store: Store, services: Services, ids: Sequence[str], fresh: float) -> None:
    """Looks up the ids that were not seen after `fresh`."""
    with store.turn("arxiv"):
        seen = store.rows(f"select arxiv_id from preprints where arxiv_id {AMONG} and at >= ?", listed(ids), fresh)
        due = sorted(set(ids) - {name for (name,) in seen})
        if not due:
            return
        store.progress(doing := "looking up ids at arXiv", done := 0, len(due))
        for found in look_up(services.endpoint("arxiv_api"), due):
            with store.connection as connection:
                # The two interfaces spell a text differently, and a respelled text would be embedded and paid again.
                newer = "delete from preprints where arxiv_id = ? and version < ?"
                connection.executemany(newer, [(name, paper.version) for name, paper in found.items() if paper])
                rows = _rows(filter(None, found.values()))
                rows += [(name, 0, 0, None, None, "null") for name, paper in found.items() if paper is None]
                connection.executemany("insert or ignore into preprints values (?, ?, ?, ?, ?, ?)", rows)
                store.rows(f"update preprints set at = ? where arxiv_id {AMONG}", time.time(), listed(found))
            store.progress(doing, done := done + len(found), len(due))


def stored_preprints(store: Store, ids: Sequence[str]) -> dict[str, Preprint | None]:
    found = store.rows(f"select arxiv_id, preprint from preprints where arxiv_id {AMONG}", listed(ids))
    return dict.fromkeys(ids) | {name: PREPRINT.validate_json(paper) for name, paper in found}
