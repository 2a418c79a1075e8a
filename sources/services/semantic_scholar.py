"""Semantic Scholar's Graph API as a citation index."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import partial

import httpx2

from ...studies.services import Endpoint
from .results import MOST_HITS, Ids, References, Work, by_any_name, first_hits, ids_of, packed
from .semantic_scholar_replies import BATCH_REPLY, Matches, Paper, ReferencePage, SearchPage, error_of
from .transport import Transport

BATCH = 500
# Both the references nested in one batch and the paged list of one paper end here, the former without a word.
MOST_REFERENCES = 9999
FIELDS = (
    "externalIds,title,abstract,authors,year,publicationDate,venue,"
    "citationCount,influentialCitationCount,referenceCount,openAccessPdf"
)
REFERENCE_FIELDS = "referenceCount,openAccessPdf,references.paperId,references.externalIds"


class SemanticScholar:
    def __init__(self, endpoint: Endpoint) -> None:
        self._transport = Transport(endpoint, lambda key: {"x-api-key": key})

    def close(self) -> None:
        self._transport.close()

    def works(self, wanted: Sequence[Ids]) -> Iterator[dict[Ids, Work | None]]:
        return by_any_name(wanted, _names, self._works)

    def references(self, works: Sequence[Work]) -> Iterator[dict[str, References]]:
        counts = {work.ids.service_id: work.reference_count for work in works if work.ids.service_id}
        # A tenth is left free for lists that have grown since they were counted.
        room = MOST_REFERENCES * 9 // 10
        for batch in packed(counts, BATCH, lambda name: 50 if (count := counts[name]) is None else count, room):
            for papers in self._batch(batch, REFERENCE_FIELDS):
                lists = {name: paper.whole_list() if paper else References("unknown") for name, paper in papers.items()}
                if whole := {name: listed for name, listed in lists.items() if listed}:
                    yield whole
                for name, paper in papers.items():
                    if paper and name not in whole:
                        yield {name: self._paged_references(name, paper.reference_count)}

    def search(self, query: str, limit: int, before: date | None = None) -> list[Work]:
        return first_hits(self._hits(query, limit, before), limit, before)

    def nearest_titles(self, title: str) -> list[Work]:
        def read(reply: httpx2.Response) -> list[Work]:
            if reply.status_code == 404 and error_of(reply) == "Title match not found":
                return []
            return [paper.work() for paper in Matches.model_validate_json(self._transport.accepted(reply)).data[:3]]

        question = {"query": " ".join(title.split()), "fields": FIELDS}
        return self._transport.request("/paper/search/match", read, question) if question["query"] else []

    def _works(self, names: list[str]) -> Iterator[dict[str, Work | None]]:
        for at in range(0, len(names), BATCH):
            for papers in self._batch(names[at : at + BATCH], FIELDS):
                yield {name: paper.work() if paper else None for name, paper in papers.items()}

    def _batch(self, names: list[str], fields: str) -> Iterator[dict[str, Paper | None]]:
        read = partial(self._read_batch, len(names))
        papers = self._transport.request("/paper/batch", read, {"fields": fields}, {"ids": names})
        if papers is not None:
            yield dict(zip(names, papers, strict=True))
        elif half := len(names) // 2:
            yield from self._batch(names[:half], fields)
            yield from self._batch(names[half:], fields)
        elif fields == REFERENCE_FIELDS:
            yield from self._batch(names, "referenceCount,openAccessPdf")
        else:
            raise self._transport.error(f"finds its record of {names[0]} too large to send")

    def _read_batch(self, asked: int, reply: httpx2.Response) -> Sequence[Paper | None] | None:
        """None where the reply would pass the service's 10 MB."""
        said = error_of(reply).lower() if reply.status_code == 400 else ""
        if "no valid paper ids" in said:
            return [None] * asked
        if reply.status_code == 413 or "maximum size" in said:
            return None
        papers = BATCH_REPLY.validate_json(self._transport.accepted(reply))
        if len(papers) != asked:
            raise ValueError(f"{len(papers)} papers for {asked} ids")
        return papers

    def _paged_references(self, paper_id: str, counted: int | None) -> References:
        def read(reply: httpx2.Response) -> ReferencePage | None:
            if reply.status_code == 404 and error_of(reply).startswith("Paper with id"):
                return None
            return ReferencePage.model_validate_json(self._transport.accepted(reply))

        cited: list[Ids] = []
        offset = rows = 0
        while offset < MOST_REFERENCES:
            question = {"fields": "externalIds", "offset": offset, "limit": min(1000, MOST_REFERENCES - offset)}
            page = self._transport.request(f"/paper/{paper_id}/references", read, question)
            if page is None:
                return References("unknown")
            if page.data is None or (not page.data and page.citing_paper_info.elides("references")):
                return References("withheld")
            cited += filter(None, (row.cited_paper.ids() for row in page.data))
            rows += len(page.data)
            if page.next is None:
                return References("given" if rows else "none" if counted == 0 else "unknown", (*dict.fromkeys(cited),))
            offset = self._next(offset, page.next)
        return References("unknown", (*dict.fromkeys(cited),))

    def _hits(self, query: str, limit: int, before: date | None) -> Iterator[Work]:
        def read(reply: httpx2.Response) -> SearchPage:
            page = SearchPage.model_validate_json(self._transport.accepted(reply))
            if not page.data and page.total > offset:
                raise ValueError(f"it counts {page.total} hits and lists none")
            return page

        # A word with a hyphen matches nothing.
        question = {"query": " ".join(re.sub("[-\u2010-\u2015]", " ", query).split()), "fields": FIELDS}
        if before:
            question["publicationDateOrYear"] = f":{before - timedelta(1)}"
        offset, end = 0, MOST_HITS - 1
        while question["query"] and offset < end:
            size = min(100, end - offset, 100 if before else limit)
            page = self._transport.request("/paper/search", read, {**question, "offset": offset, "limit": size})
            yield from (paper.work() for paper in page.data)
            if page.next is None:
                return
            offset = self._next(offset, page.next)

    def _next(self, offset: int, following: int) -> int:
        if following <= offset:
            raise self._transport.error("sent the same page again; try again later")
        return following


def _names(ids: Ids) -> Iterator[str]:
    if re.fullmatch(r"[0-9a-f]{40}|CorpusId:\d+", ids.service_id or ""):
        yield str(ids.service_id)
    bare = ids_of(None, ids.doi, ids.arxiv_id)
    named = {"ARXIV": bare.arxiv_id, "DOI": bare.doi, "URL": ids.url}
    yield from (f"{kind}:{name}" for kind, name in named.items() if name)
