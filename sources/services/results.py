"""What the services' clients return."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, Protocol

# `none`: the service says that there is none. `withheld`: it has some and may not give them. `unknown`: it cannot say.
Availability = Literal["given", "none", "withheld", "unknown"]


@dataclass(frozen=True)
class Preprint:
    """An arXiv paper: its latest text, on one line, and the day in UTC on which its first version was submitted."""

    arxiv_id: str
    version: int
    title: str
    abstract: str | None
    authors: tuple[str, ...]
    submitted: date
    categories: tuple[str, ...]
    doi: str | None = None
    journal_ref: str | None = None
    # None in a record that was stored before comments were kept.
    comments: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Ids:
    """The names of one work: an arXiv id without its version, a bare DOI in lower case, a service's own id."""

    arxiv_id: str | None = None
    doi: str | None = None
    service_id: str | None = None
    url: str | None = None


@dataclass(frozen=True)
class Work:
    """A paper as a citation index knows it. An unknown count is None, never 0. `published` needs a known day."""

    ids: Ids
    title: str | None
    abstract: str | None
    abstract_status: Availability
    authors: tuple[str, ...]
    year: int | None
    published: date | None
    venue: str | None
    citation_count: int | None
    influential_count: int | None
    reference_count: int | None


@dataclass(frozen=True)
class References:
    """The works that a paper cites, as far as the service has identified them."""

    status: Availability
    cited: tuple[Ids, ...] = ()


class CitationIndex(Protocol):
    """Each request's results are yielded before the next is sent, so that a caller can keep them as they arrive."""

    def works(self, wanted: Sequence[Ids]) -> Iterator[dict[Ids, Work | None]]:
        """Each distinct one of `wanted` once, by any of its ids; None where the service knows none of them."""
        ...

    def references(self, works: Sequence[Work]) -> Iterator[dict[str, References]]:
        """Each work's whole list once, by its `service_id`."""
        ...

    def search(self, query: str, limit: int, before: date | None = None) -> list[Work]:
        """The best hits first. With `before`, only works that are certain to be earlier than that day."""
        ...

    def nearest_titles(self, title: str) -> list[Work]:
        """Up to three works with the nearest titles, which the caller must still compare."""
        ...
