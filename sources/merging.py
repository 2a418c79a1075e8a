"""Finds the records that are one work, and makes one paper of them."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ..studies.errors import IdeatraceError
from .identifiers import arxiv_id
from .records import counted
from .sheet import shortened

MOST_RECORDS = 5_000_000
_SAME_TITLE = 85
_ARXIV_DOI = "10.48550/arxiv."
_DESCRIPTION = pl.concat_str("words", pl.col("authors").list.join(";"), "abstract", "published", ignore_nulls=True)


@dataclass(frozen=True)
class Works:
    """`aliases` has a row per `alias` that a source (`origin`, its place in the list) uses for a `paper_id`.

    `duplicates` has the `paper_id`, `place` and `title` of each record of a paper that has more than one.
    """

    papers: pl.DataFrame
    aliases: pl.DataFrame
    duplicates: pl.DataFrame


def require_within_limit(records: int) -> None:
    if records > MOST_RECORDS:
        raise IdeatraceError(
            f"corpus.sources: together they hold more than {MOST_RECORDS:,} records of papers, the limit; "
            "leave out a source, or select fewer"
        )


def merge(sources: list[pl.DataFrame], notes: list[str]) -> Works:
    """The papers of all sources' records, by id. Row order within a source has no effect on the result."""
    require_within_limit(sum(source.height for source in sources))
    of_arxiv = pl.col("doi").str.starts_with(_ARXIV_DOI)
    records = (
        pl.concat(source.with_columns(origin=pl.lit(origin, pl.Int32)) for origin, source in enumerate(sources))
        .with_row_index("record")
        .with_columns(work="record", words=_words(pl.col("title")))
        .with_columns(words=pl.when(pl.col("words") != "").then("words").otherwise("title"))
        .with_columns(
            pl.col("arxiv_id").fill_null(arxiv_id(pl.when(of_arxiv).then("doi"))),
            doi_key=pl.when(~of_arxiv).then("doi"),
        )
    )
    # Most records share nothing with any other, and need no closer look.
    signs = [records[sign] for sign in ("arxiv_id", "doi_key", "own_id", "words")]
    alike = pl.select(pl.any_horizontal(sign.is_not_null() & sign.is_duplicated() for sign in signs)).to_series()
    if len(places := alike.arg_true()):
        keys = _with_works(records[places].drop("record").with_row_index("record").with_columns(work="record"), notes)
        records = records.with_columns(
            records["work"].scatter(places, places.gather(keys["work"])),
            records["doi_key"].scatter(places, keys["doi_key"]),
        )
    papers = _with_ids(_one_row_per_work(records))
    if duplicates := records.height - papers.height:
        notes.append(f"Merged {counted(duplicates, 'duplicate record')}, leaving {counted(papers.height, 'paper')}.")
    aliases = (
        records.select("origin", "work", "arxiv_id", "own_id", "doi_key")
        .join(papers.select("work", "paper_id"), on="work")
        .select("origin", "paper_id", alias=pl.concat_list("arxiv_id", "own_id", "doi_key", "paper_id"))
        .explode("alias")
        .drop_nulls()
        .unique()
    )
    repeated = (
        records.select("record", "work", "place", "title")
        .filter(pl.col("work").is_duplicated())
        .join(papers.select("work", "paper_id"), on="work")
        .sort("paper_id", "record")
        .select("paper_id", "place", "title")
    )
    return Works(papers.sort("paper_id"), aliases, repeated)


def _words(text: pl.Expr) -> pl.Expr:
    plain = text.str.normalize("NFKD").str.replace_all(r"[\x{300}-\x{36F}]", "").str.to_lowercase()
    return plain.str.replace_all(r"[^\p{L}\p{M}\p{N}+]+", " ").str.strip_chars()


def _with_works(records: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Gives the records of one work the same `work`, going from the surest sign to the least sure."""
    records = _joined(records, "arxiv_id")

    # Publishers give a whole volume's DOI to each of its chapters, so a DOI alone does not settle it.
    chapters = pl.lit(_titles_differ(records, "doi_key", "origin")) & _differs("work", "doi_key", "origin")
    shared = records.select(_differs("arxiv_id", "doi_key") | chapters).to_series()
    shared_dois = records["doi_key"].filter(shared).drop_nulls().unique()
    if len(shared_dois):
        notes.append(
            f"Found {counted(len(shared_dois), 'DOI')} given to more than one paper, such as {shared_dois.min()}; "
            "those papers were kept apart."
        )
    records = records.with_columns(doi_key=pl.when(~pl.col("doi_key").is_in(shared_dois.implode())).then("doi_key"))
    records = _joined(records, "doi_key")

    # Two files may number their rows alike.
    same_id = ~_titles_differ(records, "own_id")
    records = _joined(records, "own_id", where=pl.lit(same_id) & ~_differs("arxiv_id", "own_id"))
    _refuse_reused_ids(records.filter(pl.col("own_id").is_not_null(), _differs("work", "origin", "own_id")))

    repeated = records.filter(pl.col("words").is_duplicated()).with_columns(
        text=_words(pl.col("abstract")), names=_words(pl.col("authors").list.join(" ")).str.extract_all(r"\w{2,}")
    )
    records = records.join(repeated.select("record", "text", "names"), on="record", how="left", maintain_order="left")
    records = _joined(records, "words", "text")
    # A row that is repeated whole is one work, even under a title that other works have too.
    unnamed = pl.all_horizontal(pl.col("arxiv_id", "own_id", "doi_key").is_null())
    records = _joined(records.with_columns(whole=pl.when(unnamed).then(_DESCRIPTION)), "whole")
    named = pl.col("names").list.len() > 0
    lead = pl.col("names").filter(named).sort_by(pl.col("names").filter(named).list.join(" ")).first()
    leads = repeated.group_by("words").agg(lead=lead)
    records = records.join(leads, on="words", how="left", maintain_order="left").with_columns(
        work_arxiv=pl.col("arxiv_id").min().over("work"),
        work_doi=pl.col("doi_key").min().over("work"),
        strangers=named & (pl.col("names").list.set_intersection("lead").list.len() == 0),
        numbered_apart=_differs("own_id", "origin", "words"),
    )
    apart = (pl.col("strangers") | pl.col("numbered_apart")).any().over("words")
    return _joined(records, "words", where=~(apart | _differs("work_arxiv", "words") | _differs("work_doi", "words")))


def _differs(column: str, *within: str) -> pl.Expr:
    return (pl.col(column).min().over(within) != pl.col(column).max().over(within)).fill_null(False)


def _titles_differ(records: pl.DataFrame, *key: str) -> pl.Series:
    """Whether a record's group, by `key`, holds titles that are not versions of one another."""
    unlike = (
        records.select("record", "words", *key)
        .drop_nulls(key)
        .with_columns(first=pl.col("words").min().over(key))
        .filter(pl.col("words") != pl.col("first"))
    )
    if not unlike.is_empty():
        scores = process.cpdist(unlike["words"].to_list(), unlike["first"].to_list(), scorer=fuzz.token_set_ratio)
        # "Part 1" and "Part 2" are alike in all but what tells them apart.
        numbers = [pl.col(column).str.extract_all(r"\d+").list.join(" ") for column in ("words", "first")]
        unlike = unlike.filter(pl.lit(pl.Series(scores < _SAME_TITLE)) | (numbers[0] != numbers[1]))
    return records["record"].is_in(records.join(unlike, on=key, how="semi")["record"].implode())


def _joined(records: pl.DataFrame, *key: str, where: pl.Expr | bool = True) -> pl.DataFrame:
    """Makes one work of the records that share `key`, and of all that were already one with them."""
    links = records.filter(where).drop_nulls(key).select("work", other=pl.col("work").min().over(key))
    size = records.height
    ends = (links["work"].to_numpy(), links["other"].to_numpy())
    labels = connected_components(csr_array((np.ones(links.height, bool), ends), shape=(size, size)), directed=False)[1]
    return records.with_columns(work=pl.Series(labels[records["work"].to_numpy()], dtype=pl.UInt32))


def _refuse_reused_ids(clashes: pl.DataFrame) -> None:
    if not clashes.is_empty():
        same = clashes.filter(own_id=clashes["own_id"][0]).unique("work", keep="first", maintain_order=True)
        first, second = same.head(2).iter_rows(named=True)
        raise IdeatraceError(
            f'{second["place"]}: the id "{shortened(second["own_id"])}" of "{shortened(second["title"])}" is also '
            f'that of "{shortened(first["title"])}" ({first["place"]}); give each paper an id of its own'
        )


def _one_row_per_work(records: pl.DataFrame) -> pl.DataFrame:
    """Each field from the first record that has it: the earlier source, the later version, the longer abstract."""
    fields = ["place", "title", "words", "abstract", "published", "venue", "own_id", "doi_key", "source"]
    repeated = pl.col("work").is_duplicated()
    tie_breaks = [pl.col(name) for name in ("published", "title", "abstract", "venue", "own_id", "doi", "source")]
    merged = (
        records.filter(repeated)
        .sort(
            "origin",
            -pl.col("version"),
            -pl.col("abstract").str.len_chars().cast(pl.Int64),
            -pl.col("authors").list.len().cast(pl.Int64),
            *tie_breaks,
            pl.col("authors").list.join(";"),
            nulls_last=True,
        )
        .group_by("work")
        .agg(
            pl.col(fields).drop_nulls().first(),
            pl.col("arxiv_id").min(),
            pl.col("citation_count").max(),
            doi=pl.coalesce(pl.col("doi_key").drop_nulls().first(), pl.col("doi").drop_nulls().first()),
            authors=pl.col("authors").filter(pl.col("authors").list.len() > 0).first(),
        )
        .with_columns(pl.col("authors").fill_null([]))
    )
    return pl.concat([records.filter(~repeated).select(merged.columns), merged])


def _with_ids(papers: pl.DataFrame) -> pl.DataFrame:
    papers = papers.with_columns(paper_id=pl.coalesce("arxiv_id", "own_id", "doi_key"))
    _refuse_reused_ids(
        papers.filter(pl.col("paper_id") == pl.col("own_id")).filter(pl.col("paper_id").is_duplicated()).sort("place")
    )
    # Different works under one title need more than the title to tell them apart.
    nameless = papers["paper_id"].is_null()
    if not nameless.any():
        return papers
    basis = pl.when(pl.lit(papers["words"].is_duplicated().filter(nameless))).then(_DESCRIPTION).otherwise("words")
    unnamed = papers.filter(nameless).select(basis=basis)
    hashes = pl.Series(
        [f"title:{sha256(text.encode()).hexdigest()[:16]}" for text in unnamed["basis"]], dtype=pl.String
    )
    return papers.with_columns(papers["paper_id"].scatter(nameless.arg_true(), hashes))
