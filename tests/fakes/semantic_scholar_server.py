"""Semantic Scholar's Graph API, with its limits and its silences."""

import json
from hashlib import sha1

from fakes.indexed_papers import IndexServer
from fakes.loopback import Answer

TOO_MANY = Answer({"message": "Too Many Requests. Please wait and try again.", "code": "429"}, 429)


class ScholarServer(IndexServer):
    """`nested_limit` references fit in a batch, and `size_limit` bytes in a reply. A withheld list is `elided_as`."""

    def __init__(self):
        super().__init__()
        self.nested_limit, self.size_limit, self.elided_as = 9999, 10_000_000, None

    def services(self, **changes):
        return {"semantic_scholar": self.settings(**changes)}

    def new_id(self, name):
        return sha1(name.encode()).hexdigest()

    def answer(self, asked):
        if self.key and asked.headers.get("x-api-key") != self.key:
            return Answer({"message": "Forbidden"}, 403)
        fields = asked.query.get("fields", "title").split(",")
        if unknown := {field.removeprefix("references.") for field in fields} - _FIELDS:
            return _refusal(f"Unrecognized or unsupported fields: [{', '.join(unknown)}]")
        match asked.method, asked.path.split("/")[1:]:
            case "POST", ["paper", "batch"]:
                answer = self._batch(asked.body["ids"], fields)
            case "GET", ["paper", "search"]:
                answer = self._search(asked.query, fields)
            case "GET", ["paper", "search", "match"]:
                answer = self._match(asked.query["query"], fields)
            case "GET", ["paper", name, "references"]:
                answer = self._references(name, asked.query, fields)
            case _:
                return Answer("<h1>Not Found</h1>", 404)
        too_large = len(json.dumps(answer.body)) > self.size_limit
        return _refusal("Response would exceed maximum size") if too_large else answer

    def _named(self, name):
        kind, _, value = name.partition(":")
        if field := {"ARXIV": "arxiv_id", "DOI": "doi", "URL": "url"}.get(kind):
            paper = self.find(value)
            return paper if paper and (getattr(paper, field) or "").lower() == value.lower() else None
        return self.papers.get(name)

    def _batch(self, names, fields):
        if len(names) > 500:
            return _refusal("At most 500 ids are allowed")
        if not any(papers := [self._named(name) for name in names]):
            return _refusal("No valid paper ids given")
        rows, room = [paper and _shown(paper, fields) for paper in papers], self.nested_limit
        nested = [field.removeprefix("references.") for field in fields if field.startswith("references.")]
        for paper, row in zip(papers, rows, strict=True):
            if paper and nested and "references" in paper.withheld:
                row["references"] = self.elided_as
            elif paper and nested:
                row["references"] = [_shown(cited, nested) for cited in self.cited_by(paper)[:room]]
                room -= len(row["references"])
        return Answer(rows)

    def _references(self, name, query, fields):
        offset, limit = int(query.get("offset", 0)), int(query.get("limit", 100))
        if limit > 1000 or offset + limit >= 10_000:
            return _refusal("offset + limit must be < 10000")
        if not (paper := self._named(name)):
            return _refusal(f"Paper with id {name} not found", 404)
        if "references" in paper.withheld:
            return Answer({"data": self.elided_as, "citingPaperInfo": _shown(paper, ["openAccessPdf"])})
        return Answer(_page(self.cited_by(paper), offset, limit, lambda cited: {"citedPaper": _shown(cited, fields)}))

    def _search(self, query, fields):
        offset, limit = int(query.get("offset", 0)), int(query.get("limit", 100))
        if not 0 < limit <= 100 or offset + limit >= 1000:
            return _refusal("offset + limit must be < 1000")
        end = query.get("publicationDateOrYear", "").partition(":")[2] or "9999"
        hits = [paper for paper in self.matching(query["query"]) if paper.filed_under <= end]
        page = _page(hits, offset, limit, lambda paper: _shown(paper, fields))
        return Answer({"total": len(hits), **page} if hits else {"total": 0, "offset": 0})

    def _match(self, title, fields):
        if not (hits := self.matching(title.replace("-", " "), abstracts=False)):
            return _refusal("Title match not found", 404)
        return Answer({"data": [_shown(hits[0], fields) | {"matchScore": 109.6}]})


_FIELDS = {"paperId", "externalIds", "title", "abstract", "authors", "year", "publicationDate", "venue"}
_FIELDS |= {"citationCount", "influentialCitationCount", "referenceCount", "openAccessPdf"}


def _refusal(said, status=400):
    return Answer({"error": said}, status)


def _page(items, offset, limit, show):
    following = {"next": offset + limit} if offset + limit < len(items) else {}
    return {"offset": offset, **following, "data": [show(item) for item in items[offset : offset + limit]]}


def _shown(paper, fields):
    if paper is None:
        return dict.fromkeys(["paperId", *fields])
    notice = f"The following paper fields have been elided by the publisher: {set(paper.withheld)}. "
    row = {
        "paperId": paper.id,
        "externalIds": {"CorpusId": 1} | {k: v for k, v in (("ArXiv", paper.arxiv_id), ("DOI", paper.doi)) if v},
        "title": paper.title,
        "abstract": None if "abstract" in paper.withheld else paper.abstract,
        "authors": [{"authorId": None, "name": name} for name in paper.authors],
        "year": paper.year,
        "publicationDate": paper.day,
        "venue": paper.venue or "",
        "citationCount": paper.citations,
        "influentialCitationCount": paper.influential,
        "referenceCount": len(paper.references),
        "openAccessPdf": {"disclaimer": f"Notice: {notice * bool(paper.withheld)}Paper or abstract available at ..."},
    }
    return {field: row[field] for field in ["paperId", *fields] if field in row}
