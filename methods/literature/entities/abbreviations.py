"""Abbreviations that a text defines, as in "neural machine translation (NMT)"."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from .spelling import fold, words

_BRACKETED = re.compile(r"\(\s*([^\W_]{2,10})\s*\)")
_CLAUSE_END = re.compile(r"[.,;:!?()\[\]\n]")
_AGREEMENT = 0.8


def is_abbreviation(word: str) -> bool:
    return sum(map(str.isupper, word)) >= 2


def definitions(text: str) -> dict[str, str]:
    """Each abbreviation and its long form, both folded. The first definition holds."""
    found: dict[str, str] = {}
    for match in _BRACKETED.finditer(text):
        if is_abbreviation(match[1]):
            clause = _CLAUSE_END.split(text[max(0, match.start() - 200) : match.start()])[-1]
            short = fold(match[1])
            if long := _long_form(short, words(clause)):
                found.setdefault(short, long)
    return found


def _long_form(short: str, before: list[str]) -> str | None:
    """The last words, if their initials spell `short`; else the fewest that start with it and hold its letters."""
    longest = min(len(short) + 5, 2 * len(short), len(before))
    tails = [before[-count:] for count in range(1, longest + 1)]
    by_initials = [tail for tail in tails if "".join(word[0] for word in tail).casefold() == short]
    for tail in by_initials or tails:
        text = " ".join(tail).casefold()
        letters = iter(text)
        if text[0] == short[0] and all(letter in letters for letter in short):
            long = [fold(word) for word in tail]
            return None if short in long else " ".join(long)
    return None


def agreed(defined: Iterable[dict[str, str]]) -> dict[str, str]:
    """The abbreviations to which at least four in five defining papers give the same long form."""
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for paper in defined:
        for short, long in paper.items():
            votes[short][long] += 1
    return {
        short: long
        for short, forms in votes.items()
        for long, count in forms.items()
        if count >= _AGREEMENT * forms.total()
    }
