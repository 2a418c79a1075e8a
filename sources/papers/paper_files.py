"""A user's file of papers."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import TextIO

import polars as pl

from ...methods.matching.names import first_surname, share_an_author
from ...methods.matching.titles import is_heading, title_keys
from ...studies.errors import IdeatraceError, counted
from ..fields.authors import read_authors
from ..fields.counts import read_counts
from ..fields.dates import read_dates
from ..fields.identifiers import arxiv_id, arxiv_id_within, arxiv_version, doi, doi_within, read_ids, stated_doi
from ..fields.markup import cells_without_html, without_notices
from ..files.delimited import find_header
from ..files.formats import DELIMITED, JSON_LINES, PARQUET, explained, opened, read_sheet, read_workbook
from ..files.sheet import Layout, Sheet
from ..files.workbooks import WORKBOOKS
from .bibtex import is_bibtex, read_bibtex
from .endnote import is_endnote, is_xml, read_endnote, read_endnote_xml
from .exports import read_table
from .id_lists import is_id_list
from .json_documents import is_document, read_document, read_lines
from .pubmed import is_pubmed, read_pubmed
from .records import RECORD, STARTER, Links
from .ris import is_ris, read_ris
from .web_of_science import WEB_OF_SCIENCE, cited_ids, is_tagged, read_tagged

LONGEST_TEXT = 100_000
PAPER_FILE = Layout(
    kind="papers",
    headings={
        "id": ("paper_id", "id", "identifier", "corpus_id", "key"),
        "arxiv": ("arxiv_id", "arxiv", "arxiv_identifier", "eprint"),
        "doi": ("doi", "item_doi"),
        "url": ("url", "link", "entry_id", "primary_location.landing_page_url"),
        "title": ("title", "paper_title", "article_title", "document_title", "item_title", "display_name"),
        "abstract": ("abstract", "abstract_note", "paper_abstract", "summary", "abstracts"),
        "authors": (
            "authors",
            "author",
            "author(s)",
            "author_names",
            "author_list",
            "creators",
            "authorships.author.display_name",
            "authorships.raw_author_name",
        ),
        "published": (
            "published",
            "publication_date",
            "published_date",
            "date_published",
            "published_at",
            "pub_date",
            "date",
            "submitted",
        ),
        "year": ("year", "publication_year", "pub_year", "published_year"),
        "venue": (
            "venue",
            "journal",
            "conference",
            "publication_title",
            "source_title",
            "booktitle",
            "journal_ref",
            "journal_name",
            "journal_title",
            "primary_location.source.display_name",
            "primary_location.display_name",
            "host_venue.display_name",
        ),
        "citation_count": (
            "citation_count",
            "citations_count",
            "cited_by_count",
            "num_citations",
            "n_citations",
            "n_citation",
            "times_cited",
            "cited_by",
            "citations",
            "citing_works_count",
        ),
        "source": ("source",),
    },
    required=("title",),
    identifiers=("id", "arxiv", "doi"),
    most_rows=5_000_000,
)
# Each format's extensions, the sign of it in a file's head, and its reader.
_BIBLIOGRAPHIES = (
    ((".xml",), is_xml, read_endnote_xml),
    ((".ris",), is_ris, read_ris),
    ((".nbib", ".medline"), is_pubmed, read_pubmed),
    ((".ciw", ".isi"), is_tagged, read_tagged),
    ((".enw",), is_endnote, read_endnote),
    ((".bib", ".bibtex"), is_bibtex, read_bibtex),
)
_TEXTS = (*DELIMITED, *JSON_LINES, *(extension for extensions, _, _ in _BIBLIOGRAPHIES for extension in extensions))
_HEAD = 20_000
_NO_NAME = r"(?i)^(?:(?:\d+ )?others|et\.? al\.?)$"


def read_papers(path: Path, notes: list[str]) -> pl.DataFrame:
    """The file's records, in its order."""
    return _records(read_rows(path), notes).select(RECORD.names())


def read_keyed(path: Path) -> pl.DataFrame:
    """The file's records, each with its `row` among all of the file's, from 0, its citation `key`, and `is_bibtex`."""
    sheet = read_rows(path, given_key=("citation_key", "cite_key", "bibtex_key", "bib_key"))
    # Better BibTeX pins a key in Zotero's field Extra.
    pinned = sheet.text("extra").str.extract(r"(?i)(?:^| )(?:citation[ -]key|bibtex): *(\S+)", 1)
    keys = sheet.text("cite_key").fill_null(sheet.text("given_key")).fill_null(pinned)
    titled = (
        pl.DataFrame({"key": keys, "is_bibtex": sheet.is_bibtex})
        .with_row_index("row")
        .filter(sheet.text("title").is_not_null())
    )
    records = _records(sheet, []).select(RECORD.names())
    # A row of totals is the last.
    return records.hstack(titled.head(records.height))


def read_cited(path: Path) -> Links | None:
    """The references with a DOI or an arXiv id that a Web of Science export lists; None for any other file."""
    if path.suffix.lower() not in WORKBOOKS and not _may_list_references(path):
        return None
    sheet = read_rows(path)
    if sheet.text("cited").is_null().all():
        return None
    records = _records(sheet, [])
    rows = records.select(citing_id=pl.coalesce("arxiv_id", "own_id", "doi"), cited_id=cited_ids(pl.col("cited")))
    return Links(str(path), rows.explode("cited_id").drop_nulls("cited_id"), incidental=True)


def _may_list_references(path: Path) -> bool:
    if path.suffix.lower() not in (*DELIMITED, ".ciw", ".isi"):
        return False
    with opened(path) as text:
        head = text.read(_HEAD)
    return is_tagged(head) or bool(re.search(r"(?i)[\t,;|][ \"]*(?:CR|cited.references)[ \"]*[\t,;|\r\n]", head))


def read_rows(path: Path, keep_broken: bool = False, **more: tuple[str, ...]) -> Sheet:
    """Every row or entry of a file in any format, in order, those without a title included.

    `more` are the headings of further columns, which only tables have. A list of authors keeps its "others".
    With `keep_broken`, a BibTeX entry that cannot be parsed is a row with `cite_key`, `written` and `fault` alone.
    """
    sheet = _read_format(path, more)
    if not keep_broken and len(broken := sheet.text("fault").is_not_null().arg_true()):
        line, fault = sheet.rows["line", "fault"].row(broken[0])
        raise IdeatraceError(f"{path}, line {line}: {fault}")
    return sheet


def _read_format(path: Path, more: dict[str, tuple[str, ...]]) -> Sheet:
    extension, layout = path.suffix.lower(), replace(PAPER_FILE, headings={**PAPER_FILE.headings, **more})
    if is_id_list(path):
        raise IdeatraceError(
            f"{path}: holds ids only, with no titles; name it as a source of a study, which looks the ids up, or add "
            "a column named title"
        )
    if extension in PARQUET:
        return _without_html(read_sheet(path, layout))
    if extension in WORKBOOKS:
        return _without_html(read_workbook(path, lambda text: read_table(path, text, layout), layout, WEB_OF_SCIENCE))
    if extension not in _TEXTS:
        raise IdeatraceError(
            f"{path}: the extension names no format that can be read; save the papers as Parquet (.parquet), "
            "CSV (.csv, .tsv), Excel (.xlsx), JSON (.json, .jsonl), BibTeX (.bib), RIS (.ris), PubMed's format (.nbib) "
            "or EndNote's (.enw, .xml). A corpus may also be a folder of PDFs"
        )
    with opened(path) as text, explained(path):
        sheet = _read_text(path, text, layout)
        if text.encoding.lower().startswith("utf"):
            return sheet
        note = f"Read {path.name} as {text.encoding}. If its letters come out wrong, save it again as UTF-8."
        return replace(sheet, notes=(note, *sheet.notes))


def _read_text(path: Path, text: TextIO, layout: Layout) -> Sheet:
    extension = path.suffix.lower()
    if extension in JSON_LINES:
        document = extension == ".json" and is_document(text)
        text.seek(0)
        return _without_html((read_document if document else read_lines)(path, text, layout))
    head = text.read(_HEAD)
    text.seek(0)
    named = [(is_format, read) for extensions, is_format, read in _BIBLIOGRAPHIES if extension in extensions]
    # Exporters name all of these .txt, or as one another. A table, though, may hold a whole entry in a cell.
    if named or (extension == ".txt" and not _begins_with_header(head)):
        for is_format, read in (*named, *(bibliography[1:] for bibliography in _BIBLIOGRAPHIES)):
            if is_format(head):
                return read(path, text)
    return named[0][1](path, text) if named else _without_html(read_table(path, text, layout))


def _without_html(sheet: Sheet) -> Sheet:
    columns = ("title", "abstract", "venue", "authors")
    texts = [sheet.rows[column] for column in columns if sheet.rows.schema.get(column) == pl.String]
    return replace(sheet, rows=sheet.rows.with_columns(map(cells_without_html, texts)))


def _records(sheet: Sheet, notes: list[str]) -> pl.DataFrame:
    path = sheet.path
    notes.extend(sheet.notes)
    if _ends_with_total(sheet):
        notes.append(f"Left out the row of totals at {sheet.unit} {sheet.rows['line'][-1]} of {path.name}.")
        sheet = replace(sheet, rows=sheet.rows.head(-1))
    untitled = sheet.text("title").is_null()
    if untitled.all():
        raise IdeatraceError(f"{path}: holds no papers; it needs a row with a title for each")
    if untitled.any():
        notes.append(
            f"Left out {counted(int(untitled.sum()), 'row')} without a title from {path.name}, "
            f"starting at {sheet.unit} {sheet.rows['line'].filter(untitled)[0]}."
        )
        sheet = replace(sheet, rows=sheet.rows.filter(~untitled))
    cells = pl.DataFrame(
        [
            sheet.rows["line"],
            *(read_ids(sheet, column) for column in ("id", "arxiv")),
            *(
                sheet.text(column)
                for column in ("doi", "url", "title", "abstract", "venue", "source", "mentions", "cited")
            ),
            read_authors(sheet).list.filter(~pl.element().str.contains(_NO_NAME)),
            read_dates(sheet, "published").fill_null(read_dates(sheet, "year")),
            read_counts(sheet, "citation_count"),
        ]
    )
    refuse_long_texts(sheet, cells)
    written_dois = cells["doi"]
    if malformed := written_dois.count() - cells.select(doi_within(pl.col("doi")).count()).item():
        notes.append(f"Ignored {counted(malformed, 'value')} in the doi column of {path.name} that no DOI could be.")
    ids = [*(pl.col(column) for column in ("arxiv", "id", "doi", "url")), arxiv_id_within(pl.col("mentions"))]
    in_own_field = ~pl.lit(sheet.rows.get_column("doi_inferred", default=False))
    stated = pl.coalesce(
        pl.when(in_own_field).then(stated_doi(pl.col("doi"))), doi(pl.col("id")), stated_doi(pl.col("url"))
    )
    records = cells.with_columns(
        place=pl.format("{}, {} {}", pl.lit(str(path)), pl.lit(sheet.unit), "line"),
        arxiv_id=pl.coalesce(map(arxiv_id, ids)),
        version=pl.coalesce(map(arxiv_version, ids)),
        own_id=pl.coalesce(pl.when(arxiv_id(id_).is_null(), doi(id_).is_null()).then(id_) for id_ in (ids[1], ids[0])),
        doi=pl.coalesce(stated, doi_within(pl.col("doi")), doi_within(pl.col("url"))),
        doi_inferred=stated.is_null(),
        abstract=without_notices(pl.col("abstract")).replace("[No abstract available]", None),
        # An export of the starter corpus is still model-written, and keeps that label.
        source=pl.when(pl.col("source") == STARTER).then("source").otherwise(pl.lit(path.name)),
    )
    return _one_accession_per_work(records) if sheet.accessions else records


def refuse_long_texts(sheet: Sheet, rows: pl.DataFrame) -> None:
    for text in (rows["title"], rows["abstract"]):
        too_long = text.str.len_chars() > LONGEST_TEXT
        sheet.refuse(text, too_long, f"passes the limit of {LONGEST_TEXT:,} characters; shorten the {text.name}")


def _ends_with_total(sheet: Sheet) -> bool:
    last = replace(sheet, rows=sheet.rows.tail(1))
    return (
        last.text("title").str.contains(r"(?i)^(?:(?:grand )?totals?|sum):?$").any()
        and all(last.text(column).is_null().all() for column in ("abstract", "arxiv", "doi", "url", "venue"))
        and read_authors(last).list.len().sum() == 0
    )


def _one_accession_per_work(records: pl.DataFrame) -> pl.DataFrame:
    """A work that was saved twice has two numbers, and merging would take those for a sign of two works.

    So a record that nothing else joins to its twin, of the same title, first author and year, takes the twin's number.
    A preprint beside its published version, of any year, gives up its own.
    """
    title = pl.col("title_key")
    records = records.with_columns(title_key=title_keys(pl.col("title")))
    records = records.with_columns(author=_first_authors(records))
    author = pl.col("author")
    named = pl.col("doi").is_not_null() | pl.col("arxiv_id").is_not_null()
    settled = named | (pl.col("abstract").is_not_null() & pl.struct(title, "abstract").is_duplicated())
    twins = records.with_columns(
        settled=settled, twin=pl.concat_str(title, author, pl.col("published").dt.year(), separator=" ")
    )
    number = pl.col("own_id").sort_by(~pl.col("settled"), "own_id", nulls_last=True).drop_nulls().first().over("twin")
    twins = twins.with_columns(
        own_id=pl.when(pl.col("settled") | pl.col("twin").is_null()).then("own_id").otherwise(number),
        versions=pl.concat_str(title, author, separator=" "),
    )
    published_too = pl.col("versions").is_not_null() & pl.col("arxiv_id").is_null().any().over("versions")
    return twins.with_columns(own_id=pl.when(pl.col("arxiv_id").is_null() | ~published_too).then("own_id"))


def _first_authors(records: pl.DataFrame) -> pl.Series:
    """The first surname of each record that may have a twin. "Li, Wei" and "Li, Xin" are no twins."""
    surnames: list[str | None] = [None] * records.height
    groups: dict[tuple[str, str | None], dict[int, list[str]]] = defaultdict(dict)
    repeated = records.with_row_index("row").filter(pl.col("title_key").is_duplicated())
    for row, key, title, authors in repeated["row", "title_key", "title", "authors"].rows():
        if title and not is_heading(title):
            groups[key, first_surname(authors)][row] = authors[:1]
    for (_, surname), group in groups.items():
        if all(share_an_author(*pair) for pair in combinations({tuple(first) for first in group.values()}, 2)):
            for row in group:
                surnames[row] = surname
    return pl.Series(surnames, dtype=pl.String)


def _begins_with_header(head: str) -> bool:
    return "title" in PAPER_FILE.find(find_header(head.strip().splitlines()[:1], PAPER_FILE)[2])
