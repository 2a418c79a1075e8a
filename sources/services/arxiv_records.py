"""arXiv's XML, from either of its endpoints, as preprints."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..fields.tex import unicode_name
from .results import Preprint

# XML forbids these, and one in an author's text would make its whole page unreadable for ever.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_AFFILIATION = re.compile(r"\([^()]*\)")
_SUFFIX = re.compile(r"[JS]r\.?|II|III|IV")
_ON_BEHALF = r"\b(?:for|on behalf of)\s+the\s"


def document(text: str, root: str) -> Element:
    try:
        found = ElementTree.fromstring(_FORBIDDEN.sub(" ", text))
    except ElementTree.ParseError as error:
        raise ValueError(f"no XML, {error}: {text[:100]}") from None
    if found.tag.rpartition("}")[2] != root:
        raise ValueError(f"no <{root}> document: {text[:100]}")
    return found


def line(parent: Element, *path: str) -> str:
    """The text of a descendant in any namespace, with single spaces; empty if there is none."""
    return " ".join(parent.findtext("/".join(f"{{*}}{name}" for name in path), "").split())


def from_raw(raw: Element) -> Preprint:
    """From an `arXivRaw` element, whose versions come in no fixed order."""
    dates = {int(each.get("version", "").lstrip("v")): line(each, "date") for each in raw.iterfind("{*}version")}
    if 1 not in dates:
        raise ValueError("it has no first version")
    return _preprint(
        line(raw, "id"),
        max(dates),
        raw,
        line(raw, "abstract"),
        split_authors(line(raw, "authors")),
        parsedate_to_datetime(dates[1]),
        line(raw, "categories").split(),
        line(raw, "journal-ref"),
    )


def from_entry(entry: Element) -> Preprint:
    """From an Atom entry of the query API."""
    if not (named := re.search(r"/abs/(.+)v(\d+)$", line(entry, "id"))):
        raise ValueError(f'"{line(entry, "id")}" is no address of a paper')
    terms = [*entry.iterfind("{*}primary_category"), *entry.iterfind("{*}category")]
    return _preprint(
        named[1],
        int(named[2]),
        entry,
        line(entry, "summary"),
        tuple(unicode_name(name) for each in entry.iterfind("{*}author") if (name := line(each, "name")).strip(":")),
        datetime.fromisoformat(line(entry, "published")),
        # ACM and MSC classes may be listed as categories too.
        [term for each in terms if re.fullmatch(r"[a-z-]+(\.[A-Za-z-]+)?", term := each.get("term", ""))],
        line(entry, "journal_ref"),
    )


def utc_day(moment: datetime) -> date:
    return (moment.astimezone(UTC) if moment.tzinfo else moment).date()


def split_authors(text: str) -> tuple[str, ...]:
    """arXiv's author line as names, without affiliations. A collaboration is a name."""
    text = re.sub(r"(?<!\\)~|\\,", " ", text)
    while (shorter := _AFFILIATION.sub(" ", text)) != text:
        text = shorter
    names: list[str] = []
    for part in _parts(text):
        name = " ".join(unicode_name(part).split())
        if names and _SUFFIX.fullmatch(name):
            names[-1] += f" {name}"
        elif any(letter.isalpha() for letter in name):
            names.append(name)
    return tuple(names)


def _parts(text: str) -> Iterator[str]:
    for part in re.split(rf"(?<!\\)[,;:]|\bet\.? al\b\.?|(?i:{_ON_BEHALF})", text):
        part = re.sub(r"^\s*(?:and|\\?&)\s", "", part)
        # In "ATLAS and CMS Collaborations" neither side is a name by itself.
        yield from [part] if "collaborations" in part.lower() else re.split(r"\s(?:and|\\?&)(?:\s|$)", part)


def _preprint(
    arxiv_id: str,
    version: int,
    source: Element,
    abstract: str,
    authors: tuple[str, ...],
    submitted: datetime,
    categories: list[str],
    journal_ref: str,
) -> Preprint:
    title = line(source, "title")
    for name, value in {"id": arxiv_id, "title": title, "category": categories}.items():
        if not value:
            raise ValueError(f"it has no {name}")
    # The field may list an erratum's DOI after the paper's.
    doi = re.search(r"10\.\d{4,9}/\S*[^\s,;]", line(source, "doi"))
    return Preprint(
        arxiv_id=arxiv_id,
        version=version,
        title=title,
        abstract=abstract or None,
        authors=authors,
        submitted=utc_day(submitted),
        categories=tuple(dict.fromkeys(categories)),
        doi=doi[0].lower() if doi else None,
        journal_ref=journal_ref or None,
        comments=line(source, "comments") or line(source, "comment"),
    )
