"""arXiv's OAI-PMH endpoint at /oai and its query API at /api/query, over papers that a test adds and changes."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from urllib.parse import parse_qsl, quote, unquote, urlencode
from xml.sax.saxutils import escape

from fakes.loopback import Answer, LoopbackServer

_PHYSICS = "astro-ph cond-mat gr-qc hep-ex hep-lat hep-ph hep-th math-ph nlin nucl-ex nucl-th physics quant-ph"
_OTHERS = "cs econ eess math q-bio q-fin stat"
_ID = rf"\d\d(0[1-9]|1[0-2])\.\d{{4,5}}|({(_PHYSICS + ' ' + _OTHERS).replace(' ', '|')})/\d{{7}}"


@dataclass(frozen=True)
class Paper:
    """`raw` replaces the record's whole metadata."""

    id: str
    title: str
    abstract: str
    submitted: date
    modified: date
    categories: tuple = ("cs.CL",)
    authors: str = "Ada Byron and Alan Turing"
    version: int = 1
    doi: str = ""
    journal_ref: str = ""
    deleted: bool = False
    raw: str | None = None


class ArxivServer(LoopbackServer):
    """Lists by day of modification, with tokens that name a day and a number of records to skip, as arXiv does.

    With `opaque_tokens` it lists by id and its tokens tell nothing, which OAI-PMH allows as well.
    `short_pages` holds, for each of the next look-ups, how many entries to send of those counted.
    """

    def __init__(self):
        super().__init__()
        self.papers, self.today, self.page_size = {}, date(2026, 8, 1), 2500
        self.opaque_tokens, self.short_pages, self._tokens, self._issued = False, [], {}, 0

    def services(self, **changes):
        """For a study's `services`."""
        return {"arxiv": self.settings("/oai", **changes), "arxiv_api": self.settings("/api/query", **changes)}

    def add(self, id, submitted="2026-01-15", modified=None, **fields):
        """Days are dates or ISO text, and categories a list or one text. Modified when submitted, unless told."""
        fields = {"title": f"Paper {id}", "abstract": f"The abstract of paper {id}."} | fields
        self.papers[id] = Paper(id, **_typed(fields | {"submitted": submitted, "modified": modified or submitted}))

    def change(self, id, **fields):
        """Modified today, unless told."""
        self.papers[id] = replace(self.papers[id], **_typed({"modified": self.today} | fields))

    def delete(self, id):
        self.change(id, deleted=True)

    def expire_tokens(self):
        self._tokens.clear()

    def answer(self, asked):
        if asked.path == "/oai":
            return self._list(asked.query)
        return self._look_up(asked.query) if asked.path == "/api/query" else Answer("<h1>Not Found</h1>", 404)

    def _list(self, query):
        skip = 0
        if "resumptionToken" in query:
            if query.keys() != {"verb", "resumptionToken"}:
                return self.oai_error("badArgument", "No other parameters are allowed with a token")
            if query["resumptionToken"] not in self._tokens:
                return self.oai_error("badResumptionToken", "The token has expired")
            query = dict(parse_qsl(unquote(self._tokens[query["resumptionToken"]])))
            skip = int(query.pop("skip"))
        if (query.get("verb"), query.get("metadataPrefix")) != ("ListRecords", "arXivRaw"):
            return self.oai_error("cannotDisseminateFormat", "Only ListRecords in arXivRaw is served here")
        start, end = (date.fromisoformat(query.get(k, v)) for k, v in (("from", "2005-09-16"), ("until", "9999-01-01")))
        if not date(2005, 9, 16) <= start <= self.today or ("until" in query and end > self.today):
            return self.oai_error("badArgument", "The dates are out of range")
        if not _is_set(wanted := query.get("set", "")):
            return self.oai_error("badArgument", "Set does not exist")
        listed = [
            paper
            for paper in list(self.papers.values())
            if start <= paper.modified <= min(end, self.today)
            and any(f"{_set(category)}:".startswith(f"{wanted}:") for category in paper.categories)
        ]
        listed.sort(key=lambda paper: paper.id if self.opaque_tokens else (paper.modified, paper.id))
        if not (page := listed[skip : skip + self.page_size]):
            return self.oai_error("noRecordsMatch", "No records match")
        token = "<resumptionToken/>" if skip else ""
        if (sent := skip + len(page)) < len(listed):
            day = listed[sent].modified
            if not self.opaque_tokens and day != page[0].modified:
                query, sent = query | {"from": day}, sum(paper.modified == day for paper in page)
            self._issued += 1
            place = quote(urlencode(query | {"skip": sent}))
            self._tokens[name := f"{self._issued}|1001" if self.opaque_tokens else place] = place
            token = f'<resumptionToken expirationDate="{self.today + timedelta(1)}T00:00:00Z">{name}</resumptionToken>'
        return self.oai(f"<ListRecords>{''.join(map(_record, page))}{token}</ListRecords>")

    def oai(self, inner):
        return Answer(
            '<?xml version="1.0" encoding="UTF-8"?>\n<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
            f"<responseDate>{self.today}T12:00:00Z</responseDate><request>{self.url}/oai</request>{inner}</OAI-PMH>",
            headers={"content-type": "application/xml"},
        )

    def oai_error(self, code, said):
        return self.oai(f'<error code="{code}">{said}</error>')

    def _look_up(self, query):
        ids = [re.sub(r"v\d+$", "", id) for id in query.get("id_list", "").split(",")]
        for id in ids:
            if not re.fullmatch(_ID, id):
                return api_error(f"incorrect id format for {id}")
        found = [self.papers[id] for id in sorted(ids) if id in self.papers and not self.papers[id].deleted]
        page = found[int(query.get("start", 0)) :][: int(query.get("max_results", 10))]
        return feed(len(found), map(_entry, page[: self.short_pages.pop(0)] if self.short_pages else page))


def feed(total, entries=(), status=200):
    return Answer(
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom" '
        'xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/">'
        f"<opensearch:totalResults>{total}</opensearch:totalResults>{''.join(entries)}</feed>",
        status,
    )


def api_error(said, status=400):
    address = f"https://arxiv.org/api/errors#{said.replace(' ', '_')}"
    return feed(1, [f"<entry>{_tags(id=address, title='Error', summary=said)}</entry>"], status)


def _typed(fields):
    for name, read in (("submitted", date.fromisoformat), ("modified", date.fromisoformat), ("categories", str.split)):
        if isinstance(fields.get(name), str):
            fields[name] = read(fields[name])
    return fields


def _set(category):
    archive = category.partition(".")[0]
    return f"{'physics' if archive in _PHYSICS.split() else archive}:{category.replace('.', ':')}"


def _is_set(name):
    group, *rest = name.split(":")
    archives = _PHYSICS.split() if group == "physics" else [group] if group in _OTHERS.split() else []
    return bool(archives) and (not rest or rest[0] in archives) and rest[1:] != ["XX"]


def _tags(**texts):
    return "".join(f"<{name}>{escape(text)}</{name}>" for name, text in texts.items() if text)


def _record(paper):
    header = _tags(identifier=f"oai:arXiv.org:{paper.id}", datestamp=str(paper.modified))
    if paper.deleted:
        return f'<record><header status="deleted">{header}</header></record>'
    versions = "".join(
        f'<version version="v{number}"><date>{paper.submitted if number == 1 else paper.modified:%a, %d %b %Y} '
        "23:30:00 GMT</date></version>"
        for number in range(paper.version, 0, -1)
    )
    fields = _tags(id=paper.id, title=paper.title, authors=paper.authors, categories=" ".join(paper.categories))
    fields += _tags(doi=paper.doi, abstract=paper.abstract, **{"journal-ref": paper.journal_ref})
    raw = f'<arXivRaw xmlns="http://arxiv.org/OAI/arXivRaw/">{versions}{fields}</arXivRaw>'
    return f"<record><header>{header}</header><metadata>{raw if paper.raw is None else paper.raw}</metadata></record>"


def _entry(paper):
    fields = _tags(id=f"http://arxiv.org/abs/{paper.id}v{paper.version}", title=paper.title, summary=paper.abstract)
    fields += _tags(published=f"{paper.submitted}T23:30:00Z", updated=f"{paper.modified}T23:30:00Z")
    fields += _tags(**{"arxiv:doi": paper.doi, "arxiv:journal_ref": paper.journal_ref})
    fields += "".join(f'<category term="{category}"/>' for category in reversed(paper.categories))
    fields += "".join(f"<author>{_tags(name=name)}</author>" for name in re.split(r",? and |, ", paper.authors))
    return f'<entry>{fields}<arxiv:primary_category term="{paper.categories[0]}"/></entry>'
