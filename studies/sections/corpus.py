"""The `corpus` section of the study file."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from ..errors import unknown
from ..section import Count, Day, File, Listed, Section, Text, one_of

_PHYSICS = "astro-ph cond-mat gr-qc hep-ex hep-lat hep-ph hep-th math-ph nlin nucl-ex nucl-th physics quant-ph"
# arXiv has two names for each of these categories, and a paper may list only one.
_ALIASES = (
    ("cs.NA", "math.NA"),
    ("cs.SY", "eess.SY"),
    ("cs.IT", "math.IT"),
    ("math-ph", "math.MP"),
    ("econ.GN", "q-fin.EC"),
    ("math.ST", "stat.TH"),
)
IndexName = Literal["semantic_scholar", "openalex"]
# Each archive, and the group that holds it.
GROUPS = {
    **{archive: archive for archive in ("cs", "econ", "eess", "math", "q-bio", "q-fin", "stat")},
    **dict.fromkeys(_PHYSICS.split(), "physics"),
}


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


Index = Annotated[IndexName, one_of("semantic_scholar", "openalex")]


class Arxiv(Section):
    """Papers by category and day of first submission, harvested or read from Kaggle's `snapshot`; or by id."""

    model_config = ConfigDict(serialize_by_alias=True)

    categories: Annotated[tuple[Annotated[Text, AfterValidator(category)], ...], Listed] = ()
    start: Day | None = Field(default=None, alias="from")
    until: Day | None = None
    snapshot: File | None = None
    ids: Annotated[tuple[Text, ...], Listed] = ()

    @property
    def selection(self) -> Selection:
        return Selection(tuple(sorted(set(self.categories))), self.start, self.until)

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.ids and (self.categories or self.start or self.until or self.snapshot):
            raise ValueError("`ids` stand alone; give the rest a source of its own")
        if not (self.ids or self.categories or self.snapshot):
            raise ValueError("give `categories`, `ids` or a `snapshot` file")
        if self.start and self.until and self.start > self.until:
            raise ValueError(f"`from` is {self.start}, which is after `until`, {self.until}")
        return self


class Search(Section):
    """The best hits for a query in the corpus's citation index."""

    query: Annotated[Text, Field(max_length=500)]
    limit: Count = Field(default=100, le=1000)
    before: Day | None = None


class Source(Section):
    """Papers from one place, with an optional file of citations."""

    file: File | None = None
    citations: File | None = None
    starter: bool = False
    arxiv: Arxiv | None = None
    search: Annotated[Search | None, BeforeValidator(lambda v: {"query": v} if isinstance(v, str) else v)] = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = (self.file, self.starter, self.arxiv, self.search)
        if sum(map(bool, kinds)) != 1 or (self.starter and self.citations):
            raise ValueError(
                "give either `file` (and optionally `citations`), `arxiv`, `search` or `starter: true`; "
                "start each source with a dash"
            )
        return self


class Corpus(Section):
    """Where `citations` is not given, a corpus with a live source takes them from Semantic Scholar."""

    sources: tuple[Source, ...] = Field(min_length=1)
    citations: Annotated[IndexName | Literal["none"], one_of("semantic_scholar", "openalex", "none")] | None = None
    fill_abstracts: bool = False
    follow: bool = False
    budget: float | None = Field(default=None, ge=0)

    @property
    def index(self) -> IndexName:
        """The service that resolves DOIs, searches, and gives missing abstracts."""
        return "openalex" if self.citations == "openalex" else "semantic_scholar"

    @model_validator(mode="after")
    def _follows_within_a_budget(self) -> Self:
        if self.follow and self.budget is None:
            raise ValueError("`follow` runs the study again unasked, so it needs a `budget` beside it; 0 is one")
        if self.budget is not None and not self.follow:
            raise ValueError("`budget` limits only what `follow: true` spends; set that, or remove the budget")
        return self
