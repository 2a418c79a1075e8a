"""The study that `ideatrace ideate` writes from its options, and later extends."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date
from hashlib import sha256
from math import inf
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, Field, ValidationError

from .errors import IdeatraceError
from .loading import explain
from .model_spec import named_model
from .providers import provider_of
from .schema import Study
from .sections.ideas import Form
from .sections.literature import Mark
from .shared_files import replacing

EMBEDDER, RERANKER = "sentence-transformers/all-MiniLM-L6-v2", "hf/cross-encoder/ms-marco-MiniLM-L6-v2"
_HEADER = """\
# Written by `ideatrace ideate`. Edit it as any study, then run it with `ideatrace run` or `ideatrace ideate --more`.
# `ideate` changes retrieval.sets, retrieval.marks and shortlist.ideas, and leaves the rest as you wrote it.
"""
_FLAGS = {
    "topics": "TOPIC",
    "corpus.sources[1].file": "--library",
    "corpus.sources": "--arxiv",
    "generators[1].base_url": "--base-url",
    "generators": "--model",
    "embedder": "--embedder",
    "attribution": "--proxy",
    "retrieval.strategies": "--method",
    "shortlist": "--method",
    "retrieval.least_similarity": "--least-similarity",
}


class IdeationRequest(BaseModel, frozen=True):
    """The options that decide the study. None is an option that was not given. `context` is the file's text."""

    topic: str | None = None
    library: Path | None = None
    arxiv: tuple[str, ...] | None = None
    since: date | None = None
    model: str | None = None
    base_url: str | None = None
    proxy: str | None = None
    embedder: str | None = None
    method: str | None = None
    least_similarity: float | None = None
    fetch_abstracts: bool | None = None
    context: str | None = None
    # Part of the name, so that a run of standard ideas is not shown again where testable ones are asked for.
    form: Form | None = None
    # The name of an earlier run. It decides nothing, and only tells apart the runs that fit the other options.
    study: str | None = Field(default=None, exclude=True)

    @property
    def name(self) -> str:
        """Other options give another study, so none replaces another's results."""
        words = re.findall(r"[a-z0-9]+", unicodedata.normalize("NFKD", self.topic or "").casefold())
        mark = sha256(self.model_dump_json(exclude_none=True).encode()).hexdigest()[:6]
        return f"{'-'.join(words)[:40].rstrip('-') or 'ideas'}-{mark}"

    def fits(self, earlier: "IdeationRequest") -> bool:
        return all(value is None or value == getattr(earlier, name) for name, value in self)


def study_settings(request: IdeationRequest, model: str, first_day: date) -> dict[str, Any]:
    """A harvest begins on `first_day`, unless the request names another."""
    served = provider_of(model).served
    attributed = not served or request.proxy is not None
    if request.since and not request.arxiv:
        raise IdeatraceError("--since: it limits a harvest; name the categories with --arxiv")
    if request.proxy and not served:
        raise IdeatraceError(f"--proxy: {model} has open weights, and is attributed as itself; leave the option out")
    sources: list[dict[str, Any]] = [{"file": str(request.library)}] if request.library else []
    if request.arxiv:
        sources.append({"arxiv": {"categories": list(request.arxiv), "from": request.since or first_day}})
    corpus = {
        "sources": sources or [{"starter": True}],
        "citations": "none",
        "fill_abstracts": bool(request.fetch_abstracts),
    }
    embedder = {"model": named_model(request.embedder or EMBEDDER)}
    address = {"base_url": request.base_url} if request.base_url else {}
    proxy = {"proxy": {"model": named_model(request.proxy)}} if request.proxy else {}
    least = request.least_similarity
    return {
        "name": request.name,
        "seed": 0,
        "corpus": corpus,
        "topics": [request.topic],
        "embedder": embedder | (address if provider_of(embedder["model"]).served else {}),
        "generators": [{"model": model} | address],
        "retrieval": {
            "strategies": [request.method or "subtopics"],
            "sets": 1,
            "papers": 3 if provider_of(model).writes_fields else 8,
            "candidates": 100,
            **({"reranker": RERANKER} if least is None else {"least_similarity": least}),
            "limit_to_pools": True,
            "without_abstracts": True,
        },
        "ideas": {"form": request.form, "per_set": 2}
        | ({"temperature": 0.8, "top_p": 0.9} if provider_of(model).writes_fields else {})
        | ({"context": request.context} if request.context else {}),
        **({"attribution": {"listed_only": True, "rescore": 0} | proxy} if attributed else {}),
        "shortlist": {"ideas": 1, "screen": True},
    }


def checked(settings: dict[str, Any]) -> Study:
    """A mistake names the option that it came from."""
    try:
        return Study.model_validate(settings)
    except ValidationError as error:
        field, _, message = explain(error.errors()[0]).partition(": ")
        flag = next((flag for start, flag in _FLAGS.items() if field.startswith(start)), field)
        raise IdeatraceError(f"{flag}: {message}") from None


def save_study(path: Path, settings: dict[str, Any]) -> None:
    _write(path, _HEADER + yaml.safe_dump(settings, sort_keys=False, allow_unicode=True))


def set_count(path: Path, section: str, setting: str, count: int, only_raise: bool = True) -> None:
    """Changes that one number in the file, which may have been edited and commented since."""
    text = path.read_text(encoding="utf-8")
    if (found := _section(path, text, section)[1].get(setting)) is None:
        raise IdeatraceError(f"{path}: {section}.{setting}: `ideate` counts in it; put it back")
    node = found[1]
    if (now := yaml.safe_load(node.value)) < count or (now > count and not only_raise):
        _write(path, f"{text[: node.start_mark.index]}{count}{text[node.end_mark.index :]}")


def save_marks(path: Path, marks: Sequence[Mark]) -> None:
    """Changes only `retrieval.marks` in the file. Brackets make it the same in any layout of the section."""
    text = path.read_text(encoding="utf-8")
    section, settings = _section(path, text, "retrieval")
    key, value = settings.get("marks") or next(iter(settings.values()))
    start, indent = key.start_mark.index, " " * key.start_mark.column
    rows = (mark.model_dump(mode="json", exclude_none=True) for mark in marks)
    lines = (
        yaml.safe_dump(row, default_flow_style=True, sort_keys=False, allow_unicode=True, width=inf) for row in rows
    )
    new = "marks: [\n" + "".join(f"{indent}  {line.strip()},\n" for line in lines) + f"{indent}  ]"
    if "marks" in settings:
        # A collection without brackets is said to end where the next setting begins, past any comment.
        while isinstance(value, yaml.CollectionNode) and not value.flow_style:
            value = value.value[-1][1] if isinstance(value, yaml.MappingNode) else value.value[-1]
        rest = text[value.end_mark.index :]
    else:
        rest = f"{',' * bool(section.flow_style)}\n{indent}{text[start:]}"
    _write(path, text[:start] + new + rest)


def _section(path: Path, text: str, section: str) -> tuple[yaml.MappingNode, dict[str, tuple[yaml.Node, yaml.Node]]]:
    node = next((value for key, value in yaml.compose(text).value if key.value == section), None)
    if not (isinstance(node, yaml.MappingNode) and node.value):
        raise IdeatraceError(f"{path}: {section}: `ideate` counts in it; put it back")
    return node, {key.value: (key, value) for key, value in node.value}


def _write(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
