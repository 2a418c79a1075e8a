"""What `ideatrace ideate` leaves of its ideas: the Markdown file, and the BibTeX file beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from ...models.calls import Calls
from ...report.ideas.bibliography import Bibliography
from ...report.ideas.markdown import cited_keys, opening, with_entry
from ...report.ideas.shortlist import Entry, entries, names_of_parts, with_searches
from ...sources.papers.arxiv_snapshot import is_snapshot
from ...sources.papers.id_lists import is_id_list
from ...sources.papers.own_entries import OwnFile
from ...stages.ideas import CLOSEST, find_closest
from ...stages.literature import EmbeddedCorpus
from ...studies.schema import Study, required
from ...studies.shared_files import replacing
from ...warehouse.records.ideations import Ideation
from ...warehouse.records.named_papers import NamedPapers
from ...warehouse.tables.ideas import IDEA_EMBEDDINGS
from ..terminal import printable


@dataclass
class Outputs:
    """Of one run, whose lock the caller holds. `notes` open a new Markdown file."""

    study: Study
    calls: Calls
    ideation: Ideation
    library: EmbeddedCorpus
    notes: Sequence[str] = ()

    @property
    def markdown(self) -> Path:
        return self.calls.home.report(self.study.name).with_suffix(".md")

    @cached_property
    def named(self) -> NamedPapers:
        return NamedPapers.of(self.calls.home, self.study.name)

    @cached_property
    def bibliography(self) -> Bibliography:
        files = (source.listing for source in required(self.study.corpus).sources)
        own = [OwnFile.read(file) for file in files if file and not (is_id_list(file) or is_snapshot(file))]
        return Bibliography(self.library.papers, own, self.named)

    def closest(self, shortlist: pl.DataFrame, ideas: pl.DataFrame, most: int = CLOSEST) -> pl.DataFrame:
        calls = replace(self.calls, table=IDEA_EMBEDDINGS.name)
        return find_closest(self.study, calls, shortlist, ideas, self.library.paper_embeddings, most)

    def entries(self, shortlist: pl.DataFrame, ideas: pl.DataFrame, shown: pl.DataFrame) -> list[Entry]:
        """`shown` is `shortlist_papers` or, before attribution, `literature_sets`."""
        names = names_of_parts(self.study.ideas.form)
        return entries(shortlist, ideas, shown, self.closest(shortlist, ideas), self.library.papers, names)

    def save(self, listed: Sequence[Entry]) -> None:
        """Adds the ideas that the Markdown file lacks, renews the papers of the others, and notes all as shown."""
        if not listed:
            return
        key_of = self.bibliography.key_of
        text = read_page(self.markdown) or self.opening(self.markdown, listed[0].topic, self.notes)
        for entry in with_searches(listed, self.named.searches):
            text = with_entry(text, entry, key_of, printable)
        self.write(self.markdown, text)
        self.ideation.note(self.calls.home, {entry.number: entry.idea_id for entry in listed})

    def renew(self, listed: Sequence[Entry]) -> None:
        """As `save`, but an idea that the reader has deleted stays so."""
        page = read_page(self.markdown)
        self.save([entry for entry in listed if entry.idea_id in page])

    @staticmethod
    def opening(page: Path, title: str, notes: Sequence[str]) -> str:
        return printable(opening(title, page.with_suffix(".bib").name, notes))

    def write(self, page: Path, text: str) -> None:
        """In this order, so that no interrupt leaves a key that nothing resolves."""
        bib = page.with_suffix(".bib")
        self.named.save(self.calls.home, self.study.name)
        _write(bib, self.bibliography.bibtex(cited_keys(text), read_page(bib)))
        _write(page, text)


def read_page(path: Path) -> str:
    """Whatever bytes a reader's editor has put there are written back as they were."""
    return path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""


def _write(path: Path, text: str) -> None:
    if not path.exists() or text != read_page(path):
        with replacing(path.resolve(), alone=True) as draft:
            draft.write_bytes(text.encode(errors="surrogateescape"))
