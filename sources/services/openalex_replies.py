"""The shapes of OpenAlex's replies, and what their gaps mean."""

import re
from datetime import date

from pydantic import BaseModel

from .results import Work, ids_of, one_line

_ARXIV_LOCATION = re.compile(
    r"//(?:(?:\w+\.)?arxiv\.org/abs/|doi\.org/10\.48550/arxiv\.)(\d{4}\.\d{4,5}|[\w.-]+/\d{7})", re.IGNORECASE
)


class _Named(BaseModel):
    display_name: str | None = None


class _Authorship(BaseModel):
    author: _Named | None = None
    raw_author_name: str | None = None

    def name(self) -> str | None:
        return one_line((self.author and self.author.display_name) or self.raw_author_name)


class _Location(BaseModel):
    source: _Named | None = None
    landing_page_url: str | None = None


class Record(BaseModel):
    id: str
    doi: str | None = None
    title: str | None = None
    abstract_inverted_index: dict[str, list[int]] | None = None
    authorships: list[_Authorship] | None = None
    publication_year: int | None = None
    publication_date: date | None = None
    primary_location: _Location | None = None
    locations: list[_Location] | None = None
    cited_by_count: int | None = None
    referenced_works: list[str] | None = None

    def cited(self) -> list[str]:
        return list(dict.fromkeys(map(short_id, self.referenced_works or ())))

    def arxiv_ids(self) -> list[str]:
        """Of the preprints among its locations."""
        pages = " ".join(location.landing_page_url or "" for location in self.locations or ())
        return [name for found in _ARXIV_LOCATION.findall(pages) if (name := ids_of(None, None, found).arxiv_id)]

    def work(self) -> Work:
        placed = sorted((at, word) for word, places in (self.abstract_inverted_index or {}).items() for at in places)
        abstract = one_line(" ".join(word for _, word in placed))
        own = ids_of(None, self.doi, None).arxiv_id
        day, source = self.publication_date, self.primary_location and self.primary_location.source
        return Work(
            ids=ids_of(short_id(self.id), self.doi, own or next(iter(self.arxiv_ids()), None)),
            title=one_line(self.title),
            abstract=abstract,
            abstract_status="given" if abstract else "unknown",
            authors=tuple(filter(None, (authorship.name() for authorship in self.authorships or ()))),
            year=self.publication_year,
            # The service writes 1 January where it knows only the year.
            published=day if day and (day.month, day.day) != (1, 1) else None,
            venue=one_line(source and source.display_name),
            citation_count=self.cited_by_count,
            influential_count=None,
            reference_count=len(self.cited()) or None,
        )


class _Meta(BaseModel):
    count: int


class Listing(BaseModel):
    meta: _Meta
    results: list[Record]


FIELDS = ",".join(Record.model_fields)


def short_id(address: str) -> str:
    return address.removeprefix("https://openalex.org/")
