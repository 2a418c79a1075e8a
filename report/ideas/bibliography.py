"""Citation keys for the papers that a Markdown file names, and the BibTeX file that resolves them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count
from string import ascii_lowercase
from typing import Any

import polars as pl

from ...methods.literature.entities.keyphrases import stop_words
from ...methods.matching.fields import is_team
from ...methods.matching.names import surname_to_search
from ...methods.matching.titles import folded
from ...sources.fields.identifiers import arxiv_id
from ...sources.papers.bibtex import WrittenEntry
from ...sources.papers.own_entries import BibFile, OwnFile
from ...studies.escaping import as_latex
from ...warehouse.records.named_papers import NamedPapers

Paper = Mapping[str, Any]
# An entry that we wrote, or one to copy from a file.
Source = str | tuple[BibFile, WrittenEntry]
_MEETING = re.compile(r"(?i)\b(?:proceedings|conference|workshop|symposium|meeting|findings)\b")
_INITIALS_LAST = re.compile(r"^([^,.]*[^\W\d_]{2}) ((?:[^\W\d_a-z]\.[ -]?)+)$")


class Bibliography:
    """A paper has the key that the user's file gives it. Any other gets one, which is noted in `named`."""

    def __init__(self, papers: pl.DataFrame, files: Sequence[OwnFile], named: NamedPapers) -> None:
        self._papers, self._files, self._named = papers, files, named
        self._keys: dict[str, str] = {}
        self._sources: dict[str, Source | None] = {}
        self._own: dict[str, tuple[OwnFile, int]] = {}
        for file in files:
            for place, key in enumerate(file.records["key"]):
                if key:
                    self._own.setdefault(key.lower(), (file, place))
        # Also those of entries that are no papers, such as a volume without a title.
        self._taken = {*self._own, *(key for file in files if file.bib for key in file.bib.by_key)}

    def key_of(self, paper_id: str) -> str:
        if paper_id not in self._keys:
            paper = self._paper(paper_id)
            assert paper
            file, record = self._record(paper)
            key = record["key"]
            self._keys[paper_id] = key if key and self._own[key.lower()][0] is file else self._made_key(paper)
        return self._keys[paper_id]

    def bibtex(self, keys: Iterable[str], earlier: str) -> str:
        """The entries of those keys that name a paper. What the library lacks is taken from the `earlier` text."""
        before = cache(lambda: BibFile.of(earlier))
        texts: dict[str, str] = {}
        copied: list[tuple[BibFile, WrittenEntry]] = []
        for key in keys:
            source = self._sources[key] = self._sources.get(key) or self._source(key)
            if not source and (entry := before().by_key.get(key.lower())):
                source = before(), entry
            if isinstance(source, tuple):
                copied.append(source)
            if source:
                texts.setdefault(key.lower(), source if isinstance(source, str) else source[0].copied(source[1], key))
        seen = set[int]()
        # The list grows, as a parent may have one of its own. BibTeX needs each after the entries that name it.
        for bib, entry in copied:
            for parent in bib.parents(entry):
                key = parent.key or ""
                texts[key.lower()] = texts.pop(key.lower(), None) or bib.copied(parent, key)
                copied += [(bib, parent)] * (id(parent) not in seen)
                seen.add(id(parent))
        preambles = dict.fromkeys(preamble for bib, _ in copied for preamble in bib.preambles)
        return "\n".join(f"{text}\n" for text in (*preambles, *texts.values()))

    def _source(self, key: str) -> Source | None:
        if key.lower() in self._own:
            file, place = self._own[key.lower()]
            record = file.records.row(place, named=True)
        else:
            paper_id = next((paper_id for paper_id, made in self._named.keys.items() if made == key), None)
            if not (paper := paper_id and self._paper(paper_id)):
                return None
            file, record = self._record(paper)
        return (file.bib, file.bib.entries[record["row"]]) if file and file.bib else _entry(key, record)

    def _paper(self, paper_id: str) -> Paper | None:
        rows = self._papers.filter(paper_id=paper_id).to_dicts() or [
            one.model_dump()
            for search in self._named.searches.values()
            for one in search.papers
            if one.paper_id == paper_id
        ]
        return rows[0] | {"arxiv_id": pl.select(arxiv_id(pl.lit(paper_id))).item(), "key": None} if rows else None

    def _record(self, paper: Paper) -> tuple[OwnFile | None, Paper]:
        """As the user's file has it, if one does."""
        return next(((file, record) for file in self._files if (record := file.record_of(paper))), (None, paper))

    def _made_key(self, paper: Paper) -> str:
        """Namesakes take their letters in the order of their ids, so that every run on one library agrees."""
        keys = self._named.keys
        if paper["paper_id"] not in keys or keys[paper["paper_id"]] in self._taken:
            stem, published = _stem(paper), pl.col("published")
            same_year = published.dt.year() == paper["published"].year if paper["published"] else published.is_null()
            others = self._papers.filter(same_year, pl.col("paper_id") < paper["paper_id"])
            others = others.filter(pl.col("title").str.to_lowercase().str.contains(_word(paper), literal=True))
            earlier = sum(_stem(other) == stem for other in others["title", "authors", "published"].to_dicts())
            taken = self._taken | set(keys.values())
            keys[paper["paper_id"]] = next(key for key in _lettered(stem, earlier) if key not in taken)
        return keys[paper["paper_id"]]


def _lettered(stem: str, first: int) -> Iterator[str]:
    for place in count(first):
        yield stem + ("" if not place else f"-{ascii_lowercase[place] if place < len(ascii_lowercase) else place + 1}")


def _stem(paper: Paper) -> str:
    surname = re.sub(r"[^a-z]", "", folded(surname_to_search(paper["authors"]) or ""))
    return f"{surname or 'anon'}{paper['published'].year if paper['published'] else ''}{_word(paper)}"


def _word(paper: Paper) -> str:
    words = re.findall(r"[a-z][a-z0-9]*", folded(paper["title"]))
    return next((word for word in words if word not in stop_words()), "")


def _entry(key: str, paper: Paper) -> str:
    venue, arxiv, doi = paper["venue"], paper["arxiv_id"], paper["doi"]
    kind, place = ("inproceedings", "booktitle") if _MEETING.search(venue or "") else ("article", "journal")
    fields = {
        # The inner braces keep its capitals.
        "title": f"{{{_latex(paper['title'])}}}",
        "author": " and ".join(map(_author, paper["authors"])),
        "year": paper["published"] and paper["published"].year,
        place: venue and _latex(venue),
        "doi": doi and re.sub(r"[{}\\]", lambda sign: f"%{ord(sign[0]):02X}", doi),
    }
    if arxiv:
        fields |= {"eprint": arxiv, "archiveprefix": "arXiv", "url": f"https://arxiv.org/abs/{arxiv}"}
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{kind if venue else 'misc'}{{{key},\n{lines}}}"


def _author(name: str) -> str:
    if is_team(name) or re.search(r"(?i)\band\b", name) or name.count(",") > 2:
        return f"{{{_latex(name)}}}"
    return _latex(_INITIALS_LAST.sub(r"\1, \2", name.strip(" ,")))


def _latex(text: str) -> str:
    """BibTeX counts a brace even after a backslash, so those that do not pair up are spelled out."""
    plain = as_latex(" ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split()))
    if re.fullmatch(r"(?:[^{}]|\{[^{}]*\})*", text):
        return plain
    return plain.replace(r"\{", r"\textbraceleft{}").replace(r"\}", r"\textbraceright{}")
