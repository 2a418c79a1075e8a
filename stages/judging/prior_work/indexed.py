"""Prior work by keywords, from Semantic Scholar or OpenAlex."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import date
from functools import cache

from ....models.asking import PLANNED
from ....models.calls import Calls
from ....models.interface import Failure
from ....sources.library.works import HITS
from ....sources.services.citation_indexes import open_index
from ....sources.services.results import CitationIndex, Work, first_hits
from ....sources.services.transport import PassingError, ServiceError
from ....studies.errors import IdeatraceError
from ....studies.model_spec import ModelSpec
from ....studies.sections.corpus import IndexName
from ....studies.sections.judging import PriorSearch
from ....studies.services import Services, title_of
from ....warehouse.ledger import Entry, digest
from .hits import SearchResult, best_hits, hit_of

# The clients read pages of this size anyway when they are given a day.
PAGE = 100
# Searches that must fail in a row, each after its retries, before the rest are left for the next run.
PATIENCE = 3


def search_index(
    calls: Calls, services: Services, name: IndexName, search: PriorSearch, queries: Sequence[str]
) -> dict[str, SearchResult]:
    found = {}
    for query, works in index_works(calls, services, name, search, queries).items():
        if isinstance(works, list):
            found[query] = best_hits(query, ((hit_of(work), _is_early(work, search)) for work in works), search.hits)
        elif works:
            found[query] = SearchResult(query, failure=works.status, detail=works.detail)
        else:
            found[query] = SearchResult(query, failure=PLANNED)
    return found


def index_works(
    calls: Calls, services: Services, name: IndexName, search: PriorSearch, queries: Sequence[str]
) -> dict[str, list[Work] | Failure | None]:
    """Each query's works, as the service ranks them. In a plan, a search still to come has None."""
    # The ledger and plans book a service like a model that costs nothing.
    payee = ModelSpec.model_construct(model=f"service/{name}", label=title_of(name))
    by_key = {digest("search", name, query, search.hits, str(search.before)): query for query in queries}
    failures: dict[str, Failure] = {}
    with calls.missing(payee, by_key, lambda _: (0, 0), name) as missing, ExitStack() as stack:
        index = cache(lambda: stack.enter_context(open_index(services.endpoint(name))))
        in_a_row: list[Failure] = []
        for key in missing:
            if len(in_a_row) >= PATIENCE:
                failures[key] = Failure(in_a_row[-1].status, f"not sent, after {in_a_row[-1].detail}")
                continue
            try:
                works = _ranking(index(), by_key[key], search)
            except IdeatraceError as error:
                failures[key] = Failure("unavailable" if isinstance(error, PassingError) else "rejected", str(error))
                # A fault of one query must not keep the others from ever being sent.
                if not (isinstance(error, ServiceError) and error.status in (400, 414, 422)):
                    in_a_row.append(failures[key])
            else:
                calls.keep(payee, [Entry(key, HITS.dump_python(works, mode="json"))])
                in_a_row = []
    calls.report(payee, failures.values(), len(by_key))
    entries = calls.ledger.get(by_key)
    return {
        query: HITS.validate_python(entries[key].value) if key in entries else failures.get(key)
        for key, query in by_key.items()
    }


def _is_early(work: Work, search: PriorSearch) -> bool:
    return bool(first_hits([work], 1, search.before))


def _ranking(index: CitationIndex, query: str, search: PriorSearch) -> list[Work]:
    """Down to the last hit that is kept. It reaches to the end of the cut-off's year, so that doubtful hits show."""
    if search.before is None:
        return index.search(query, search.hits)
    year = search.before.year + (search.before.timetuple().tm_yday > 1)
    works = index.search(query, PAGE, date(year, 1, 1) if year <= date.max.year else None)
    early = [place for place, work in enumerate(works) if _is_early(work, search)]
    if len(early) >= search.hits:
        return works[: early[search.hits - 1] + 1]
    if len(works) == PAGE:
        seen = {work.ids for work in works}
        works += [work for work in index.search(query, search.hits, search.before) if work.ids not in seen]
    return works
