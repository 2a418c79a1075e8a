"""What a study's audit takes from arXiv: papers' records and source files, each kept as it was first taken."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter

from ...studies.sections.audit import ArxivPapers
from ...studies.services import Services
from ...studies.shared_files import replacing
from ...warehouse.home import Home
from ...warehouse.ledger import digest
from ..manuscripts.latex.archives import MOST_PACKED, Damaged, OnlyPdf, TooLarge, unpacked
from ..services.arxiv_lookup import look_up
from ..services.results import Preprint
from ..services.transport import ServiceError, Transport
from .answers import Progress
from .preprints import PREPRINT
from .shared import RECENT, Library, open_library

Answer = TypeVar("Answer")

_REFUSALS = {403: "arXiv does not make its source public", 404: "arXiv has no source for it; it may be withdrawn"}
_NOT_ACCEPTED = re.compile(r"(?i)submi(?:tted|ssion)|under review|rejected|workshop")


class Source(BaseModel):
    """A paper's text files, or why there are none and the `url` that said so."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    files: dict[str, bytes] = {}
    status: str = "ok"
    detail: str | None = None
    url: str | None = None


_SOURCE, _PREPRINTS = TypeAdapter(Source), TypeAdapter(list[Preprint])


class FrozenArxiv:
    """A fault that may pass is a ServiceError, and is not kept. Unless it may `ask`, so is all that was not taken."""

    def __init__(self, home: Home, study: str, services: Services, ask: bool, progress: Progress) -> None:
        self._home, self._study, self._services, self._progress = home, study, services, progress
        self._stack = ExitStack()
        self._silence = None if ask else ServiceError("it has not been fetched from arXiv")

    def close(self) -> None:
        self._stack.close()

    def preprint(self, arxiv_id: str, others: Sequence[str] = ()) -> Preprint | None:
        """The `others` that the study still lacks go into the same request."""

        def fetch() -> Preprint | None:
            lacking = [name for name in others if not self._path(name).exists()]
            return self._library.preprints([arxiv_id, *lacking])[arxiv_id]

        return self._kept(arxiv_id, PREPRINT, fetch)

    def selected(self, wanted: ArxivPapers) -> list[Preprint]:
        def fetch() -> list[Preprint]:
            ids = self._library.harvest(wanted.selection).ids
            papers = list(filter(None, self._library.preprints(ids, harvested=True).values()))
            if wanted.venue:
                if older := [paper.arxiv_id for paper in papers if paper.comments is None]:
                    again = {
                        k: v for found in look_up(self._services.endpoint("arxiv_api"), older) for k, v in found.items()
                    }
                    papers = [again.get(paper.arxiv_id) or paper for paper in papers]
                papers = [paper for paper in papers if appeared_at(paper, wanted.venue)]
            return sorted(papers, key=lambda paper: (paper.submitted, paper.arxiv_id))[: wanted.limit]

        asked = digest(wanted.selection.categories, str(wanted.start), str(wanted.until), wanted.venue, wanted.limit)
        return self._kept(f"selection-{asked[:16]}", _PREPRINTS, fetch)

    def source(self, versioned: str) -> Source:
        def fetch() -> Source:
            url = self._transport.endpoint.url
            try:
                body = self._transport.request(f"/{versioned}", self._transport.accepted)
                if not body or re.match(rb"(?i)\s*<(?:!doctype|html)", body):
                    raise Damaged("a web page or nothing came in its place; try again later")
                return Source(files=unpacked(body))
            except OnlyPdf:
                return Source(status="no_source", detail="it was submitted to arXiv as a PDF")
            except ServiceError as error:
                if error.status in _REFUSALS:
                    return Source(status="no_source", detail=_REFUSALS[error.status], url=url)
                if error.status == 413:
                    return Source(status="unreadable", detail=str(error))
                raise
            except Damaged as error:
                raise ServiceError(f"arXiv's source of {versioned}: {error}", 200) from None
            except TooLarge as error:
                return Source(status="unreadable", detail=str(error))

        kept = self._kept(name := f"source-{versioned}", _SOURCE, fetch)
        # A refusal may have come from a mistaken address.
        if kept.url and not self._silence and kept.url != self._services.endpoint("arxiv_source").url:
            self._path(name).unlink(missing_ok=True)
            return self._kept(name, _SOURCE, fetch)
        return kept

    def _path(self, name: str) -> Path:
        return self._home.snapshot(self._study).with_name("audit") / f"{name.replace('/', '_')}.json"

    def _kept(self, name: str, adapter: TypeAdapter[Answer], fetch: Callable[[], Answer]) -> Answer:
        if (path := self._path(name)).exists():
            return adapter.validate_json(path.read_bytes())
        if self._silence:
            raise self._silence
        try:
            answer = fetch()
        except ServiceError as error:
            # Where arXiv is out of reach or asks for less, each further paper would only wait through its retries.
            self._silence = error if error.status in (None, 406, 429, 503) else None
            raise
        with replacing(path) as draft:
            draft.write_bytes(adapter.dump_json(answer))
        return answer

    @cached_property
    def _library(self) -> Library:
        name, fresh = f"audit/{self._study}", time.time() - RECENT
        return self._stack.enter_context(open_library(self._home, self._services, name, fresh, self._progress))

    @cached_property
    def _transport(self) -> Transport:
        endpoint = self._services.endpoint("arxiv_source")
        return self._stack.enter_context(closing(Transport(endpoint, most_bytes=MOST_PACKED)))


def appeared_at(paper: Preprint, venue: str) -> bool:
    """Whether its journal reference or a sentence of its comments names the venue, and not as a hope or workshop."""
    words = r"\W*".join(map(re.escape, re.findall(r"[^\W\d]+|\d+", venue)))
    for sentence in [paper.journal_ref or "", *re.split(r";|(?<=[a-z\d]{4})\. ", paper.comments or "")]:
        named = re.search(rf"(?i)(?<![^\W\d]){words}(?![^\W\d])", sentence)
        if named and all(word.lower() in venue.lower() for word in _NOT_ACCEPTED.findall(sentence)):
            return True
    return False
