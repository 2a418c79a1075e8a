"""What the readers of bibliographies share: an entry, and the loose way in which entries give dates and ids."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TextIO

import polars as pl
from dateutil import parser

from ...studies.errors import IdeatraceError
from ..files.sheet import Sheet

MOST_BYTES_WHOLE = 500 * 10**6
_MONTHS = parser.parserinfo()
_OWN_ID = re.compile(
    r"(?im)^(?:\W|preprint|e-?print|available|online|at|on|from|url|cite|arxiv|https?|www|\d{4}\b(?!\.))*?"
    r"(arxiv(?::|\.org/| ) ?\S+)"
)
_CITED = re.compile(
    r"(?i)\b(?:cited by(?: \(since \d{4}\))?|times cited(?: in web of science core collection)?) ?:? *(\d+)"
    r"|\b(\d+) cites: http"
)


@dataclass(frozen=True)
class Entry:
    """`mentions` is text that may give the entry's own arXiv id; `published` is what `loose_date` returns.

    `doi_inferred` marks a DOI from a note, or from a field that is meant for something else.
    `cite_key` is BibTeX's key, and `given_key` what another format has in its place.
    An entry that cannot be parsed has only its `cite_key`, its text as `written`, and the `fault`.
    """

    line: int
    title: str | None = None
    abstract: str | None = None
    authors: list[str] = field(default_factory=list)
    published: str | None = None
    venue: str | None = None
    doi: str | None = None
    doi_inferred: bool = False
    url: str | None = None
    mentions: str | None = None
    citation_count: str | None = None
    cite_key: str | None = None
    given_key: str | None = None
    written: str | None = None
    fault: str | None = None


def sheet_of(path: Path, entries: Iterable[Entry], unit: str = "line", notes: Iterable[str] = ()) -> Sheet:
    schema = dict.fromkeys(Entry.__annotations__, pl.String()) | {
        "line": pl.Int64(),
        "authors": pl.List(pl.String),
        "doi_inferred": pl.Boolean(),
    }
    rows = pl.from_dicts([vars(entry) for entry in entries], schema=schema)
    return Sheet(path, rows, unit, tuple(notes))


def whole(path: Path, text: TextIO) -> str:
    """The text of a file that its parser takes in one piece, with plain line ends."""
    if path.stat().st_size > MOST_BYTES_WHOLE:
        raise IdeatraceError(
            f"{path}: passes the limit of {MOST_BYTES_WHOLE // 10**6} MB for its format; split it, or save it as "
            "Parquet, CSV or JSON Lines"
        )
    # Files that were joined end to end have a byte-order mark where each began.
    return re.sub(r"\r+\n|\r", "\n", text.read()).replace("\ufeff", "")


def loose_date(day: str | None, year: str | None = None) -> str | None:
    """As much of a date as "2021/02/01/", "FEB-APR" with 2004, or "Spring 2010" gives, for `read_dates`.

    `year` wins where the two disagree, as `day` is then that of another event, such as the online edition.
    """
    # RIS's fourth part is free text, in which EBSCO repeats the month.
    day = re.sub(r"^(\d{4}/\d+/\d*)/.*", r"\1", (day or "").strip())
    # A spreadsheet may have grouped the year's digits.
    year = year and re.sub(r"^([12])[,. ](\d{3})$", r"\1\2", year)
    years = [found[0] for text in (year or "", day) if (found := re.search(r"(?<!\d)(?:1[5-9]|2[01])\d\d", text))]
    if not years:
        return None
    if years[0] != years[-1]:
        return years[0]
    if re.fullmatch(r"\d\d?[-/.]\d\d?[-/.]\d{4}", day):
        return day
    if not day and year and not year.strip().isdigit():
        return loose_date(year)
    if re.fullmatch(r"\d{8}(?:\.0)?", day):
        day = f"{day[:4]}-{day[4:6]}-{day[6:8]}"
    rest = re.sub(r"T?\d\d?:\d\d.*|(?<!\d)\d{4}(?!\d)", " ", day)
    named = [month for word in re.findall(r"[A-Za-z]+", rest) if (month := _MONTHS.month(word))]
    # The second number of "2001-02" is a month, but not that of "2001--02".
    numbers = [] if re.match(r"\d{4}(?:--|–)", day) else [int(number) for number in re.findall(r"\d{1,4}", rest)]
    parts = [int(years[0]), *named[:1], *numbers][:3]
    for known in (3, 2):
        try:
            return date(*[*parts[:known], 1, 1][:3]).isoformat()  # pyright: ignore[reportArgumentType]
        except ValueError:
            continue
    return years[0]


def own_mentions(note: str) -> str:
    """The ids that lines of a note give by themselves. "Text overlap with arXiv:..." names another paper."""
    return " ".join(found for line in note.splitlines() for found in _OWN_ID.findall(line[:200]))


def own_numbers(values: Iterable[str]) -> str:
    """The values that may be the entry's arXiv id. Ovid puts each work that the entry cites in a number's field."""
    return " ".join(value for value in values if len(value.split()) <= 4)


def noted_doi(note: str) -> str | None:
    """The DOI that a line of a note gives by itself."""
    return found[1] if (found := re.search(r"(?im)^ *doi[: -]+(\S*10\.\d{4,9}/\S+) *$", note)) else None


def cited_count(note: str) -> str | None:
    """The count that Scopus, Web of Science and Publish or Perish write into a note."""
    return found[1] or found[2] if (found := _CITED.search(note)) else None


def best_url(urls: Iterable[str]) -> str | None:
    """A resolver's address where there is one, else one that holds a DOI."""

    def remoteness(url: str) -> tuple[bool, bool]:
        return "doi.org/" not in url, not re.search(r"(?i)^http.*[/=]10\.\d{4,9}(?:/|%2f)", url)

    return min(filter(None, urls), key=remoteness, default=None)
