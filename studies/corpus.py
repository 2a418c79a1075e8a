"""The `corpus` section of the study file."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from .arxiv_selection import Selection, category
from .section import Count, Day, File, Section, Text, one_of

IndexName = Literal["semantic_scholar", "openalex"]
Index = Annotated[IndexName, one_of("semantic_scholar", "openalex")]
Listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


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
