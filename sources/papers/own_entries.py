"""What a user's own file says of its papers: their citation keys and, in BibTeX, their whole entries."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
from bibtexparser.entrypoint import parse_string

from ..files.formats import opened
from .bibtex import WrittenEntry, written_entries
from .entries import whole
from .paper_files import read_keyed

# What both BibTeX and Pandoc take, and no Markdown reads as markup.
_USABLE_KEY = r"^[\p{L}\p{N}_.:;?!'()/@+=&-]+$"
_PARENT_FIELDS = ("crossref", "xref", "xdata")
_DETAILS = ("title", "doi", "authors", "published", "abstract", "venue")


@dataclass(frozen=True)
class BibFile:
    """The entries of a BibTeX text, each of which can be copied by itself."""

    entries: list[WrittenEntry]
    macros: Mapping[str, str]
    preambles: list[str]

    @classmethod
    def of(cls, source: str) -> "BibFile":
        macros: dict[str, str] = {}
        entries = written_entries(source, macros)
        blocks = parse_string(source, parse_stack=[]).preambles if "@preamble" in source.lower() else ()
        return cls(entries, macros, [block.raw for block in blocks if block.raw])

    @cached_property
    def by_key(self) -> dict[str, WrittenEntry]:
        """By the key in lower case. As in BibTeX, the first entry of a key counts."""
        return {entry.key.lower(): entry for entry in reversed(self.entries) if entry.key and not entry.fault}

    def copied(self, entry: WrittenEntry, key: str) -> str:
        """As written, but under that key, and with the file's macros filled in."""
        text = entry.raw
        for name, (start, end) in sorted(entry.spans.items(), key=lambda span: span[1], reverse=True):
            if any(piece.strip().lower() in self.macros for piece in text[start:end].split("#")):
                text = f"{text[:start]}{{{entry.fields.get(name, '')}}}{text[end:]}"
        if entry.key == key:
            return text
        return re.sub(r"([{(])(?:[^,=]*,)?", lambda head: f"{head[1]}{key},", text, count=1)

    def parents(self, entry: WrittenEntry) -> list[WrittenEntry]:
        """Those that it takes fields from, as a chapter does from its volume."""
        keys = (key.strip().lower() for name in _PARENT_FIELDS for key in entry.fields.get(name, "").split(","))
        return [self.by_key[key] for key in keys if key in self.by_key]


@dataclass(frozen=True)
class OwnFile:
    """`records` are those of `read_keyed`. A key that is unusable, or that an earlier record has, is null."""

    name: str
    records: pl.DataFrame
    bib: BibFile | None

    @classmethod
    def read(cls, path: Path) -> "OwnFile":
        records, bib = read_keyed(path), None
        if records["is_bibtex"].any():
            with opened(path) as text:
                bib = BibFile.of(whole(path, text))
        key = pl.col("key")
        usable = key.str.contains(r"\w") & key.str.contains(_USABLE_KEY) & key.str.to_lowercase().is_first_distinct()
        return cls(path.name, records.with_columns(key=pl.when(usable).then(key)), bib)

    def record_of(self, paper: Mapping[str, Any]) -> dict[str, Any] | None:
        """Of a row of `papers`. A work that the file has twice goes by the record that is most like the row."""
        names = [pl.col(column) == paper["paper_id"] for column in ("arxiv_id", "own_id")]
        named = pl.any_horizontal(names).fill_null(False)
        alike = self.records.with_columns(named=named).filter(named | (pl.col("title") == paper["title"]))

        def likeness(record: dict[str, Any]) -> list[bool]:
            return [record["named"], *(record[name] == paper[name] for name in _DETAILS), bool(record["key"])]

        return max(alike.to_dicts(), key=likeness, default=None) if paper["source"] == self.name else None
