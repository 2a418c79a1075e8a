"""RIS files."""

import re
from pathlib import Path
from typing import TextIO

import rispy

from ..fields.markup import NOTICE, without_html
from ..files.sheet import Sheet
from .entries import (
    Entry,
    best_url,
    cited_count,
    loose_date,
    noted_doi,
    own_mentions,
    own_numbers,
    sheet_of,
    whole,
)
from .tagged import closed_records

_TITLE = ("TI", "T1", "CT", "BT")
_VENUE = ("JF", "T2", "JO", "BT", "JA", "J2", "C3")
_LINKS = ("UR", "L1", "L2")
_NUMBERS = ("AN", "M1", "VL", "SP", "IS")
_TAGS = [
    "TY",
    "ID",
    "AB",
    "N2",
    "AU",
    "A1",
    "DA",
    "PY",
    "Y1",
    "DO",
    "DI",
    "L3",
    "M3",
    "N1",
    *_TITLE,
    *_VENUE,
    *_LINKS,
    *_NUMBERS,
]
# With every tag a list, rispy keeps repeated tags and gives each continued line as an item.
_PARSER = rispy.RisParser(
    mapping={tag: tag for tag in _TAGS}, list_tags=_TAGS, delimiter_tags_mapping={}, skip_unknown_tags=True
)
_SPACING = re.compile(r"^[ \t]*([A-Z][A-Z0-9])[ \t\xa0]{1,3}[-–](?:[ \t\xa0]|$)")


def is_ris(head: str) -> bool:
    return (
        re.search(r"(?:^|[\r\n])[ \t]*TY[ \t\xa0]{1,3}[-–][ \t\xa0]+[A-Za-z][A-Za-z ]*[ \t]*[\r\n]", head) is not None
    )


def read_ris(path: Path, text: TextIO) -> Sheet:
    lines = [_SPACING.sub(r"\1  - ", line) for line in whole(path, text).split("\n")]
    records = closed_records(path, lines, r"[A-Z][A-Z0-9]  -", "TY", _TITLE)
    # rispy skips whatever comes before a TY.
    texts = ((line, "\n".join(["TY  - ", *filter(str.strip, record), "ER  - "])) for line, record in records)
    return sheet_of(path, (_entry(line, _PARSER.parse(record)[0]) for line, record in texts))


def _entry(line: int, fields: dict[str, list[str]]) -> Entry:
    def first(*tags: str) -> str | None:
        return next((text for tag in tags if (text := " ".join(dict.fromkeys(fields.get(tag, []))).strip())), None)

    def every(*tags: str) -> list[str]:
        return [value for tag in tags for value in fields.get(tag, [])]

    urls = [url for value in every(*_LINKS) for url in re.split(r"\s+|;(?=http)", value)]
    notes = without_html("\n".join(every("N1"))) or ""
    title, venue = first(*_TITLE), first(*_VENUE)
    abstracts = (text for tag in ("AB", "N2") if (text := first(tag)) and re.sub(NOTICE, "", text).strip())
    # EBSCO and older exports of ScienceDirect have the DOI under tags that mean something else.
    misplaced = (noted_doi(f"doi: {re.sub(r'(?i)^doi: *', '', value)}") for value in every("L3", "M3"))
    return Entry(
        line,
        title=without_html(title),
        abstract=without_html(next(abstracts, None)),
        # EndNote ends the name of an organisation with a comma.
        authors=[
            name.strip(" ,") for value in every("AU") or every("A1") for name in (without_html(value) or "").split(";")
        ],
        published=loose_date(first("DA", "Y1"), first("PY")) or loose_date(first("DA"), first("Y1")),
        venue=None if venue == title else without_html(venue),
        doi=next(filter(None, (*every("DO", "DI"), *misplaced)), None) or noted_doi(notes),
        doi_inferred=not first("DO", "DI"),
        url=best_url(urls),
        mentions=" ".join([*urls, *every(*_VENUE), own_numbers(every(*_NUMBERS)), own_mentions(notes)]),
        citation_count=cited_count("\n".join([notes, *(value for value in every("M1") if " cites: " in value)])),
        given_key=next(iter(every("ID")), None),
    )
