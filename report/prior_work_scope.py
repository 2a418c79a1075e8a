"""What a score against prior work holds for: the collection that was searched, and the ideas that were judged."""

from collections.abc import Mapping
from typing import Any

from .wording import counted

_PLACES = {
    "corpus": "the corpus",
    "library": "the local library",
    "semantic_scholar": "Semantic Scholar",
    "openalex": "OpenAlex",
    "web": "a web search",
}


def scope(search: Mapping[str, Any], judged: int, ideas: int) -> str:
    """`search` is a row of `novelty_searches`."""
    where = _PLACES[search["place"]]
    if search.get("searched") is not None:
        where += f"'s {counted(search['searched'], 'paper')}"
    before = f" before {search['cutoff']}" if search["cutoff"] else ""
    sample = f", on {judged:,} of {counted(ideas, 'idea')}" if judged < ideas else ""
    return f"within {where}{before}{sample}"
