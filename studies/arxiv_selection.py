"""Which of arXiv's papers a source takes."""

import re
from dataclasses import dataclass
from datetime import date

from .errors import unknown

_PHYSICS = "astro-ph cond-mat gr-qc hep-ex hep-lat hep-ph hep-th math-ph nlin nucl-ex nucl-th physics quant-ph"
# Each archive, and the group that holds it.
GROUPS = {
    **{archive: archive for archive in ("cs", "econ", "eess", "math", "q-bio", "q-fin", "stat")},
    **dict.fromkeys(_PHYSICS.split(), "physics"),
}
# arXiv has two names for each of these categories, and a paper may list only one.
_ALIASES = (
    ("cs.NA", "math.NA"),
    ("cs.SY", "eess.SY"),
    ("cs.IT", "math.IT"),
    ("math-ph", "math.MP"),
    ("econ.GN", "q-fin.EC"),
    ("math.ST", "stat.TH"),
)


def category(text: str) -> str:
    """An archive, such as `cs`, or a category, such as `cs.CL`, in arXiv's own letter case."""
    archive, dot, subject = text.lower().partition(".")
    if archive not in GROUPS:
        raise ValueError(unknown(archive, GROUPS))
    if dot and not re.fullmatch(r"[a-z]{2,}(-[a-z]+)?", subject):
        raise ValueError(f'"{text}" is no arXiv category; write one such as cs.CL, or an archive such as cs')
    return archive + dot + (subject.upper() if len(subject) == 2 else subject)


@dataclass(frozen=True)
class Selection:
    """Papers listed or cross-listed in any of `categories` and first submitted between the two days, inclusive.

    An archive stands for all of its categories. What is left out does not narrow the selection.
    """

    categories: tuple[str, ...] = ()
    start: date | None = None
    end: date | None = None

    @property
    def names(self) -> frozenset[str]:
        """The categories and archives that a selected paper may list."""
        asked = set(self.categories)
        pairs = (pair for pair in _ALIASES if any(asked & {name, name.partition(".")[0]} for name in pair))
        return frozenset(asked.union(*pairs))
