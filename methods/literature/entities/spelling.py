"""One form for a word's spellings, numbers and abbreviations. It need only be the same for all, not correct English."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

import polars as pl

# Valid in Python's and in Polars' regular expressions. The plus keeps DeepLabv3+ apart from DeepLabv3.
WORD = r"[^\W_]+\+*"
POSSESSIVE = r"['’]s\b"

_IRREGULAR = {
    "analyses": "analysis",
    "bases": "base",
    "children": "child",
    "corpora": "corpus",
    "criteria": "criterion",
    "diagnoses": "diagnosis",
    "equilibria": "equilibrium",
    "indices": "index",
    "matrices": "matrix",
    "maxima": "maximum",
    "minima": "minimum",
    "optima": "optimum",
    "phenomena": "phenomenon",
    "spectra": "spectrum",
    "stimuli": "stimulus",
    "vertices": "vertex",
}
_PLURALS = [
    (re.compile(pattern), singular)
    for pattern, singular in (
        (
            r"^(bias|alias|atlas|canvas|gas|lens|news|series|species|bayes|chaos|nas|virus|bus|corpus|focus)(?:es)?$",
            r"\1",
        ),
        (r"^(movie|cookie|cache|niche|tie|[gctn]pu|relu|gru|menu|api|gui|ui|roi|mri|ai)s$", r"\1"),
        (r"theses$", "thesis"),
        (r"(ss|sh|ch|x)es$", r"\1"),
        (r"(?<=..)ies$", "y"),
        (r"(?<=.[^sui])s$", ""),
    )
]
_BRITISH = [
    (re.compile(pattern), american)
    for pattern, american in (
        (r"(?<=...)is(ation|ational|able)$", r"iz\1"),
        (r"(?<=..)(al|an|ar|en|er|et|im|or|on|at|es|og|il|om)is(e|ed|er|ing)$", r"\1iz\2"),
        (r"lys(e|ed|er|ing)$", r"lyz\1"),
        (r"^(behavi|col|neighb|lab|tum|hum|fav|rum)our", r"\1or"),
        (r"(model|label|signal|travel)l(ed|er|ing)$", r"\1\2"),
        (r"(cent|fib)re$", r"\1er"),
        (r"^(dia|cata|ana)logue$", r"\1log"),
    )
]

_BRACKETED = re.compile(r"\(\s*([^\W_]{2,10})\s*\)")
_CLAUSE_END = re.compile(r"[.,;:!?()\[\]\n]")
_AGREEMENT = 0.8


@lru_cache(maxsize=100_000)
def fold(word: str) -> str:
    """Lower case, without accents, singular, in American spelling."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    # Capitals say where an abbreviation ends: GANs is a plural and NAS is not.
    if re.fullmatch(r".*[A-Z]{2}s", letters):
        return letters[:-1].casefold()
    if letters.isupper() and len(letters) <= 4:
        return letters.casefold()
    folded = letters.casefold()
    folded = _IRREGULAR.get(folded) or _first_rule(folded, _PLURALS)
    return _first_rule(folded, _BRITISH)


def _first_rule(word: str, rules: list[tuple[re.Pattern[str], str]]) -> str:
    return next((pattern.sub(form, word) for pattern, form in rules if pattern.search(word)), word)


def words(text: str) -> list[str]:
    return re.findall(WORD, re.sub(POSSESSIVE, "", unicodedata.normalize("NFKC", text)))


def unspaced(phrase: pl.Expr) -> pl.Expr:
    """What "pre training" and "pretraining" have in common."""
    return phrase.str.replace_all(" ", "", literal=True)


def usual_spacing(counts: pl.DataFrame) -> pl.DataFrame:
    """From each `phrase`'s count of `papers`: per unspaced `key`, its commonest `entity` and the total `papers`."""
    keyed = counts.select("papers", entity="phrase", key=unspaced(pl.col("phrase")))
    # Nearly all have one spacing, and sorting within millions of groups is slow.
    several = keyed["key"].is_duplicated()
    commonest = (
        keyed.filter(several)
        .group_by("key")
        .agg(pl.col("entity").sort_by("papers", "entity", descending=[True, False]).first(), pl.col("papers").sum())
    )
    return pl.concat([keyed.filter(~several).select(commonest.columns), commonest])


def is_abbreviation(word: str) -> bool:
    return sum(map(str.isupper, word)) >= 2


def definitions(text: str) -> dict[str, str]:
    """Each abbreviation, as in "machine translation (MT)", and its long form, both folded. The first one holds."""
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
