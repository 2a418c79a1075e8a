"""The `citation_audit` section of the study file."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from ..errors import unknown
from ..model_spec import Models
from ..section import Count, Day, File, Listed, Section, Text, beside_study, distinct, one_of
from .corpus import Corpus, Selection, category

# Only these are read of a LaTeX paper, so only these stand behind its tables.
TEX_SUFFIXES = (".tex", ".ltx", ".latex", ".bib", ".bbl", ".sty", ".def", ".inc", ".txt", ".tikz", ".pgf", ".tab")
_ARXIV = r"(?:arxiv: ?|https?://(?:[a-z]+\.)?arxiv\.org/(?:abs|pdf|src)/)"
Rule = Literal["strict", "paper"]
IndexName = Literal["semantic_scholar", "openalex", "corpus"]
MAIN_SUFFIXES = TEX_SUFFIXES[:3]
_ID = re.compile(rf"{_ARXIV}?(?:(\d{{4}}\.\d{{4,5}})|([a-z-]+)(?:\.[a-z-]+)?(/\d{{7}}))(v\d+)?(?:\.pdf)?")


def tex_files(folder: Path) -> dict[str, Path]:
    """By relative name, without hidden files and what a link leads to outside the folder."""
    found, folder = {}, folder.resolve()
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            if name.lower().endswith(TEX_SUFFIXES) and not name.startswith("."):
                path = Path(parent, name)
                if path.is_file() and path.resolve().is_relative_to(folder):
                    found[path.relative_to(folder).as_posix()] = path
    return dict(sorted(found.items()))


def _arxiv_id(text: str) -> str:
    if not (parts := _ID.fullmatch(text.lower())):
        raise ValueError(f'"{text}" is no arXiv id; write one as "arxiv:1706.03762"')
    return "".join(parts.groups(""))


def _existing(path: Path, info: ValidationInfo) -> Path:
    if not ((resolved := beside_study(path, info)).is_file() or resolved.is_dir()):
        raise ValueError(f'there is no file or folder {resolved}; a paper on arXiv is written "arxiv:1706.03762"')
    return resolved


class ArxivPapers(Section):
    """One paper by `id`, or the earliest `limit` of those in some categories."""

    model_config = ConfigDict(serialize_by_alias=True)

    id: Annotated[Text, AfterValidator(_arxiv_id)] | None = None
    categories: Annotated[tuple[Annotated[Text, AfterValidator(category)], ...], Listed] = ()
    start: Day | None = Field(default=None, alias="from")
    until: Day | None = None
    venue: Text | None = None
    limit: Count = 100

    @property
    def selection(self) -> Selection:
        return Selection(tuple(sorted(set(self.categories))), self.start, self.until)

    @model_validator(mode="before")
    @classmethod
    def _quoted(cls, value: Any) -> Any:
        if isinstance(value, float):
            raise ValueError("put the id in quotes, since a number loses its zeros")
        return value

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.id) == bool(self.categories) or (self.id and (self.start or self.until or self.venue)):
            raise ValueError("give either an id, or `categories` with any of `from`, `until`, `venue` and `limit`")
        if self.start and self.until and self.start > self.until:
            raise ValueError(f"`from` is {self.start}, which is after `until`, {self.until}")
        return self


class FocalSource(Section):
    """`name` is a LaTeX paper's `focal_id`. `venue` and `published` replace what its papers say themselves."""

    path: Annotated[Path, AfterValidator(_existing)] | None = None
    arxiv: Annotated[ArxivPapers, BeforeValidator(lambda v: {"id": v} if isinstance(v, str) else v)] | None = None
    name: Text | None = None
    venue: Text | None = None
    published: Day | None = None

    @property
    def files(self) -> dict[str, Path]:
        """All that its papers may be read from."""
        if self.path is None:
            return {}
        if self.path.is_dir():
            return tex_files(self.path)
        beside = tex_files(self.path.parent) if self.path.suffix.lower() in MAIN_SUFFIXES else {}
        return beside | {self.path.name: self.path}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.path is None) == (self.arxiv is None):
            raise ValueError("give either `path` or `arxiv`; start each paper with a dash")
        return self


def _spelled_out(value: Any) -> Any:
    if isinstance(value, float):
        raise ValueError('write an arXiv id as "arxiv:1706.03762", since a number loses its zeros')
    if isinstance(value, str | Path):
        value = {"arxiv" if re.match(_ARXIV, str(value).strip().lower()) else "path": str(value).strip()}
    if isinstance(value, dict) and isinstance(value.get("path"), str | Path) and not value.get("name"):
        return value | {"name": Path(value["path"]).as_posix()}
    return value


FocalSources = Annotated[tuple[Annotated[FocalSource, BeforeValidator(_spelled_out)], ...], Listed]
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

    def require_fit(self, corpus: Corpus | None) -> None:
        if not self.papers:
            raise ValueError("citation_audit.papers: name at least one paper to audit")
        if self.iterative and self.models and self.index is None:
            raise ValueError("citation_audit.index: `iterative` needs one, to tell which answers do not exist")
        if self.index and self.index.name == "corpus" and corpus is None:
            raise ValueError("citation_audit.index: the study has no `corpus`; add one, or name a file or a service")
