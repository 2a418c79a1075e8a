"""The papers that a fake citation index holds."""

import re
from dataclasses import dataclass, replace

from fakes.loopback import LoopbackServer


@dataclass(frozen=True)
class Indexed:
    """`references` names papers by arXiv id, DOI or the service's id; None is one that the service cannot identify.

    `withheld` holds "abstract", "references" or both. `published` is a day, a year alone or None.
    """

    id: str
    title: str
    abstract: str | None
    arxiv_id: str | None = None
    doi: str | None = None
    url: str | None = None
    authors: tuple = ("Ada Byron", "Alan Turing")
    published: object = "2026-01-15"
    venue: str | None = None
    citations: int | None = 0
    influential: int | None = 0
    references: tuple = ()
    withheld: tuple = ()

    @property
    def year(self):
        return int(str(self.published)[:4]) if self.published else None

    @property
    def day(self):
        return str(self.published) if len(str(self.published)) == 10 else None

    @property
    def filed_under(self):
        """The day by which the services filter."""
        return self.day or f"{self.year or 1000}-01-01"


class IndexServer(LoopbackServer):
    """Subclasses give `new_id`. With `key` set, they refuse a request that lacks it."""

    def __init__(self):
        super().__init__()
        self.papers, self.key, self._ids = {}, None, {}

    def add(self, arxiv_id=None, doi=None, **fields):
        """Gives the service's id. A paper that is added again is replaced, and keeps its id."""
        name = arxiv_id or doi or fields.get("url") or fields.get("title") or str(len(self.papers))
        fields = {"id": self.id_of(name), "title": f"Paper {name}", "abstract": f"The abstract of {name}."} | fields
        return self._keep(Indexed(arxiv_id=arxiv_id, doi=doi, **_typed(fields)))

    def change(self, name, **fields):
        self._keep(replace(self.find(name), **_typed(fields)))

    def find(self, name):
        return self.papers.get(self.id_of(name))

    def id_of(self, name):
        return name if name in self.papers else self._ids.get(name.lower()) or self.new_id(name.lower())

    def cited_by(self, paper):
        """A name that was never added stands for a paper outside the test's corpus."""
        return [name and (self.find(name) or self._outside(name)) for name in paper.references]

    def matching(self, query, abstracts=True):
        """Papers that hold every word, the shortest titles first."""
        words = set(re.findall(r"[\w-]+", query.lower()))
        papers = list(self.papers.values())
        texts = [(paper, f"{paper.title} {paper.abstract}" if abstracts else paper.title) for paper in papers]
        hits = [paper for paper, text in texts if words <= self.words(text.lower())]
        return sorted(hits, key=lambda paper: len(paper.title))

    def words(self, text):
        return set(re.findall(r"\w+", text))

    def _outside(self, name):
        return Indexed(self.id_of(name), name, None, **{"doi" if name.startswith("10.") else "arxiv_id": name})

    def _keep(self, paper):
        self.papers[paper.id] = paper
        self._ids |= {name.lower(): paper.id for name in (paper.arxiv_id, paper.doi, paper.url) if name}
        return paper.id


def _typed(fields):
    """`withheld=True` stands for both fields."""
    withheld = fields.get("withheld")
    if isinstance(withheld, bool | str):
        fields["withheld"] = {True: ("abstract", "references"), False: ()}.get(withheld, (withheld,))
    return fields
