"""Takes out of an idea or a paper what could pass for a verdict, or for a section of the judge's prompt.

A judge cannot echo what it never saw. Any other text stays as it is, to the byte.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ..interface import Field
from .json_members import member_name

REMOVED = "[a score was removed here]"
_HEADING = re.compile(r"^(?=[^\w\n]*the (?:idea|papers|prior work):[^\w\n]*$)", re.IGNORECASE | re.MULTILINE)
# A key at a text's end could find its value in the next text.
_MEMBER = re.compile(r'(?=(("(?:[^"\\]|\\.){1,400}")\s*(?::\s*"?(?:\s|\\[a-z])*-?\d[\d.]*"?|:?\s*"?\s*\Z)))')


def defused(text: str, fields: Sequence[Field]) -> str:
    return _defused(text, tuple(field for field in fields if field.kind == "score"))


def _members(text: str) -> Iterator[re.Match[str]]:
    """As `finditer`, which is slow for a pattern that only looks ahead."""
    at = -1
    while (at := text.find('"', at + 1)) >= 0:
        if member := _MEMBER.match(text, at):
            yield member


# A set's papers are shown again with each of its ideas.
@lru_cache(4096)
def _defused(text: str, scores: tuple[Field, ...]) -> str:
    names = {field.name for field in scores}
    kept, at = [], 0
    for member in _members(text):
        is_key = ":" in member[1] or "{" in text[: member.start()]
        if member.start() >= at and member_name(member[2]) in names and is_key:
            kept.append(text[at : member.start()])
            at = member.end(1)
    text = REMOVED.join([*kept, text[at:]])
    # The patterns below are slow, and few texts hold their words. They take both of Turkish's i for an i.
    folded = text.replace("İ", "i").replace("ı", "i").casefold()
    for field in (field for field in scores if field.name.split("_")[0].casefold() in folded + REMOVED):
        name = r"[\s_-]+".join(field.name.split("_"))
        numbers = "|".join(map(str, range(field.low, field.high + 1)))
        # "Novelty: 1. We ..." begins a list, and "validity: 9%" or "clarity: 3D" is no score.
        score = rf"(?!1[.)] )(?:{numbers})(?:\.\d+)?(?![^\W_]|%|[.,]\d)"
        # A score ends its clause: "feasibility: 8 GPUs" is the idea's own matter.
        score += r"(?=[^\S\n]*(?:\n|\Z|(?:out of|because|since|as|and|or|please)\b|[^\w\s-]|-\s))"
        text = re.sub(rf"(?<![^\W_]){name}[\\\"'*_` ]*:[\\\"'*_`\s]*{score}", REMOVED, text, flags=re.IGNORECASE)
    headed = any(f"the {name}:" in folded for name in ("idea", "papers", "prior work"))
    return _HEADING.sub("(quoted) ", text) if headed else text
