"""arXiv and both citation indexes, holding the same papers."""

from contextlib import ExitStack
from datetime import date

from fakes.arxiv_server import ArxivServer
from fakes.openalex_server import OpenAlexServer
from fakes.semantic_scholar_server import ScholarServer

HARVEST = {"arxiv": {"categories": ["cs.CL"], "from": date(2026, 1, 1)}}


class LiveServices(ExitStack):
    def __init__(self):
        super().__init__()
        self.arxiv, self.scholar, self.openalex = (
            self.enter_context(kind()) for kind in (ArxivServer, ScholarServer, OpenAlexServer)
        )
        self.settings = self.arxiv.services() | self.scholar.services() | self.openalex.services()

    def add(self, id, submitted="2026-01-15", citations=0, references=(), modified=None, **text):
        self.arxiv.add(id, submitted, modified, **text)
        shared = {name: text[name] for name in ("title", "abstract", "doi") if name in text}
        for index in (self.scholar, self.openalex):
            index.add(id, citations=citations, references=references, published=submitted, **shared)

    def study(self, *sources, name="trial", **corpus):
        return {"name": name, "corpus": {"sources": list(sources or [HARVEST]), **corpus}, "services": self.settings}

    def requests(self):
        return [len(server.requests) for server in (self.arxiv, self.scholar, self.openalex)]
