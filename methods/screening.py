"""Whether an idea only restates a paper, says nothing specific, or claims a result, as its words tell."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise

from .literature.entities.keyphrases import stop_words

# Of the mechanism's pairs of content words.
_MOST_BORROWED = 0.4
# Of a title's content words beyond the topic's. One with few may be a mere subject, and so counts as longer.
_MOST_SHARED, _FEWEST_IN_TITLE = 0.8, 3
_LEAST_OWN_WORDS = 10
# Chinese and Japanese put no spaces between words, which mostly have two characters.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d_\u3040-\u9fff]{2,}")
_STEM = 6
_PLACEHOLDER = re.compile(r"(?i)[(\[<](?:insert|add|describe|your) [^()\[\]<>]{0,40}(?:details?|here)[)\]>]")
# A figure that follows a name, as in "Llama 3.1", is a version.
_CLAIM = re.compile(
    r"\b(?:achieve[sd]|obtain(?:s|ed)|outperform(?:s|ed)|reache[sd]|improve[sd]|found|showed)\b"
    r".*\b[a-z]+ (?:\d+ ?%|\d+\.\d)|\b(?:achieve[sd]|obtain(?:s|ed)|reache[sd]) (?:\d+ ?%|\d+\.\d)"
)
_CLAIMANT = re.compile(r"\b(?:we|ours?)\b", re.IGNORECASE)
_SUPPOSED = re.compile(r"\b(?:would|will|should|if|whether|expect\w*|predict\w*|hypothes\w+|aim\w*)\b", re.IGNORECASE)


@cache
def _stock_stems() -> frozenset[str]:
    words = files(str(__package__)).joinpath("stock_words.txt").read_text(encoding="utf-8").split()
    return frozenset(word[:_STEM] for word in words)


def _stems(text: str) -> list[str]:
    words = (word for word in _WORD.findall(text.casefold()) if word not in stop_words())
    return [word.removesuffix("s")[:_STEM] for word in words]


def borrowed(mechanism: str, paper: str) -> float:
    """The share of its pairs of neighbouring content words that the paper has too."""
    own = set(pairwise(_stems(mechanism)))
    return len(own.intersection(pairwise(_stems(paper)))) / max(1, len(own))


def restates(topic: str, title: str, mechanism: str, paper_title: str, abstract: str) -> bool:
    """Whether it has much the paper's title, takes the name of its method, or tells its mechanism in its words."""
    own, theirs = (set(_stems(one)) - set(_stems(topic)) for one in (title, paper_title))
    paper = f"{paper_title}. {abstract}"
    name = re.match(r"(\w*[a-z][A-Z]\w*|[A-Z]{4,}): ", title)
    return (
        len(own & theirs) >= _MOST_SHARED * max(len(own), min(len(theirs), _FEWEST_IN_TITLE), 1)
        or bool(name and re.search(rf"\b{name[1]}\b", paper))
        or borrowed(mechanism, paper) >= _MOST_BORROWED
    )


def is_vague(mechanism: str, said: Sequence[str]) -> bool:
    """Whether it has few words of its own: not the stock of any proposal, nor in the texts `said` before it.

    Half as many do in a terse text, where they are most of its content words. None do beside a placeholder.
    """
    stems = _stems(mechanism)
    own = len(set(stems) - _stock_stems() - set(_stems(" ".join(said))))
    return bool(_PLACEHOLDER.search(mechanism)) or own < (
        _LEAST_OWN_WORDS / 2 if 2 * own > len(stems) else _LEAST_OWN_WORDS
    )


def claims_result(text: str) -> bool:
    """Whether a sentence gives a figure as its writers' finding. No idea has been tried yet."""
    sentences = re.split(r"(?<=[.!?])\s", text)
    return any(_CLAIMANT.search(one) and _CLAIM.search(one) and not _SUPPOSED.search(one) for one in sentences)
