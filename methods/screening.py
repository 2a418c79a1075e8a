"""Whether an idea only restates a paper, says nothing specific, or claims a result, as its words tell."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise

from .literature.entities.keyphrases import stop_words

# Of the mechanism's pairs of content words.
MOST_BORROWED = 0.4
LEAST_OWN_WORDS = 10
# Chinese and Japanese put no spaces between words, which mostly have two characters.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d_\u3040-\u9fff]{2,}")
_STEM = 6
_CLAIM = re.compile(
    r"\b(?:achieve[sd]|obtain(?:s|ed)|outperform(?:s|ed)|reache[sd]|improve[sd]|f[io]u?nd|show(?:s|ed)?)\b",
    re.IGNORECASE,
)
_CLAIMANT = re.compile(r"\b(?:we|our)\b", re.IGNORECASE)
_FIGURE = re.compile(r"\d ?%|\d\.\d")
_SUPPOSED = re.compile(r"\b(?:would|will|should|if|whether|expect\w*|predict\w*|hypothes\w+|aim\w*)\b", re.IGNORECASE)


@cache
def _stock_stems() -> frozenset[str]:
    words = files(str(__package__)).joinpath("stock_words.txt").read_text(encoding="utf-8").split()
    return frozenset(word[:_STEM] for word in words)


def _stems(text: str) -> list[str]:
    words = (word for word in _WORD.findall(text.casefold()) if word not in stop_words())
    return [word.removesuffix("s")[:_STEM] for word in words]


def borrowed(mechanism: str, papers: Iterable[str]) -> float:
    """The largest share of its pairs of neighbouring content words that one paper has too."""

    own = set(pairwise(_stems(mechanism)))
    return max((len(own.intersection(pairwise(_stems(paper)))) for paper in papers), default=0) / max(1, len(own))


def own_words(mechanism: str, said: Sequence[str]) -> int:
    """How many different words it has that are not the stock of any proposal, nor in the texts `said` before it."""
    return len(set(_stems(mechanism)) - _stock_stems() - set(_stems(" ".join(said))))


def claims_result(text: str) -> bool:
    """Whether a sentence gives a figure as its writers' finding. No idea has been tried yet."""
    sentences = re.split(r"(?<=[.!?])\s", text)
    return any(
        all(sign.search(one) for sign in (_CLAIMANT, _CLAIM, _FIGURE)) and not _SUPPOSED.search(one)
        for one in sentences
    )
