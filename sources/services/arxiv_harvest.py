"""Every record of an arXiv category that changed since a day, by OAI-PMH, in pages that can be resumed."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from urllib.parse import unquote

import httpx2
from pydantic import BaseModel, ConfigDict

from ...studies.sections.corpus import GROUPS
from ...studies.services import Endpoint
from .arxiv_records import document, from_raw, line, utc_day
from .results import Preprint
from .transport import Transport

EARLIEST = date(2005, 9, 16)
MOST_RESTARTS = 3


class Checkpoint(BaseModel):
    """`as_of` is the server's day when the harvest began, which the next one must start from.

    Everything still to come was modified on `start` or later. `token` holds only on the day `issued`.
    """

    model_config = ConfigDict(frozen=True)

    finished: bool
    as_of: date
    start: date | None = None
    token: str | None = None
    issued: date | None = None


@dataclass(frozen=True)
class Unreadable:
    arxiv_id: str
    reason: str


@dataclass(frozen=True)
class Page:
    """After a resumption a paper may come again, as may one that changes during the harvest."""

    papers: tuple[Preprint, ...]
    deleted: tuple[str, ...]
    checkpoint: Checkpoint
    unreadable: tuple[Unreadable, ...] = ()


@dataclass(frozen=True)
class _Reply:
    day: date
    records: tuple[Preprint | Unreadable | str, ...] = ()
    token: str | None = None
    error: str | None = None
    said: str = ""


def oai_set(category: str) -> str:
    archive, _, subject = category.partition(".")
    group = GROUPS[archive]
    if subject:
        return f"{group}:{archive}:{subject}"
    return f"{group}:{archive}" if group == "physics" else group


def harvest(
    endpoint: Endpoint, category: str, since: date | None, checkpoint: Checkpoint | None = None
) -> Iterator[Page]:
    """At least one page, the last of them finished. A finished `checkpoint` starts the next harvest from its day."""
    start, token, issued, as_of = since, None, None, None
    if checkpoint and checkpoint.finished:
        start = checkpoint.as_of
    elif checkpoint:
        start, token, issued, as_of = checkpoint.start, checkpoint.token, checkpoint.issued, checkpoint.as_of
    restarts, followed, given = 0, set[str](), set[Preprint | Unreadable | str]()
    with closing(Transport(endpoint)) as transport:
        while True:
            reply = transport.request("", partial(_read, transport), _question(category, start, token))
            as_of = as_of or reply.day
            # The server takes yesterday's token too, though the list that it counts into has moved since.
            if token and (reply.error or reply.day != issued or reply.token in followed):
                if (restarts := restarts + 1) > MOST_RESTARTS:
                    raise transport.error(f"keeps losing its place in {category}; try again later")
                token, followed = None, set()
                continue
            if reply.error == "badArgument" and start and start > reply.day:
                start = reply.day
                continue
            if reply.error not in (None, "noRecordsMatch"):
                raise transport.error(f"refused to list {category} ({reply.error}: {reply.said}); check the category")
            token, issued = reply.token, reply.day
            new = [record for record in reply.records if record not in given]
            given = set(reply.records)
            if token and (day := _day_of(token)) and day > (start or EARLIEST):
                # The token also counts the day's records to skip, and one too many once any of them is revised.
                start, token, restarts, followed = day, None, 0, set()
            elif token:
                followed.add(token)
            yield Page(
                papers=tuple(record for record in new if isinstance(record, Preprint)),
                deleted=tuple(record for record in new if isinstance(record, str)),
                unreadable=tuple(record for record in new if isinstance(record, Unreadable)),
                checkpoint=Checkpoint(finished=not reply.token, as_of=as_of, start=start, token=token, issued=issued),
            )
            if not reply.token:
                return


def _question(category: str, start: date | None, token: str | None) -> dict[str, str]:
    if token:
        return {"verb": "ListRecords", "resumptionToken": token}
    window = {"from": start.isoformat()} if start and start > EARLIEST else {}
    return {"verb": "ListRecords", "metadataPrefix": "arXivRaw", "set": oai_set(category), **window}


def _day_of(token: str) -> date | None:
    """The day from which the server itself would go on. OAI-PMH promises no order, so a datestamp cannot tell."""
    named = re.search(r"(?:^|&)from=(\d{4}-\d\d-\d\d)(?:&|$)", unquote(token))
    return date.fromisoformat(named[1]) if named else None


def _read(transport: Transport, reply: httpx2.Response) -> _Reply:
    if reply.status_code != 200:
        raise transport.refusal(reply)
    root = document(reply.text, "OAI-PMH")
    day = utc_day(datetime.fromisoformat(line(root, "responseDate")))
    if (error := root.find("{*}error")) is not None:
        return _Reply(day, error=error.get("code", "error"), said=line(root, "error")[:200])
    token = line(root, "ListRecords", "resumptionToken") or None
    listed = root.findall("{*}ListRecords/{*}record")
    if not listed and root.find("{*}ListRecords/{*}resumptionToken") is None:
        raise ValueError("it lists no records, and does not say that none match")
    if root.find(".//{*}metadata/*") is not None and root.find(".//{*}arXivRaw") is None:
        raise transport.error("sent its records in another format than arXivRaw; check the service's base_url")
    records: list[Preprint | Unreadable | str] = []
    for record in listed:
        arxiv_id = line(record, "header", "identifier").removeprefix("oai:arXiv.org:")
        if record.find("{*}header[@status='deleted']") is not None:
            records.append(arxiv_id)
        elif (raw := record.find("{*}metadata/{*}arXivRaw")) is None:
            records.append(Unreadable(arxiv_id, "it has no metadata"))
        else:
            try:
                records.append(from_raw(raw))
            except ValueError as fault:
                records.append(Unreadable(arxiv_id, str(fault)))
    return _Reply(day, tuple(records), token)
