"""The study that `ideatrace ideate` writes from its options, and later extends."""

import re
import unicodedata
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, Field, ValidationError

from .errors import IdeatraceError
from .loading import explain
from .model_spec import named_model
from .providers import provider_of
from .schema import Study
from .shared_files import replacing

SMALL_MODEL = "hf/HuggingFaceTB/SmolLM2-360M-Instruct"
LEAST_SIMILARITY = 0.35
_HEADER = """\
# Written by `ideatrace ideate`. Edit it as any study, then run it with `ideatrace run` or `ideatrace ideate --more`.
# `--more` raises retrieval.sets and shortlist.ideas, and leaves the rest as you wrote it.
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
    """The options that decide the study. None is an option that was not given."""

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


def study_settings(request: IdeationRequest, first_day: date, papers: int | None = None) -> dict[str, Any]:
    """A harvest begins on `first_day`, unless the request names another."""
    model = named_model(request.model or SMALL_MODEL)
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
    embedder = {"model": named_model(request.embedder or "sentence-transformers/all-MiniLM-L6-v2")}
    address = {"base_url": request.base_url} if request.base_url else {}
    proxy = {"proxy": named_model(request.proxy)} if request.proxy else {}
    return {
        "name": request.name,
        "seed": 0,
        "corpus": corpus,
        "topics": [request.topic],
        "embedder": embedder | (address if provider_of(embedder["model"]).served else {}),
        "generators": [{"model": model} | address],
        "retrieval": {
            "strategies": [request.method or ("guided" if attributed else "guided_similarity")],
            "sets": 1,
            "papers": papers or (4 if provider_of(model).writes_fields else 8),
            "candidates": 100,
            "least_similarity": LEAST_SIMILARITY if request.least_similarity is None else request.least_similarity,
            "limit_to_pools": True,
            "without_abstracts": True,
        },
        "ideas": {"per_set": 2} | ({"sentences": 1, "top_p": 0.9} if model == SMALL_MODEL else {}),
        **({"attribution": {"rescore": 0} | proxy} if attributed else {}),
        "shortlist": {"ideas": 1},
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


def raise_count(path: Path, section: str, setting: str, least: int) -> None:
    """Changes that one number in the file, which may have been edited and commented since."""
    text = path.read_text(encoding="utf-8")
    node = yaml.compose(text)
    for name in (section, setting):
        inside = node.value if isinstance(node, yaml.MappingNode) else ()
        if (node := next((value for key, value in inside if key.value == name), None)) is None:
            raise IdeatraceError(f"{path}: {section}.{setting}: `ideate` counts in it; put it back")
    if yaml.safe_load(node.value) < least:
        _write(path, f"{text[: node.start_mark.index]}{least}{text[node.end_mark.index :]}")


def _write(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
