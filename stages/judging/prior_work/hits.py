"""What a search gives, wherever it was made."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from pydantic import TypeAdapter

from ....sources.services.results import Work


@dataclass(frozen=True)
class Hit:
    work_id: str
    title: str
    abstract: str | None = None
    published: date | None = None
    url: str | None = None
    similarity: float | None = None


HITS = TypeAdapter(tuple[Hit, ...])


@dataclass(frozen=True)
class SearchResult:
    """One query's end. `failure` is a status, which a plan gives as `planned`. `searched` counts local papers."""

    query: str | None
    hits: tuple[Hit, ...] = ()
    left_out: int = 0
    unreadable: int = 0
    failure: str | None = None
    detail: str | None = None
    searched: int | None = None
    own_sources: int = 0


def best_hits(query: str | None, ranked: Iterable[tuple[Hit, bool]], limit: int) -> SearchResult:
    """The first `limit` hits that are early enough and have a title. Those passed over on the way are counted."""
    kept, left_out, unreadable = [], 0, 0
    for hit, early in ranked:
        if not early:
            left_out += 1
        elif not hit.title.strip():
            unreadable += 1
        else:
            kept.append(hit)
        if len(kept) == limit:
            break
    return SearchResult(query, tuple(kept), left_out, unreadable)


def hit_of(work: Work) -> Hit:
    ids = work.ids
    day = work.published or (date(work.year, 1, 1) if work.year and 0 < work.year <= date.max.year else None)
    url = arxiv_url(ids.arxiv_id) if ids.arxiv_id else f"https://doi.org/{ids.doi}" if ids.doi else ids.url
    return Hit(ids.arxiv_id or ids.doi or ids.service_id or url or "", work.title or "", work.abstract, day, url)


def arxiv_url(arxiv_id: str) -> str:
    return f"https://arxiv.org/abs/{arxiv_id}"
