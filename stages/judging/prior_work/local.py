"""Prior work by embedding, among the study's papers or the library's."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
import polars as pl

from ....models.asking import PLANNED
from ....models.calls import Calls, outage
from ....models.embedding import embed, fill_embeddings
from ....models.interface import Failure, Vectors
from ....sources.fields.identifiers import arxiv_id
from ....sources.library.shared import held_papers
from ....sources.services.results import Preprint
from ....studies.model_spec import ModelSpec
from ....studies.sections.judging import PriorSearch
from ....studies.shared_files import replacing
from ...corpus import own_corpus
from ...literature import paper_texts
from .hits import Hit, SearchResult, arxiv_url, hit_of

# `exact` says that the first of a month or year means that very day.
_COLLECTION = pl.Schema(
    {
        "work_id": pl.String,
        "title": pl.String,
        "abstract": pl.String,
        "published": pl.Date,
        "url": pl.String,
        "exact": pl.Boolean,
    }
)


def corpus_collection(papers: pl.DataFrame) -> pl.DataFrame:
    url = pl.coalesce(arxiv_url("") + arxiv_id(pl.col("paper_id")), "https://doi.org/" + pl.col("doi"))
    return own_corpus(papers).with_columns(work_id="paper_id", url=url, exact=False).select(_COLLECTION.names())


def library_collection(calls: Calls) -> pl.DataFrame:
    """The library as it was at the study's first search. Later papers would change its scores, and cost money."""
    path = calls.home.snapshot(calls.study).with_name("prior_work.parquet")
    if path.exists():
        return pl.read_parquet(path, glob=False, hive_partitioning=False)
    rows = {}
    for paper in held_papers(calls.home):
        if isinstance(paper, Preprint):
            hit = Hit(paper.arxiv_id, paper.title, paper.abstract, paper.submitted, arxiv_url(paper.arxiv_id))
        else:
            hit = hit_of(paper)
        if hit.title and hit.abstract:
            row = (hit.work_id, hit.title, hit.abstract, hit.published, hit.url, isinstance(paper, Preprint))
            rows.setdefault(hit.work_id, row)
    collection = pl.DataFrame(list(rows.values()), _COLLECTION, orient="row")
    if rows and calls.estimates is None:
        with replacing(path, alone=True) as draft:
            collection.write_parquet(draft)
    return collection


def search_collection(
    calls: Calls, embedder: ModelSpec, search: PriorSearch, collection: pl.DataFrame, queries: Sequence[str]
) -> dict[str, SearchResult]:
    """The nearest papers by cosine. Only those with an abstract, and early enough, are embedded."""

    def failed(failure: Failure) -> dict[str, SearchResult]:
        calls.problems.append(f"The {search.place} could not be searched for prior work: {failure.detail}.")
        return {query: SearchResult(query, failure=failure.status, detail=failure.detail) for query in queries}

    if collection.is_empty() and search.place == "library":
        return failed(Failure("unavailable", "it holds no paper yet; set judging.search.in to another place"))
    collection = collection.join(
        paper_texts(collection.rename({"work_id": "paper_id"})), left_on="work_id", right_on="paper_id"
    )
    early = (collection.filter(_latest_day() < search.before) if search.before else collection).sort("work_id")
    left_out = collection.height - early.height
    if early.is_empty():
        return {query: SearchResult(query, left_out=left_out, searched=0) for query in queries}
    try:
        keys = fill_embeddings(calls, embedder, [*queries, *early["text"]])
    except Exception as error:
        return failed(outage(error))
    lacking = set(calls.ledger.missing(keys))
    found = {query: SearchResult(query, failure=PLANNED) for query in queries}
    ready = [query for query, key in zip(queries, keys, strict=False) if key not in lacking]
    if not ready or lacking.intersection(keys[len(queries) :]):
        return found
    works = early.select(field.name for field in fields(Hit) if field.name in _COLLECTION)
    for query, rows, cosines in zip(ready, *_nearest(calls, embedder, ready, early, search.hits), strict=True):
        hits = (
            Hit(**works.row(row, named=True), similarity=round(float(cosine), 6))
            for row, cosine in zip(rows, cosines, strict=True)
        )
        found[query] = SearchResult(query, tuple(hits), left_out, searched=early.height)
    return found


def _latest_day() -> pl.Expr:
    """Files and indexes write an unknown month or day as the first. Null without a date."""
    day = pl.col("published")
    return (
        pl.when(pl.col("exact") | (day.dt.day() != 1))
        .then(day)
        .when(day.dt.month() == 1)
        .then(pl.date(day.dt.year(), 12, 31))
        .otherwise(day.dt.month_end())
    )


def _nearest(
    calls: Calls, embedder: ModelSpec, queries: Sequence[str], collection: pl.DataFrame, count: int
) -> tuple[list[list[int]], np.ndarray]:
    """Each query's best rows and their cosines, with one batch of papers in memory at a time."""

    def vectors(batch: pl.DataFrame) -> Vectors:
        return batch["embedding"].explode().to_numpy().reshape(batch.height, -1)

    # In float32, a cosine's last digits depend on the other queries, and a near tie would change paid prompts.
    asked = vectors(pl.concat(embed(calls, embedder, pl.DataFrame({"text": queries}).with_row_index()))).astype(float)
    rows, cosines = np.empty((len(queries), 0), int), np.empty((len(queries), 0))
    for batch in embed(calls, embedder, collection.select("text").with_row_index()):
        rows = np.hstack([rows, np.tile(batch["index"].to_numpy(), (len(queries), 1))])
        cosines = np.hstack([cosines, (asked @ vectors(batch).T).round(9)])
        best = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
        rows, cosines = np.take_along_axis(rows, best, 1), np.take_along_axis(cosines, best, 1)
    return rows.tolist(), cosines
