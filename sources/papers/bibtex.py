"""BibTeX and BibLaTeX files."""

import logging
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TextIO

from bibtexparser import model
from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import split_multiple_persons_names

from ...studies.errors import counted
from ..fields.markup import without_html
from ..fields.tex import unicode_name, unicode_text
from ..files.sheet import Sheet, shortened
from .entries import Entry, best_url, cited_count, loose_date, noted_doi, own_mentions, sheet_of, whole

VENUE_FIELDS = ("journal", "journaltitle", "booktitle", "eventtitle")
_INHERITED = (*VENUE_FIELDS, "year", "month", "day", "date")
_SHOWN = ("title", "author", "year", *VENUE_FIELDS)
_ADVICE = "check its braces, quotation marks and commas"
_HEAD = re.compile(r"@?([A-Za-z]+)\s*[{(]\s*(?:([^\s,={}]+)(?=\s*,|\s+[\w-]+\s*=))?")
_KEYLESS = re.compile(r"(?i)(@(?!string|comment|preamble)[a-z]+)[a-z]([ \t]*[{(])(?=\s*[\w-]+\s*=\s*[{\"\d])")
_STRAY = re.compile(r'(?im)^[ \t,]*(?:@(?!comment)[a-z]+\b.*,|(?:title|author|year|doi|abstract)\s*=\s*[{"\d]).*')
# What it logs is told here, with the line.
logging.getLogger("bibtexparser").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class WrittenEntry:
    """`raw` is `source[start : start + len(raw)]`, comments included, and begins on `line`, counted from 1.

    `fields` are the values that are not empty, by lower-case name: macros are filled in, and TeX is as written.
    `spans` says where in `raw` each field's value stands, with its braces or quotation marks.
    `fault` says why the entry cannot be read, in whole or in part.
    """

    line: int
    start: int
    raw: str
    kind: str
    key: str | None
    fields: dict[str, str] = field(default_factory=dict)
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)
    undefined_macros: frozenset[str] = frozenset()
    fault: str | None = None


def is_bibtex(head: str) -> bool:
    return re.search(r"(?:^|[\r\n])[ \t]*@[A-Za-z]+\s*[{(](?:[^\r\n,={}]*,)?\s*[\w-]+\s*=", head) is not None


def read_bibtex(path: Path, text: TextIO) -> Sheet:
    """A row for each of `written_entries`, in their order."""
    entries = written_entries(whole(path, text))
    by_key = {entry.key.lower(): entry.fields for entry in reversed(entries) if entry.key}
    notes = []
    if undefined := {name for entry in entries for name in entry.undefined_macros}:
        notes.append(
            f"{path.name} uses {counted(len(undefined), 'macro')} that no @string defines, such as {min(undefined)}; "
            "the name stands for the text."
        )

    def row(entry: WrittenEntry) -> Entry:
        if entry.fault:
            return Entry(entry.line, cite_key=entry.key, written=entry.raw, fault=entry.fault)
        return replace(_entry(entry.line, _inherited(entry.fields, by_key) | entry.fields), cite_key=entry.key)

    return replace(sheet_of(path, map(row, entries), notes=notes), is_bibtex=True)


def written_entries(source: str, macros: dict[str, str] | None = None) -> list[WrittenEntry]:
    """Every entry, in order, with repeated keys and broken ones. `macros` gains those that the source defines."""
    macros = {} if macros is None else macros
    # Only blanks and a comma take the place of other characters, so that every position is also the source's.
    masked = _KEYLESS.sub(r"\1\2,", _uncommented(source.replace("\r\n", " \n").replace("\r", "\n")))
    masked = masked.replace("\ufeff", " ").replace("\xa0", " ")
    blocks = list(_blocks(masked))
    # Files that were joined end to end may define a macro after its use, or again.
    for _, _, block in reversed(blocks):
        if isinstance(block, model.String):
            macros[block.key.lower()] = _value(block.value, macros, set()) or ""
    entries: list[WrittenEntry] = []
    line, counted_to = 1, 0
    for start, end, block in blocks:
        line, counted_to = line + masked.count("\n", counted_to, start), start
        raw = source[start:end]
        head = _HEAD.match(raw)
        entry = WrittenEntry(line, start, raw, head[1].lower() if head else "", head[2] if head else None)
        if isinstance(block, model.Entry):
            entries.append(_with_fields(entry, block, masked[start:end], macros))
        elif isinstance(block, model.String) and (value := _value(block.value, macros, set())) is not None:
            macros[block.key.lower()] = value
        elif isinstance(block, model.ImplicitComment):
            advice = "check the @ and the braces of its entry, or put % before the line"
            entries.append(replace(entry, fault=f'"{shortened(raw.splitlines()[0])}" is outside any entry; {advice}'))
        else:
            entries.append(replace(entry, fault=f'the entry "{shortened(raw)}" cannot be read; {_ADVICE}'))
    return entries


def cited_entries(source: str, keys: Collection[str]) -> dict[str, Entry]:
    """The entries with these lower-case keys, as far as they can be read. No other is parsed, as there may be many."""
    macros: dict[str, str] = {}
    written: dict[str, str] = {}

    def fields(chunk: str) -> dict[str, str]:
        return next((entry.fields for entry in written_entries(chunk, macros)), {})

    for chunk in re.split(r"(?m)(?:^[ \t]*|(?<=\})[ \t]*)(?=@[A-Za-z]+\s*[{(])", source):
        if head := re.match(r"@([A-Za-z]+)\s*[{(]\s*([^\s,]*)", chunk):
            if head[1].lower() == "string":
                fields(chunk)
            elif head[2] and head[1].lower() not in ("comment", "preamble"):
                written.setdefault(head[2].lower(), chunk)
    entries = {}
    for key in keys:
        if own := fields(written.get(key, "")):
            parent = own.get("crossref", "").strip().lower()
            entries[key] = _entry(0, _inherited(own, {parent: fields(written.get(parent, ""))}) | own)
    return entries


def _uncommented(source: str) -> str:
    """With blanks for % comments outside values, which the parser would read as entries or as parts of field names."""
    kept, start, depth, quoted = [], 0, 0, False
    for mark in re.finditer(r'(?m)\\.|[{}"]|(?<![^\s,\ufeff])%|^[ \t]*@(?=\w+[ \t]*[{(])', source):
        if mark.start() < start:
            continue
        if mark[0] == "%" and depth <= 1 and not quoted:
            end = found if (found := source.find("\n", mark.start())) >= 0 else len(source)
            kept += source[start : mark.start()], " " * (end - mark.start())
            start = end
        # An entry that lacks a brace ends where the next begins.
        depth = 0 if mark[0].lstrip() == "@" else max(0, depth + (mark[0] == "{") - (mark[0] == "}"))
        quoted = depth > 0 and quoted != (mark[0] == '"' and depth == 1)
    return "".join([*kept, source[start:]])


def _blocks(masked: str) -> Iterator[tuple[int, int, model.Block]]:
    """The start and end of each entry, macro and broken entry, and of loose text that should be part of an entry."""
    blocks, starts, at = parse_string(masked, parse_stack=[]).blocks, [], 0
    for block in blocks:
        starts.append(masked.index(block.raw or "", at))
        # The parser may give the mark at which a block failed to the next one too.
        at = starts[-1] + (1 if type(block) is model.ParsingFailedBlock else len(block.raw or ""))
    starts.append(len(masked))
    taken = 0
    for place, block in enumerate(blocks):
        start, raw = starts[place], block.raw or ""
        while isinstance(block, model.DuplicateBlockKeyBlock | model.DuplicateFieldKeyBlock):
            block = block.ignore_error_block
        if isinstance(block, model.Entry | model.String):
            yield start, start + len(raw), block
        elif isinstance(block, model.ParsingFailedBlock):
            # What follows the fault comes as loose text.
            rest = any(isinstance(after, model.ImplicitComment) for after in blocks[place + 1 : place + 2])
            taken = starts[place + 1 + rest]
            yield start, start + len(masked[start:taken].rstrip()), block
        elif isinstance(block, model.ImplicitComment) and start >= taken and (stray := _STRAY.search(raw)):
            yield start + stray.start(), start + len(raw), block


def _with_fields(entry: WrittenEntry, block: model.Entry, masked: str, macros: dict[str, str]) -> WrittenEntry:
    fields: dict[str, str] = {}
    spans: dict[str, tuple[int, int]] = {}
    undefined: set[str] = set()
    fault, end = None, masked.find(",")
    for written in block.fields:
        name = written.key.lower()
        start = masked.index(written.value, masked.index("=", end) + 1)
        end = start + len(written.value)
        value = _value(written.value, macros, undefined if name in _SHOWN else set())
        # Scopus has "funding_text 1", but "pages year" has lost a value and a comma.
        if value is None or re.search(r'[{}"\n]', name) or {*name.split()[1:]} & {*_SHOWN, "doi", "abstract"}:
            fault = fault or f'the field "{shortened(name)}" of the entry cannot be read; {_ADVICE}'
        elif name not in fields:
            spans[name] = start, end
            if value.strip():
                fields[name] = value
    key = block.key or None
    return replace(entry, key=key, fields=fields, spans=spans, undefined_macros=frozenset(undefined), fault=fault)


def _value(written: str, macros: dict[str, str], undefined: set[str]) -> str | None:
    """The pieces that # joins, with macros filled in, which the parser does only for one alone; None if broken."""
    pieces: list[str] = []
    start, depth, quoted = 0, 0, False
    outside = ""
    for mark in re.finditer(r'\\.|[{}"#]|[^\\{}"#]+', written + "#"):
        if not depth and not quoted:
            outside += mark[0]
        if mark[0] == "#" and not depth and not quoted:
            pieces.append(written[start : mark.start()].strip())
            start = mark.end()
        depth += (mark[0] == "{") - (mark[0] == "}")
        quoted = quoted != (mark[0] == '"' and not depth)
    if not re.fullmatch(r'(?:\s*[{"]\s*#|[^{}"=#]*#)+', outside):
        return None
    bare = [piece for piece in pieces if not piece.startswith(("{", '"'))]
    undefined.update(piece for piece in bare if piece.lower() not in macros and piece[:1].isalpha())
    return "".join(macros.get(piece.lower(), piece) if piece in bare else piece[1:-1] for piece in pieces)


def _inherited(fields: dict[str, str], by_key: dict[str, dict[str, str]]) -> dict[str, str]:
    """The venue and date of the volume that `crossref` names. Its ids and abstract are not the chapter's."""
    parent = by_key.get(fields.get("crossref", "").strip().lower(), {})
    volume = {"booktitle": parent["title"]} if "title" in parent else {}
    return volume | {name: parent[name] for name in _INHERITED if name in parent}


def _entry(line: int, fields: dict[str, str]) -> Entry:
    def text(*names: str, keep_math: bool = False) -> str | None:
        written = next((fields[name] for name in names if name in fields), "")
        return unicode_text(without_html(written) or "", keep_math=keep_math) or None

    def verbatim(*names: str) -> list[str]:
        return [
            re.sub(r"\\url|\\textunderscore ?|[\\{}]", _underscore, fields[name]).strip()
            for name in names
            if name in fields
        ]

    urls = [
        url for value in verbatim("url", "ee", "howpublished", "bdsk-url-1") for url in value.split() if "://" in url
    ]
    note = "\n".join(verbatim("note", "annote"))
    # A book is known by its editors, but a chapter is not.
    editors = "" if fields.keys() & VENUE_FIELDS else fields.get("editor", "")
    authors = split_multiple_persons_names(" ".join(fields.get("author", editors).split()))
    return Entry(
        line,
        title=": ".join(filter(None, (text("title"), text("subtitle")))) if "title" in fields else None,
        abstract=text("abstract", keep_math=True),
        authors=[_in_parts(unicode_name(name)) for name in authors],
        published=loose_date(
            text("date") or " ".join(filter(None, (text("month"), text("day") if "month" in fields else None))),
            text("year"),
        ),
        venue=text(*VENUE_FIELDS),
        doi=next(iter(verbatim("doi")), None) or noted_doi(note),
        doi_inferred="doi" not in fields,
        url=best_url(urls),
        mentions=" ".join(
            [
                *(f"arxiv:{value}" for value in verbatim("eprint", "arxivid", "arxiv")),
                *verbatim("url", "ee", "howpublished", *VENUE_FIELDS, "volume", "number", "pages", "eid"),
                own_mentions(note),
            ]
        ),
        citation_count=text("times-cited") or cited_count(note),
    )


def _in_parts(name: str) -> str:
    """BibLaTeX may name each part, as in "family=Berg, given=Jan, prefix=van der"."""
    parts = {key: value.strip() for key, value in re.findall(r"([\w-]+) ?=([^,]+)", name)}
    if "family" not in parts:
        return name
    family = " ".join(filter(None, (parts.get("prefix"), parts["family"])))
    return ", ".join(filter(None, (family, parts.get("suffix"), parts.get("given"))))


def _underscore(markup: re.Match[str]) -> str:
    return "_" if "underscore" in markup[0] else ""
