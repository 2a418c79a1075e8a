"""When two lists of authors name the same people."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from .titles import folded

_ET_AL = re.compile(r"(?i)[,\s]*(?:\bet\.?[\s~]*al\b\.?|(?:\band |^)others\b|\.\.\.|…)")
_SUFFIX = re.compile(r",? (?:[JS]r|II|III|Ph\.?D)\b\.?")
_NOBODY = ("anonymous", "anon", "unknown", "not provided", "not specified", "not available", "n a")
_PARTICLES = frozenset({"da", "de", "del", "della", "den", "der", "di", "dos", "du", "el", "la", "le", "van", "von"})
_INITIALS = re.compile(r"(?:[^\W\d_](?:\.-?|-|$))+")


@dataclass(frozen=True)
class _Name:
    """`others` may be the surname too: the halves of a double one, or the "HE" of "Kaiming HE"."""

    surname: str
    others: frozenset[str]
    words: frozenset[str]
    is_one_word: bool

    def is_also(self, other: "_Name") -> bool:
        return self.surname in other.others or other.surname in self.others or self.words == other.words

    def may_be_given_name_of(self, other: "_Name") -> bool:
        return bool((self.words - _PARTICLES or self.words) & other.words) or self.surname[0] in other.words


def without_et_al(authors: Sequence[str]) -> tuple[list[str], bool]:
    """The names, and whether the list says that it was cut short."""
    names = [_ET_AL.sub("", name).strip() for name in authors]
    return [name for name in names if name], any(map(_ET_AL.search, authors))


def shared_surnames(cited: Sequence[str], indexed: Sequence[str]) -> list[bool]:
    """For each cited author, whether the work has one of that surname. Empty where either side names nobody."""
    theirs = _people(indexed, ())
    ours = _people(cited, theirs)
    shared, lone = [], None
    for name in ours if theirs else ():
        # Each author answers for one name, or one Wang would confirm three.
        twin = next((other for other in theirs if name.is_also(other)), None)
        if twin:
            theirs.remove(twin)
        # "Byron, Ada, et al." is split at its commas into what look like two people.
        if twin or not (lone and name.may_be_given_name_of(lone)):
            shared.append(twin is not None)
        lone = twin if name.is_one_word else None
    return shared


def _people(authors: Sequence[str], known: Sequence[_Name]) -> list[_Name]:
    """BibTeX takes a list with commas in place of "and" for one name, so such a name is split."""
    names: list[str] = []
    for written in without_et_al(authors)[0]:
        parts = [part.strip() for part in _SUFFIX.sub("", written).split(",") if part.strip()]
        if len(parts) < 2 or (len(parts) == 2 and not _are_two_people(parts[0], parts[1], known)):
            names.append(written)
            continue
        names.append(parts[0])
        for part in parts[1:]:
            if _are_initials(part) and "," not in names[-1]:
                names[-1] += f", {part}"
            else:
                names.append(part)
    return [*filter(None, map(_name, names))]


def _are_two_people(first: str, second: str, known: Sequence[_Name]) -> bool:
    """Not "García Márquez, Gabriel José": the first must hold initials, or be somebody's whole name."""
    if " " not in first or " " not in second:
        return False
    has_initials = any(_are_initials(part) and part.lower() not in _PARTICLES for part in first.split())
    return has_initials or any(name.words == frozenset(_words(first)) for name in known)


def _are_initials(text: str) -> bool:
    return text.isupper() and (len(text) <= 2 or bool(_INITIALS.fullmatch(text.replace(" ", ""))))


@lru_cache(maxsize=100_000)
def _name(written: str) -> _Name | None:
    written = _SUFFIX.sub("", written)
    family, comma, _ = written.partition(",")
    parts = family.split()
    if folded(written) in _NOBODY:
        return None
    if not comma and all(_INITIALS.fullmatch(part) and part.isupper() for part in parts):
        return None
    has_lower = written != written.upper()
    kept = list(parts)
    while not comma and len(kept) > 1 and kept[-1].isupper():
        if not (_INITIALS.fullmatch(kept[-1]) or len(kept[-1]) <= (3 if has_lower else 2)):
            break
        kept.pop()
    surname_first = bool(comma) or kept != parts
    surname = _words(" ".join(kept if surname_first or len(kept) == 1 else kept[1:]))
    if not surname:
        return None
    others = {*surname, "".join(surname[-2:]), "".join(surname), *_words(" ".join(parts[len(kept) :]))}
    others.add("".join(_words(family)))
    is_one_word = not surname_first and (len(parts) == 1 or parts[0].lower() in _PARTICLES)
    return _Name(surname[-1], frozenset(others), frozenset(_words(written)), is_one_word)


def _words(text: str) -> list[str]:
    """Müller is also written Mueller."""
    return re.sub(r"(?<=[aou])e(?=\w)", "", folded(text)).split()
