"""The papers that a run of `ideatrace ideate` names: the keys that it made for them, and what its searches found."""

from datetime import date
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from ...studies.errors import IdeatraceError
from ...studies.shared_files import replacing
from ..home import Home


class FoundPaper(BaseModel, frozen=True):
    """With the columns of `papers` that a citation needs. `similarity` is its cosine to the idea."""

    paper_id: str
    title: str
    authors: list[str]
    published: date | None
    venue: str | None
    doi: str | None
    source: str
    similarity: float


class Search(BaseModel, frozen=True):
    """An idea's closest works beyond the library. `answered` and `failed` are the services' titles."""

    papers: list[FoundPaper]
    answered: list[str]
    failed: list[str]


class NamedPapers(BaseModel):
    """`keys` are by `paper_id`, so that a paper keeps its key as the library grows. `searches` are by `idea_id`."""

    format: Literal[1] = 1
    keys: dict[str, str] = {}
    searches: dict[str, Search] = {}

    @classmethod
    def of(cls, home: Home, study: str) -> Self:
        path = _file(home, study)
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError:
            raise IdeatraceError(f"{path}: damaged, or written by a newer ideatrace; move it away") from None

    def save(self, home: Home, study: str) -> None:
        with replacing(_file(home, study), alone=True) as draft:
            draft.write_text(self.model_dump_json(), encoding="utf-8")


def _file(home: Home, study: str) -> Path:
    return home.internal / "ideate" / "papers" / f"{study}.json"
