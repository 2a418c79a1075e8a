"""arXiv's papers by id, from its query API."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial

import httpx2

from ...studies.services import Endpoint
from .arxiv_records import document, from_entry, line
from .results import Preprint
from .transport import Transport

BATCH = 100
_ID = re.compile(r"(?:(\d{4}\.\d{4,5})|([a-z-]+)(?:\.[a-z-]+)?(/\d{7}))(?:v\d+)?")


def look_up(endpoint: Endpoint, ids: Sequence[str]) -> Iterator[dict[str, Preprint | None]]:
    """Each distinct one of `ids` once, as it was written, with its latest version; None where arXiv has none."""
    distinct = list(dict.fromkeys(ids))
    with closing(Transport(endpoint)) as transport:
        for at in range(0, len(distinct), BATCH):
            bare = {written: _bare(written) for written in distinct[at : at + BATCH]}
            found = _find(transport, list(dict.fromkeys(filter(None, bare.values()))))
            yield {written: found.get(arxiv_id) for written, arxiv_id in bare.items()}


def _bare(written: str) -> str:
    """Empty for what is no id, which would spoil its batch."""
    parts = _ID.fullmatch(written.strip().lower())
    return "".join(parts.groups("")) if parts else ""


def _find(transport: Transport, ids: list[str]) -> dict[str, Preprint]:
    found: dict[str, Preprint] = {}
    doubted = False
    # A page may come back short or empty by mistake, so an id is unknown only once it has been missed twice.
    while missing := [arxiv_id for arxiv_id in ids if arxiv_id not in found]:
        question = {"id_list": ",".join(missing), "max_results": len(missing)}
        page = transport.request("", partial(_read, transport, missing), question)
        if page is None:
            half = len(missing) // 2
            return found | _find(transport, missing[:half]) | _find(transport, missing[half:]) if half else found
        if not page and doubted:
            break
        found, doubted = found | page, True
    return found


def _read(transport: Transport, asked: list[str], reply: httpx2.Response) -> dict[str, Preprint] | None:
    """None where the server takes one of the ids for malformed."""
    if reply.status_code == 400 and "/api/errors#incorrect_id_format" in reply.text:
        return None
    if reply.status_code != 200 and not (reply.status_code == 400 and "/api/errors" in reply.text):
        raise transport.refusal(reply)
    feed = document(reply.text, "feed")
    entries = feed.findall("{*}entry")
    for entry in entries:
        if "/api/errors#incorrect_id_format" in line(entry, "id"):
            return None
        if "/api/errors" in line(entry, "id"):
            raise transport.error(f"refused a look-up: {line(entry, 'summary')[:200]}", reply.status_code)
    papers = {paper.arxiv_id: paper for paper in map(from_entry, entries) if paper.arxiv_id in asked}
    if (total := int(line(feed, "totalResults"))) and not papers:
        raise ValueError(f"it counts {total} papers and lists none of those asked for")
    return papers
