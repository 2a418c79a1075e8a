"""Semantic Scholar or OpenAlex as an index, with its answers kept in the ledger."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, date, datetime
from typing import Any

import polars as pl

from ...methods.matching.references import RULES, Candidate, Reference, Rule, Verdict
from ...methods.matching.rules import HITS, decide
from ...methods.matching.same_work import titles_are_related
from ...methods.matching.titles import folded
from ...studies.services import Endpoint
from ...warehouse.ledger import Account, Entry, Ledger, digest
from ..fields.tex import unicode_text
from ..services.citation_indexes import open_index
from ..services.results import CitationIndex, Ids, Work
from ..services.transport import ServiceError
from .bibliographies import COUNTS
from .local import LINKS, identified

# A service that fails this many questions in a row, each after its retries, is asked no more.
MOST_FAILURES = 2
_ABOUT_THE_QUESTION = (400, 413, 414, 422)
_Fetch = Callable[[CitationIndex, list[Any]], Iterator[dict[Any, Any]]]


class ServiceIndex:
    """Without a ledger nothing is kept. `unasked` counts the questions that `offline` or an outage left open."""

    def __init__(
        self, endpoint: Endpoint, ledger: Ledger | None = None, account: Account | None = None, offline: bool = False
    ) -> None:
        self._endpoint, self._ledger, self._offline = endpoint, ledger, offline
        self._account = account or Account("", "audit", endpoint.name)
        self._failures = 0
        self._works: dict[str, Candidate] = {}
        self.problems: list[str] = []
        self.unasked = 0

    def check(
        self, references: Sequence[Reference], advance: Callable[[], object] = lambda: None
    ) -> list[dict[Rule, Verdict]]:
        """Each reference's verdict under both rules, in order. `advance` is called after each search."""
        queries = [_query(reference) for reference in references]
        named = {Ids(): None, **self._named([*references, *(each.focal for each in references if each.focal)])}
        hits = self._searched("search", queries, lambda index, query: index.search(query, HITS), advance)

        def strict(reference: Reference, works: list[Candidate]) -> Verdict:
            return decide(reference, works, "strict", named.get(_ids(reference)), named.get(_ids(reference.focal)))

        # A search ranks by relevance, and may put three better-known works before the one of this very title.
        missed = {
            query
            for reference, query in zip(references, queries, strict=True)
            if query in hits and strict(reference, hits[query]).work is None
        }
        nearest = self._searched("title", sorted(missed), lambda index, query: index.nearest_titles(query), advance)
        verdicts: list[dict[Rule, Verdict]] = []
        for reference, query in zip(references, queries, strict=True):
            if not query:
                found = strict(reference, []) if _ids(reference) in named else self._unchecked()
                verdicts.append({"strict": found, "paper": decide(reference, [], "paper")})
            elif query not in hits:
                verdicts.append(dict.fromkeys(RULES, self._unchecked()))
            else:
                found = strict(reference, hits[query])
                if found.work is None:
                    found = strict(reference, hits[query] + nearest[query]) if query in nearest else self._unchecked()
                focal = reference.focal
                # The index may have the audited paper under another title, which only its id can show.
                may_be_focal = focal and titles_are_related(query, focal.title or "")
                if _ids(reference) not in named or (may_be_focal and _ids(focal) not in named):
                    found = self._unchecked()
                verdicts.append({"strict": found, "paper": decide(reference, hits[query], "paper")})
        return verdicts

    def identify(self, references: Sequence[Reference]) -> list[Verdict]:
        """By DOI or arXiv id alone."""
        named = {Ids(): None, **self._named(references)}
        return [identified(named[ids]) if ids in named else self._unchecked() for ids in map(_ids, references)]

    def links(self, work_ids: Iterable[str]) -> tuple[pl.DataFrame, set[str]]:
        """The citations among these works, and those of them whose references the service gives."""

        def fetch(index: CitationIndex, names: list[str]) -> Iterator[dict[str, Any]]:
            counts = (self._works[name].reference_count if name in self._works else None for name in names)
            works = [
                Work(Ids(service_id=name), None, None, "unknown", (), None, None, None, None, None, count)
                for name, count in zip(names, counts, strict=True)
            ]
            for lists in index.references(works):
                yield {
                    name: {"status": listed.status, "cited": [ids.service_id for ids in listed.cited]}
                    for name, listed in lists.items()
                }

        wanted = set(work_ids)
        lists = self._answers("references", sorted(wanted), fetch)
        pairs = {(name, cited) for name, listed in lists.items() for cited in listed["cited"] if cited in wanted}
        known = {name for name, listed in lists.items() if listed["status"] in ("given", "none")}
        return pl.DataFrame(sorted(pair for pair in pairs if pair[0] != pair[1]), LINKS, orient="row"), known

    def _searched(
        self,
        kind: str,
        queries: Sequence[str],
        search: Callable[[CitationIndex, str], list[Work]],
        advance: Callable[[], object],
    ) -> dict[str, list[Candidate]]:
        def fetch(index: CitationIndex, asked: list[str]) -> Iterator[dict[str, Any]]:
            for query in asked:
                try:
                    yield {query: _stored(search(index, query))}
                except ServiceError as error:
                    self._failed(error)
                advance()
                if self._failures >= MOST_FAILURES:
                    return

        return {query: self._read(works) for query, works in self._answers(kind, filter(None, queries), fetch).items()}

    def _named(self, references: Sequence[Reference]) -> dict[Ids, Candidate | None]:
        def fetch(index: CitationIndex, asked: list[tuple[str, str]]) -> Iterator[dict[Any, Any]]:
            for found in index.works([Ids(*pair) for pair in asked]):
                yield {(ids.arxiv_id, ids.doi): _stored([work] if work else []) for ids, work in found.items()}

        pairs = [(each.arxiv_id, each.doi) for each in references if each.arxiv_id or each.doi]
        return {Ids(*pair): next(iter(self._read(w)), None) for pair, w in self._answers("id", pairs, fetch).items()}

    def _answers(self, kind: str, questions: Iterable[Any], fetch: _Fetch) -> dict[Any, Any]:
        """From the ledger, else from the service. A question that got no answer is left out."""
        keys = {each: digest("index", self._endpoint.name, self._endpoint.url, kind, each) for each in questions}
        kept = self._ledger.get(keys.values()) if self._ledger else {}
        answers = {question: kept[key].value for question, key in keys.items() if key in kept}
        missing = [question for question in keys if question not in answers]
        if missing and not self._offline and self._failures < MOST_FAILURES:
            with open_index(self._endpoint) as index:
                try:
                    for found in fetch(index, missing):
                        self._failures = 0
                        answers |= found
                        if self._ledger:
                            self._ledger.put(self._account, [Entry(keys[each], found[each]) for each in found])
                except ServiceError as error:
                    self._failed(error)
        self.unasked += len(keys) - len(answers)
        return answers

    def _failed(self, error: ServiceError) -> None:
        if str(error) not in self.problems:
            self.problems.append(str(error))
        if self._ledger:
            self._ledger.count_failed_attempt(self._account, f"HTTP {error.status}" if error.status else "network")
        if error.status not in _ABOUT_THE_QUESTION:
            # One title may trip a server, but silence, a refused key or a spent budget will meet the next one too.
            self._failures += 1 if (error.status or 0) >= 500 else MOST_FAILURES

    def _unchecked(self) -> Verdict:
        return Verdict("unchecked", self.problems[-1] if self.problems else f"{self._endpoint.title} was not asked")

    def _read(self, stored: list[dict[str, Any]]) -> list[Candidate]:
        """A work has one record, the first that was read, however many searches found it."""
        works = []
        for fields in stored:
            typed = {"authors": tuple(fields["authors"]), "counted_on": date.fromisoformat(fields["counted_on"])}
            works.append(self._works.setdefault(fields["work_id"], Candidate(**(fields | typed))))
        return works


def _query(reference: Reference) -> str:
    """Empty where the title has no word to search for."""
    return (
        " ".join(unicode_text(reference.title).lower().split()) if reference.title and folded(reference.title) else ""
    )


def _ids(reference: Reference | None) -> Ids:
    return Ids(reference.arxiv_id, reference.doi) if reference else Ids()


def _stored(works: Iterable[Work]) -> list[dict[str, Any]]:
    today = {"counted_on": datetime.now(UTC).date().isoformat()}
    return [
        asdict(Candidate(work.ids.service_id, work.title, work.authors, work.year, work.venue))
        | {name: getattr(work, name) for name in COUNTS}
        | today
        for work in works
        if work.ids.service_id and work.title
    ]
