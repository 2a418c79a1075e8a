"""What a corpus asks of the services, and what it is told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Protocol

from ...studies.sections.corpus import IndexName, Search, Selection
from ...warehouse.ledger import digest
from ..services.results import Availability, Ids, Preprint, Work

# What is being fetched, how much of it is done, and of how much, if that is known.
Progress = Callable[[str, int, int | None], None]


def day_of(moment: float) -> date:
    return datetime.fromtimestamp(moment, UTC).date()


@dataclass(frozen=True)
class Harvest:
    """The ids that a selection held on a day. `unreadable` records of its categories may belong to it too."""

    ids: tuple[str, ...]
    as_of: date
    unreadable: tuple[str, ...] = ()


@dataclass(frozen=True)
class Question:
    """A paper to find: by its ids, or by its title where it has none."""

    ids: Ids
    title: str = ""
    authors: tuple[str, ...] = ()
    year: int | None = None

    @property
    def by_title(self) -> bool:
        return self.ids == Ids()

    @property
    def key(self) -> str:
        ids = self.ids
        named = " ".join(filter(None, (ids.arxiv_id, ids.doi, ids.url, ids.service_id)))
        return named or f"title:{digest(self.title, self.authors, self.year)[:24]}"


@dataclass(frozen=True)
class Count:
    day: date
    citations: int | None
    influential: int | None


@dataclass(frozen=True)
class Lookup:
    """`work` is as the service gave it on that `day`, or None where it did not know the paper then.

    `cited` has every id of every work that it cites, with spaces between them: a list would take ten times the memory.
    """

    day: date
    work: Work | None
    counts: tuple[Count, ...] = ()
    references_status: Availability | None = None
    cited: str = ""


class Answers(Protocol):
    def harvest(self, selection: Selection) -> Harvest: ...

    def preprints(self, ids: Sequence[str], harvested: bool = False) -> dict[str, Preprint | None]:
        """Ids that were just `harvested` need no look-up."""
        ...

    def search(self, index: IndexName, search: Search) -> list[Work]: ...

    def lookups(self, index: IndexName, questions: Sequence[Question], references: bool) -> dict[str, Lookup]:
        """By each question's key."""
        ...
