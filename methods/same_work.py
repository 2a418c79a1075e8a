"""Whether two descriptions are of one work."""

import re
import unicodedata
from collections.abc import Sequence

from rapidfuzz import fuzz

SAME_TITLE = 95
RELATED_TITLE = 60
# A preprint and its published version may be this many years apart.
YEARS_APART = 2
# A title of fewer words, such as "Introduction", is shared by many works.
TELLING_WORDS = 4


def words(text: str) -> str:
    """In lower case, without accents or punctuation."""
    bare = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\W_]+", bare.casefold()))


def titles_are_related(one: str, other: str) -> bool:
    """A loose test, for a work that was found by its DOI: a chapter often bears the DOI of its volume."""
    return fuzz.token_set_ratio(words(one), words(other)) >= RELATED_TITLE


def is_same_work(
    titles: tuple[str, str], authors: tuple[Sequence[str], Sequence[str]], years: tuple[int | None, int | None]
) -> bool:
    """A strict test, for a work that was found by its title. What either side does not give is not compared."""
    one, other = map(words, titles)
    if years[0] and years[1] and abs(years[0] - years[1]) > YEARS_APART:
        return False
    ours, theirs = ({name for name in words(" ".join(names)).split() if len(name) > 1} for names in authors)
    if not (ours and theirs):
        return one == other and len(one.split()) >= TELLING_WORDS
    # "Part I" and "Part II" are alike in all but what tells them apart.
    numbers = [re.findall(r"\d+|\b[ivx]+\b", title) for title in (one, other)]
    return bool(ours & theirs) and numbers[0] == numbers[1] and fuzz.ratio(one, other) >= SAME_TITLE
