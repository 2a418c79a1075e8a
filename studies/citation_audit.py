"""The `citation_audit` section of the study file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from .corpus import Listed
from .errors import unknown
from .focal_sources import FocalSources
from .model_spec import Models
from .section import Count, File, Section, distinct, one_of

if TYPE_CHECKING:
    from .schema import Study

Rule = Literal["strict", "paper"]
IndexName = Literal["semantic_scholar", "openalex", "corpus"]
_INDEX_NAMES = get_args(IndexName)


class AuditIndex(Section):
    """Where references are looked for: a `file` of works with their `citations`, or an index that has a `name`."""

    name: Annotated[IndexName, one_of(*_INDEX_NAMES)] | None = None
    file: File | None = None
    citations: File | None = None

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.name is None) == (self.file is None) or (self.name and self.citations):
            raise ValueError(f"give a `file` (and optionally `citations`), or one of {', '.join(_INDEX_NAMES)}")
        return self


def _index(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if value not in _INDEX_NAMES and not Path(value).suffix:
        raise ValueError(f"{unknown(value, _INDEX_NAMES)} (a file needs its extension)")
    return {"name" if value in _INDEX_NAMES else "file": value}


class CitationAudit(Section):
    papers: FocalSources = ()
    models: Annotated[Models, Listed] = ()
    suggestions: Annotated[tuple[File, ...], Listed, AfterValidator(distinct)] = ()
    runs: Count = Field(default=3, le=100)
    iterative: bool = False
    index: Annotated[AuditIndex | None, BeforeValidator(_index)] = None
    rule: Annotated[Rule, one_of(*get_args(Rule))] = "strict"

    temperature: float = Field(default=1.0, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)
    # None grows with the number of slots.
    max_tokens: Count | None = None
    field_tokens: Count = 64
    # A refusal is an outcome, and asking until the model answers would hide it.
    attempts: Count = Field(default=1, le=10)

    @property
    def has_suggestions(self) -> bool:
        return bool(self.models or self.suggestions)

    def require_fit(self, study: "Study") -> None:
        if not self.papers:
            raise ValueError("citation_audit.papers: name at least one paper to audit")
        if self.iterative and self.models and self.index is None:
            raise ValueError("citation_audit.index: `iterative` needs one, to tell which answers do not exist")
        if self.index and self.index.name == "corpus" and study.corpus is None:
            raise ValueError("citation_audit.index: the study has no `corpus`; add one, or name a file or a service")
