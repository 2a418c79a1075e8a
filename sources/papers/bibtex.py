"""BibTeX and BibLaTeX files."""

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from bibtexparser import model
from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import split_multiple_persons_names

from ...studies.errors import IdeatraceError, counted
from ..fields.tex import unicode_name, unicode_text
from ..files.sheet import Sheet, shortened
from .entries import Entry, best_url, cited_count, loose_date, own_mentions, sheet_of, whole, without_html

_VENUE = ("journal", "journaltitle", "booktitle", "eventtitle")
_INHERITED = (*_VENUE, "year", "month", "day", "date")
_SHOWN = ("title", "author", "year", *_VENUE)
_ADVICE = "check its braces, quotation marks and commas"
# What it logs is raised here, with the line.
logging.getLogger("bibtexparser").addHandler(logging.NullHandler())


def is_bibtex(head: str) -> bool:
    return re.search(r"(?:^|[\r\n])[ \t]*@[A-Za-z]+\s*[{(][^\s,]*\s*[,=]\s*[\w-]*\s*[={\"]", head) is not None


def read_bibtex(path: Path, text: TextIO) -> Sheet:
    macros: dict[str, str] = {}
    blocks = list(_blocks(path, _uncommented(whole(path, text))))
    undefined: set[str] = set()
    entries: list[tuple[int, dict[str, str]]] = []
    by_key: dict[str, dict[str, str]] = {}
    # Files that were joined end to end may define a macro after its use, or again.
    for line, block in [*(pair for pair in reversed(blocks) if isinstance(pair[1], model.String)), *blocks]:
        if isinstance(block, model.String):
            macros[block.key.lower()] = _value(f"{path}, line {line}", block.key, block.value, macros, set())
            continue
        fields: dict[str, str] = {}
        for field in block.fields:
            name = field.key.lower()
            value = _value(f"{path}, line {line}", name, field.value, macros, undefined if name in _SHOWN else set())
            if value.strip():
                fields.setdefault(name, value)
        entries.append((line, fields))
        by_key.setdefault(block.key.lower(), fields)
    notes = []
    if undefined:
        notes.append(
            f"{path.name} uses {counted(len(undefined), 'macro')} that no @string defines, such as {min(undefined)}; "
            "the name stands for the text."
        )
    return sheet_of(path, (_entry(line, _inherited(fields, by_key) | fields) for line, fields in entries), notes=notes)


def cited_entries(source: str, keys: Collection[str]) -> dict[str, Entry]:
    """The entries with these lower-case keys. Each is parsed alone, so that a broken one costs no other."""
    macros: dict[str, str] = {}
    written: dict[str, str] = {}

    def fields(chunk: str) -> dict[str, str]:
        found: dict[str, str] = {}
        with suppress(IdeatraceError):
            for _, block in _blocks(Path(), _uncommented(chunk)):
                if isinstance(block, model.String):
                    macros[block.key.lower()] = _value("", block.key, block.value, macros, set())
                    continue
                for field in block.fields:
                    with suppress(IdeatraceError):
                        if (value := _value("", field.key, field.value, macros, set())).strip():
                            found.setdefault(field.key.lower(), value)
        return found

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
    """Without % comments outside values, which the parser would read as entries or as parts of field names."""
    kept, start, depth, quoted = [], 0, 0, False
    for mark in re.finditer(r'\\.|[{}"]|(?<![^\s,])%', source):
        if mark.start() < start:
            continue
        if mark[0] == "%" and depth <= 1 and not quoted:
            kept.append(source[start : mark.start()])
            start = end if (end := source.find("\n", mark.start())) >= 0 else len(source)
        depth = max(0, depth + (mark[0] == "{") - (mark[0] == "}"))
        quoted = depth > 0 and quoted != (mark[0] == '"' and depth == 1)
    return "".join([*kept, source[start:]])


def _blocks(path: Path, source: str) -> Iterator[tuple[int, model.Entry | model.String]]:
    for block in parse_string(source, parse_stack=[]).blocks:
        line, raw = (block.start_line or 0) + 1, block.raw or ""
        while isinstance(block, model.DuplicateBlockKeyBlock | model.DuplicateFieldKeyBlock):
            block = block.ignore_error_block
        if isinstance(block, model.Entry | model.String):
            yield line, block
        elif isinstance(block, model.ParsingFailedBlock):
            raise IdeatraceError(f'{path}, line {line}: the entry "{shortened(raw)}" cannot be read; {_ADVICE}')
        elif isinstance(block, model.ImplicitComment) and (
            stray := re.search(r'(?im)^[ \t,]*(?:@[a-z]+\b.*,|(?:title|author|year|doi|abstract)\s*=\s*[{"\d]).*', raw)
        ):
            line += raw.count("\n", 0, stray.start())
            raise IdeatraceError(
                f'{path}, line {line}: "{shortened(stray[0])}" is outside any entry; check the @ and the braces of '
                "its entry, or put % before the line"
            )


def _value(place: str, name: str, written: str, macros: dict[str, str], undefined: set[str]) -> str:
    """The pieces that # joins, with macros filled in; the parser does that only for a macro that stands alone."""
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
    if not re.fullmatch(r'(?:\s*[{"]\s*#|[^{}"=#]*#)+', outside) or re.search(r'[\s{}"]', name):
        raise IdeatraceError(f'{place}: the field "{shortened(name)}" of the entry cannot be read; {_ADVICE}')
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

    urls = [url for value in verbatim("url", "ee", "howpublished") for url in value.split() if "://" in url]
    note = "\n".join(verbatim("note", "annote"))
    authors = split_multiple_persons_names(" ".join(fields.get("author", "").split()))
    return Entry(
        line,
        title=": ".join(filter(None, (text("title"), text("subtitle")))) if "title" in fields else None,
        abstract=text("abstract", keep_math=True),
        authors=[unicode_name(name) for name in authors],
        published=loose_date(
            text("date") or " ".join(filter(None, (text("month"), text("day") if "month" in fields else None))),
            text("year"),
        ),
        venue=text(*_VENUE),
        doi=next(iter(verbatim("doi")), None),
        url=best_url(urls),
        mentions=" ".join(
            [
                *(f"arxiv:{value}" for value in verbatim("eprint", "arxivid", "arxiv")),
                *verbatim("url", "ee", "howpublished", *_VENUE, "volume", "number", "pages", "eid"),
                own_mentions(note),
            ]
        ),
        citation_count=text("times-cited") or cited_count(note),
    )


def _underscore(markup: re.Match[str]) -> str:
    return "_" if "underscore" in markup[0] else ""
