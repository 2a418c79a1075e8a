"""Whether two descriptions are of one work."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from functools import cached_property

from rapidfuzz import fuzz

from .names import share_an_author
from .titles import folded, is_heading, is_telling, likeness, numbers_in, title_key

SAME_TITLE = 95
VERSION_TITLE = 85
RELATED_TITLE = 60
# A preprint and its published version are seldom more years apart than the first, and hardly ever than the second.
YEARS_APART, MOST_YEARS_APART = 2, 5
# Of RapidFuzz's ratio, out of 100.
_LIKE_ABSTRACT = 75
_PLACEHOLDER_WORDS = 40
# In characters. A shorter text that two records share is a database's stock phrase, such as "Peer reviewed".
_SHORTEST_ABSTRACT = 30
_PLACEHOLDER = re.compile(
    r"\b(?:no|not|without|\w*available|missing|lieu|kein\w*|sans|pas|sin|sem)\b(?: \w+){0,4} (?:abstract|summary|resum)"
    r"|\b(?:abstract|summary|description|resum\w*)(?: \w+){0,2} (?:not|unavailable|missing|none|n a|n?on?|nicht)\b"
    r"|^(?:abstract|n a|na|none|null|nan|tb[ad]|(?:not |un)(?:available|applicable|provided))$"
    r"|\b(?:been|was) (?:withdrawn|retracted)\b|\b(?:see|view|read|click|download)(?: \w+){0,3} (?:full ?text|pdf)\b"
    r"|^(?:copyright |c )?\d{4}(?: \w+){0,8} all rights reserved$"
)


class Evidence(IntEnum):
    """What two records of one title have in common, from the least sure sign to the surest."""

    CONFLICT = 0
    TITLE = 1
    AUTHOR = 2
    ABSTRACT = 3


@dataclass(frozen=True)
class Description:
    """`numbered_in` are the sources that give it an id of their own."""

    title: str
    abstract: str | None
    authors: Sequence[str]
    published: date | None
    venue: str | None
    arxiv_id: str | None
    doi: str | None
    numbered_in: Sequence[int]

    @cached_property
    def text(self) -> str:
        """The abstract's words; empty where it only stands in for one, as "No abstract available" does."""
        words = folded(self.abstract or "")
        is_placeholder = words.count(" ") < _PLACEHOLDER_WORDS and _PLACEHOLDER.search(words)
        return "" if is_placeholder or words == folded(self.title) else words


def titles_are_related(one: str, other: str) -> bool:
    """A loose test, for a work that was found by its DOI: a chapter often bears the DOI of its volume."""
    return fuzz.token_set_ratio(folded(one), folded(other)) >= RELATED_TITLE


def may_share_an_id(titles: tuple[str, str], authors: tuple[Sequence[str], Sequence[str]]) -> bool:
    """Whether two records with one id are versions of a work, and not two chapters under their volume's DOI."""
    one, other = titles
    if title_key(one) == title_key(other):
        return is_telling(one) or is_telling(other) or share_an_author(*authors) is not False
    alike = fuzz.token_set_ratio(folded(one), folded(other)) >= VERSION_TITLE and numbers_in(one) == numbers_in(other)
    return bool(alike or likeness(one, other)) and share_an_author(*authors) is not False


def is_same_work(
    titles: tuple[str, str], authors: tuple[Sequence[str], Sequence[str]], years: tuple[int | None, int | None]
) -> bool:
    """A strict test, for a work that was found by its title. What either side does not give is not compared."""
    one, other = titles
    if years[0] and years[1] and abs(years[0] - years[1]) > YEARS_APART:
        return False
    same = title_key(one) == title_key(other)
    if (shared := share_an_author(*authors)) is None:
        return same and is_telling(one)
    near = numbers_in(one) == numbers_in(other) and fuzz.ratio(folded(one), folded(other)) >= SAME_TITLE
    return shared and (same or near)


def evidence(one: Description, other: Description) -> Evidence:
    """For records that have the same title and no id in common."""
    shared = share_an_author(one.authors, other.authors)
    years = abs(one.published.year - other.published.year) if one.published and other.published else 0
    two_dois = bool(one.doi and other.doi)
    two_ids = two_dois or bool(one.arxiv_id and other.arxiv_id) or not {*one.numbered_in}.isdisjoint(other.numbered_in)
    is_stock = one.text == other.text and len(one.text) < _SHORTEST_ABSTRACT
    texts = ("", "") if is_stock else (one.text, other.text)
    same_text = all(texts) and one.text == other.text
    unlike = all(texts) and not same_text and not fuzz.ratio(*texts, score_cutoff=_LIKE_ABSTRACT)
    if is_heading(one.title) or is_heading(other.title):
        is_one = shared and not (two_ids or years or unlike or _in_two_issues(one, other))
        return Evidence.AUTHOR if is_one else Evidence.CONFLICT
    telling = is_telling(one.title) or is_telling(other.title)
    if same_text:
        if shared is False:
            # One record may credit a team, and the other its members.
            is_one = telling and not two_ids and years <= YEARS_APART
        elif two_dois:
            # A publisher repeats its notices word for word, each time under a new DOI.
            is_one = years <= MOST_YEARS_APART and (shared or (telling and _registrant(one) != _registrant(other)))
        else:
            is_one = shared or years <= MOST_YEARS_APART
        return Evidence.ABSTRACT if is_one else Evidence.CONFLICT
    if two_ids or shared is False:
        return Evidence.CONFLICT
    if shared is None:
        return Evidence.TITLE if years <= YEARS_APART and (telling or not unlike) else Evidence.CONFLICT
    is_preprint = bool(one.arxiv_id or other.arxiv_id)
    late = (all(texts) and not unlike) or (telling and (is_preprint or (years <= MOST_YEARS_APART and not unlike)))
    return Evidence.AUTHOR if years <= YEARS_APART or late else Evidence.CONFLICT


def _registrant(work: Description) -> str:
    return (work.doi or "").partition("/")[0]


def _in_two_issues(one: Description, other: Description) -> bool:
    """A year alone is stored as its first day, and says nothing of the month."""
    months = {day.month for day in (one.published, other.published) if day and (day.month, day.day) != (1, 1)}
    return len(months) > 1 or len({folded(venue) for venue in (one.venue, other.venue) if venue}) > 1
