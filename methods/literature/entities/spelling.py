"""One form for a word's spellings and numbers. It need only be the same for all of them, not correct English."""

import re
import unicodedata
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
