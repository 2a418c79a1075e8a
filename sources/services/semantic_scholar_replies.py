"""The shapes of Semantic Scholar's replies, and what their gaps mean."""

import re
from datetime import date
from typing import Any

import httpx2
from pydantic import BaseModel, ConfigDict, TypeAdapter
from pydantic.alias_generators import to_camel

from .results import Ids, References, Work, ids_of, one_line


class _Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Pdf(_Shape):
    disclaimer: str | None = None


class _Author(_Shape):
    name: str | None = None


class _Notice(_Shape):
    open_access_pdf: _Pdf | None = None

    def elides(self, field: str) -> bool:
        """The rest of the notice speaks of the abstract whatever was elided, so only its list of fields counts."""
        notice = (self.open_access_pdf and self.open_access_pdf.disclaimer) or ""
        return bool(re.search(rf"elided[^.]*\b{field}\b", notice))


class _Mention(_Shape):
    """A reference that the service could not identify has no id."""

    paper_id: str | None
    external_ids: dict[str, Any] | None = None

    def ids(self) -> Ids | None:
        external = {kind: str(name) for kind, name in (self.external_ids or {}).items() if name}
        found = ids_of(self.paper_id, external.get("DOI"), external.get("ArXiv"))
        return None if found == Ids() else found


class Paper(_Mention, _Notice):
    title: str | None = None
    abstract: str | None = None
    authors: list[_Author] | None = None
    year: int | None = None
    publication_date: str | None = None
    venue: str | None = None
    citation_count: int | None = None
    influential_citation_count: int | None = None
    reference_count: int | None = None
    references: list[_Mention | None] | None = None

    def work(self) -> Work:
        abstract = one_line(self.abstract)
        return Work(
            ids=self.ids() or Ids(),
            title=one_line(self.title),
            abstract=abstract,
            abstract_status="given" if abstract else "withheld" if self.elides("abstract") else "unknown",
            authors=tuple(filter(None, (one_line(author.name) for author in self.authors or ()))),
            year=self.year,
            published=_day(self.publication_date),
            venue=one_line(self.venue),
            citation_count=self.citation_count,
            influential_count=self.influential_citation_count,
            reference_count=self.reference_count,
        )

    def whole_list(self) -> References | None:
        """None where the nested list may have been cut."""
        if not self.references and self.elides("references"):
            return References("withheld")
        if self.references is None or self.reference_count is None or len(self.references) < self.reference_count:
            return None
        cited = dict.fromkeys(filter(None, (mention.ids() for mention in self.references if mention)))
        return References("given" if self.references else "none", tuple(cited))


class Matches(_Shape):
    data: list[Paper]


class SearchPage(_Shape):
    total: int
    next: int | None = None
    data: list[Paper] = []


class _Reference(_Shape):
    cited_paper: _Mention


class ReferencePage(_Shape):
    data: list[_Reference] | None
    next: int | None = None
    citing_paper_info: _Notice = _Notice()


BATCH_REPLY = TypeAdapter(list[Paper | None])


def error_of(reply: httpx2.Response) -> str:
    """What the service itself says went wrong; empty for another server's page."""
    try:
        return str(reply.json()["error"])
    except (ValueError, LookupError, TypeError):
        return ""


def _day(text: str | None) -> date | None:
    try:
        return date.fromisoformat(text or "")
    except ValueError:
        return None
