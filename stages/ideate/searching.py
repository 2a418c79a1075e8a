"""Asks the indexes of papers for the works beyond the library that are closest to some ideas."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from ...models.calls import Calls
from ...models.embedding import embed
from ...sources.fields.identifiers import arxiv_id
from ...sources.services.results import Work
from ...studies.schema import Study, required
from ...studies.sections.corpus import IndexName
from ...studies.sections.judging import PriorSearch
from ...studies.services import title_of
from ...warehouse.records.named_papers import FoundPaper, Search
from ...warehouse.subjects import IDEATE_SEARCHES
from ..ideas import CLOSEST, idea_vectors
from ..judging import index_works, keyword_queries, shown_idea, work_names
from ..literature import paper_texts

INDEXES: tuple[IndexName, ...] = ("semantic_scholar", "openalex")
# From the title and from the core idea. Without a key, OpenAlex answers 100 searches a day.
QUERIES = 2


def search_ideas(study: Study, calls: Calls, ideas: pl.DataFrame, papers: pl.DataFrame) -> dict[str, Search]:
    """By `idea_id`. What failed is also among the `problems` of `calls`."""
    calls, embedder = replace(calls, table=IDEATE_SEARCHES), required(study.embedder)
    queries = {idea["idea_id"]: _queries(idea) for idea in ideas.to_dicts()}
    asked = [query for own in queries.values() for query in own]
    answers = {title_of(name): index_works(calls, study.services, name, PriorSearch(), asked) for name in INDEXES}
    ids = papers.select("title", "paper_id", "doi", arxiv=arxiv_id(pl.col("paper_id")))
    known = set[str]().union(*(work_names(*paper) for paper in ids.iter_rows()))
    vectors, searches = idea_vectors(calls, embedder, ideas, ["full"]), {}
    for idea_id, own in queries.items():
        given = [(index, answer[query]) for index, answer in answers.items() for query in own]
        works = [(index, work) for index, answer in given if isinstance(answer, list) for work in answer]
        rows = list(_distinct(works, known))
        texts = pl.DataFrame(rows, dict.fromkeys(("paper_id", "title", "abstract"), pl.String))
        cosines = [
            float(vectors[idea_id, "full"] @ np.array(vector))
            for batch in embed(calls, embedder, paper_texts(texts))
            for vector in batch["embedding"]
        ]
        found = [FoundPaper(**row, similarity=cosine) for row, cosine in zip(rows, cosines, strict=True)]
        searches[idea_id] = Search(
            papers=sorted(found, key=lambda paper: -paper.similarity)[:CLOSEST],
            answered=list(dict.fromkeys(index for index, answer in given if isinstance(answer, list))),
            failed=list(dict.fromkeys(index for index, answer in given if not isinstance(answer, list))),
        )
    return searches


def _queries(idea: dict[str, Any]) -> list[str]:
    # What a mechanism sets out to replace is not what to search for.
    proposed = idea | {"core_idea": re.sub(r"^Instead of [^,]*,", "", idea["core_idea"])}
    return list(dict.fromkeys(filter(None, keyword_queries(shown_idea(proposed)))))[:QUERIES]


def _distinct(works: Iterable[tuple[str, Work]], known: set[str]) -> Iterator[dict[str, Any]]:
    """Each work that is not known once, from a record with an abstract if there is one."""
    named = [(index, work, work_names(work.title, work.ids.arxiv_id, work.ids.doi)) for index, work in works]
    # One index may tie an id of the library's paper to a title, and the other give only that title.
    seen = set[str]().union(*(names for *_, names in named if names & known))
    for index, work, names in sorted(named, key=lambda one: not one[1].abstract):
        paper_id = work.ids.arxiv_id or work.ids.doi or work.ids.service_id
        if paper_id and (work.title or "").strip() and not names & seen:
            year = date(work.year, 1, 1) if work.year and 0 < work.year <= date.max.year else None
            yield {
                "paper_id": paper_id,
                "title": work.title,
                "abstract": work.abstract or "",
                "authors": work.authors,
                "published": work.published or year,
                "venue": work.venue,
                "doi": work.ids.doi,
                "source": index,
            }
        seen |= names
