"""A user's files of citations and of citing sentences, and the links between the corpus's papers that they become."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from ...studies.errors import IdeatraceError, counted
from ..fields.identifiers import canonical, read_ids
from ..files.formats import read_sheet
from ..files.sheet import Layout, shortened
from .records import Links

_ENDS = ("citing_id", "cited_id")
_BASE = 2**32


def _headings(end: str, *others: str) -> tuple[str, ...]:
    endings = ("_id", "", "_paper_id", "_paper", "_arxiv_id", "_doi")
    return (*(end + ending for ending in endings), *(other + ending for other in others for ending in ("_id", "")))


CITATION_FILE = Layout(
    kind="citations",
    headings={
        "citing_id": _headings("citing", "citer", "source", "src", "from"),
        "cited_id": _headings("cited", "reference", "target", "dst", "to"),
    },
    required=("citing_id", "cited_id"),
    identifiers=("citing_id", "cited_id"),
    most_rows=100_000_000,
)


CONTEXT_FILE = replace(
    CITATION_FILE,
    kind="citing sentences",
    headings={**CITATION_FILE.headings, "sentence": ("sentence", "citing_sentence", "context", "contexts", "text")},
    required=(*CITATION_FILE.required, "sentence"),
    most_rows=10_000_000,
)


def read_citations(path: Path) -> Links:
    sheet = read_sheet(path, CITATION_FILE)
    return Links(str(path), pl.DataFrame([read_ids(sheet, column) for column in CITATION_FILE.required]))


def read_citing_sentences(path: Path) -> pl.DataFrame:
    """Distinct rows of `citing_id`, `cited_id` and `sentence`, in the file's order, without empty sentences."""
    sheet = read_sheet(path, CONTEXT_FILE)
    ends = [read_ids(sheet, end) for end in CITATION_FILE.required]
    sentences = sheet.text("sentence")
    for end in ends:
        sheet.refuse(sentences, end.is_null() & sentences.is_not_null(), f"has no {end.name}; give it one")
    rows = pl.DataFrame([*ends, sentences]).with_columns(canonical(pl.col(end.name)) for end in ends)
    return rows.drop_nulls().unique(maintain_order=True)


def link(sources: Mapping[int, Links], aliases: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Distinct citations between two different papers, in order. `sources` are keyed as `origin` is in `aliases`."""
    if sum(links.rows.height for links in sources.values()) > CITATION_FILE.most_rows:
        raise IdeatraceError(
            f"corpus.sources: together they hold more than {CITATION_FILE.most_rows:,} citations, the limit; "
            "leave out a file of citations, or select fewer"
        )
    # Papers are numbered in the order of their ids, so that a citation is one integer while it is sorted.
    papers = aliases.select(pl.col("paper_id").unique().sort()).with_row_index("number").rechunk()
    aliases = aliases.join(papers, on="paper_id")
    rows = pl.concat([pl.Series(dtype=pl.UInt64), *(_resolved(links, aliases, at) for at, links in sources.items())])
    inside = rows.drop_nulls()
    between = inside.filter(inside // _BASE != inside % _BASE)
    distinct = between.sort().unique(maintain_order=True)
    for dropped, noun, reason in (
        (len(rows) - len(inside), "citation", " to or from a paper outside the corpus"),
        (len(inside) - len(between), "citation", " of a paper by itself"),
        (len(between) - len(distinct), "repeated citation", ""),
    ):
        if dropped:
            notes.append(f"Dropped {counted(dropped, noun)}{reason}.")
    notes.extend(f"There are no citations in {links.origin}." for links in sources.values() if links.rows.is_empty())
    ids = papers["paper_id"]
    return pl.DataFrame({"citing_id": ids.gather(distinct // _BASE), "cited_id": ids.gather(distinct % _BASE)})


def _resolved(links: Links, aliases: pl.DataFrame, origin: int) -> pl.Series:
    """Both ends as one number, or null. An id means what its own source means by it, else what all others agree on."""
    known = pl.concat(
        names.select("alias", "number").unique().unique("alias", keep="none")
        for names in (aliases.filter(origin=origin), aliases)
    ).unique("alias", keep="first")
    written = pl.concat([links.rows[end].unique().alias("written") for end in _ENDS]).unique().drop_nulls().to_frame()
    ids = written.with_columns(alias=canonical(pl.col("written"))).join(known, on="alias").select("written", "number")
    # replace_strict would build its table anew for each part of the rows.
    first, second = (
        links.rows.select(written=end).join(ids, on="written", how="left", maintain_order="left")["number"]
        for end in _ENDS
    )
    rows = first.cast(pl.UInt64) * _BASE + second
    if len(rows) and not rows.count() and not links.incidental:
        citing, cited = (shortened(value or "") for value in links.rows.row(0))
        raise IdeatraceError(
            f'{links.origin}: no row links two papers of the corpus. The first links "{citing}" to "{cited}", and '
            f'the papers have ids such as "{aliases["paper_id"].min()}"; use the same ids in both files'
        )
    return rows
