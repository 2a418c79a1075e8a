"""Which of a search's hits are kept."""

from calendar import monthrange
from collections.abc import Iterable
from datetime import date
from itertools import islice

from ...studies.errors import IdeatraceError
from .results import Work

MOST_HITS = 1000


def first_hits(hits: Iterable[Work], limit: int, before: date | None) -> list[Work]:
    """Reads no more of `hits` than it needs, and each work once: a ranking may move between two pages."""
    if not 0 <= limit <= MOST_HITS:
        raise IdeatraceError(f"a search gives up to {MOST_HITS:,} works, and {limit:,} were asked for")
    kept: dict[str | None, Work] = {}
    for work in islice(hits, MOST_HITS if limit else 0):
        if before is None or _latest_day(work) < before:
            kept.setdefault(work.ids.service_id, work)
        if len(kept) == limit:
            break
    return list(kept.values())


def _latest_day(work: Work) -> date:
    """The services write an unknown month or day as the first, which lets later papers through their own filters."""
    day = work.published
    if day is None or (day.month, day.day) == (1, 1):
        year = day.year if day else work.year
        return date(year, 12, 31) if year and 0 < year <= date.max.year else date.max
    return day.replace(day=monthrange(day.year, day.month)[1]) if day.day == 1 else day
