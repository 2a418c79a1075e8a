"""OpenAlex's works, with its filters, pages and daily budget."""

from hashlib import sha1
from urllib.parse import unquote

from fakes.indexed_papers import IndexServer
from fakes.loopback import Answer

TOO_FAST = Answer(
    {"error": "Rate limit exceeded", "message": "At most 30 requests per second."},
    429,
    {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 7200},
)
_NOT_FOUND = Answer("<!doctype html><title>404 Not Found</title>", 404)


class OpenAlexServer(IndexServer):
    """A list takes 1 from `budget`, and a search 10. `merged` leads from a retired id or DOI to a work's id.

    What is withheld is simply absent, as the service does not say so.
    """

    def __init__(self):
        super().__init__()
        self.budget, self.reset_in, self.merged = 10_000, 7200, {}

    def services(self, **changes):
        return {"openalex": self.settings(**changes)}

    def new_id(self, name):
        return f"W{int(sha1(name.encode()).hexdigest()[:10], 16)}"

    def words(self, text):
        return super().words(text) | {word.strip(".,:?!") for word in text.split()}

    def answer(self, asked):
        if self.key and asked.headers.get("authorization") != f"Bearer {self.key}":
            return Answer({"error": "Invalid or missing API key"}, 401)
        if len(asked.target) > 4094:
            return _refusal("Request Line is too large")
        if asked.query.get("cursor", "*") != "*" and "authorization" not in asked.headers:
            return Answer({"error": "A cursor's next page needs a key"}, 401)
        if asked.path == "/works":
            return self._list(asked.query)
        if not asked.path.startswith("/works/"):
            return _NOT_FOUND
        name = unquote(asked.path.removeprefix("/works/")).removeprefix("doi:")
        if name in self.merged:
            return Answer("", 301, {"location": f"{self.url}/works/{self.merged[name]}"})
        found = [paper for paper in list(self.papers.values()) if name in (paper.id, _doi(paper))]
        return Answer(self._shown(found[0], asked.query)) if found else _NOT_FOUND

    def _list(self, query):
        cost = 10 if "search" in query or "title.search" in query.get("filter", "") else 1
        if self.budget < cost:
            headers = {"x-ratelimit-remaining": self.budget, "x-ratelimit-reset": self.reset_in}
            return Answer({"error": "Rate limit exceeded"}, 429, headers)
        self.budget -= cost
        hits = self.matching(query["search"]) if "search" in query else list(self.papers.values())
        for condition in filter(None, query.get("filter", "").split(",")):
            kind, _, value = condition.partition(":")
            if len(values := value.split("|")) > 100:
                return _refusal("Maximum number of values exceeded")
            if kind == "doi":
                wanted = {*values, *(self.merged.get(doi) for doi in values)} - {None}
                hits = [paper for paper in hits if {_doi(paper), paper.id} & wanted]
            elif kind == "locations.landing_page_url":
                hits = [paper for paper in hits if _page(paper) in values]
            elif kind == "openalex":
                hits = [paper for paper in hits if paper.id in values]
            elif kind == "to_publication_date":
                hits = [paper for paper in hits if paper.filed_under <= value]
            elif kind == "title.search":
                hits = self.matching(value, abstracts=False)
            else:
                return _refusal(f"{kind} is not a valid field")
        if not 0 < (size := int(query.get("per_page", 25))) <= 100:
            return _refusal("per_page must be between 1 and 100")
        start = int(query.get("cursor", "*").strip("*=") or 0) + (int(query.get("page", 1)) - 1) * size
        page = [self._shown(paper, query) for paper in hits[start : start + size]]
        cursor = f"{start + size}==" if page and "cursor" in query else None
        return Answer({"meta": {"count": len(hits), "next_cursor": cursor}, "results": page})

    def _shown(self, paper, query):
        inverted = {}
        for at, word in enumerate([] if "abstract" in paper.withheld else (paper.abstract or "").split()):
            inverted.setdefault(word, []).append(at)
        cited = [] if "references" in paper.withheld else filter(None, self.cited_by(paper))
        row = {
            "id": f"https://openalex.org/{paper.id}",
            "doi": _doi(paper) and f"https://doi.org/{_doi(paper)}",
            "title": paper.title,
            "abstract_inverted_index": dict(sorted(inverted.items())) or None,
            "authorships": [{"author": {"display_name": name}} for name in paper.authors],
            "publication_year": paper.year,
            "publication_date": paper.filed_under if paper.year else None,
            "primary_location": {"source": paper.venue and {"display_name": paper.venue}},
            "locations": [{"landing_page_url": _page(paper)}],
            "cited_by_count": paper.citations,
            "referenced_works": [f"https://openalex.org/{each.id}" for each in cited],
        }
        return {field: row[field] for field in query["select"].split(",")} if "select" in query else row


def _page(paper):
    return paper.arxiv_id and (paper.url or f"http://arxiv.org/abs/{paper.arxiv_id}")


def _doi(paper):
    return paper.doi.lower() if paper.doi else paper.arxiv_id and f"10.48550/arxiv.{paper.arxiv_id}"


def _refusal(said):
    return Answer({"error": "Invalid query parameters error.", "message": said}, 400)
