"""Searches for the prior work of each idea that is judged against it, and merges the hits into its evidence."""

from collections.abc import Sequence
from dataclasses import asdict

import polars as pl

from ...methods.matching.titles import title_key
from ...models.asking import PLANNED
from ...models.calls import Calls
from ...studies.schema import Study
from ...warehouse.tables.judging import NOVELTY_EVIDENCE, NOVELTY_SEARCHES
from ..judging import ideas_to_judge
from .hits import HITS, Found, Hit
from .indexed import search_index
from .local import corpus_shelf, library_shelf, search_shelf
from .queries import idea_queries
from .web import search_web

# For plans: the characters of an abstract that is still to be found.
TYPICAL_ABSTRACT = 1200


def search_prior_work(study: Study, calls: Calls, papers: pl.DataFrame, ideas: pl.DataFrame) -> pl.DataFrame:
    """The rows of `novelty_searches`. In a plan, a search still to come has placeholders for hits."""
    judging = study.judging
    if judging is None or not judging.searches:
        return pl.DataFrame(schema=NOVELTY_SEARCHES.schema)
    search = judging.search
    rubrics = (rubric for rubric in judging.rubrics if rubric.against == "prior_work")
    ideas = pl.concat(ideas_to_judge(ideas, rubric, rubric.per_cell, study.seed) for rubric in rubrics)
    ideas = ideas.unique("idea_id", maintain_order=True)
    if search.place == "web":
        found = search_web(judging, study.prompts, calls, ideas)
    else:
        queries = idea_queries(judging, study.prompts, calls, ideas)
        asked = list(dict.fromkeys(query for own in queries.values() if isinstance(own, list) for query in own))
        answers = _answers(study, calls, papers, asked) if asked else {}
        found = {name: [answers[q] for q in own] if isinstance(own, list) else [own] for name, own in queries.items()}
    rows = []
    for name, own in found.items():
        for number, one in enumerate(own, 1):
            if one.failure == PLANNED:
                titles = (f"{PLANNED} {name} {rank}" for rank in range(search.hits))
                one = Found(one.query, tuple(Hit(title, title, "a" * TYPICAL_ABSTRACT) for title in titles))
            status = one.failure or ("ok" if one.hits else "empty")
            counts = (None, None, None) if one.failure else (len(one.hits), one.left_out, one.unreadable)
            hits = HITS.dump_json(one.hits).decode()
            rows.append((name, number, search.place, one.query, search.before, status, *counts, hits, one.detail))
    return pl.DataFrame(rows, NOVELTY_SEARCHES.schema, orient="row")


def merge_evidence(searches: pl.DataFrame, limit: int) -> pl.DataFrame:
    """Each query's first hit, then each one's second, and so on, with every work once.

    An idea gets none while one of its searches has failed: the missing hits might be those that anticipate it.
    """
    whole = searches.filter(pl.col("hits").is_not_null().all().over("idea_id"))
    rows = []
    for (name,), own in whole.group_by("idea_id", maintain_order=True):
        ranked = {
            (place, number): hit
            for number, found in own.select("number", "found").rows()
            for place, hit in enumerate(HITS.validate_json(found))
        }
        seen: set[str] = set()
        kept = []
        for (_, number), hit in sorted(ranked.items()):
            # A preprint and its published version differ in id.
            names = {hit.work_id, title_key(hit.title)} - {""}
            if not names & seen:
                kept.append(asdict(hit) | {"idea_id": name, "rank": len(kept) + 1, "number": number})
            seen |= names
        rows += kept[:limit]
    return pl.DataFrame(rows, NOVELTY_EVIDENCE.schema)


def _answers(study: Study, calls: Calls, papers: pl.DataFrame, queries: Sequence[str]) -> dict[str, Found]:
    assert study.judging
    search = study.judging.search
    if search.place == "semantic_scholar" or search.place == "openalex":
        return search_index(calls, study.services, search.place, search, queries)
    assert study.embedder
    shelf = corpus_shelf(papers) if search.place == "corpus" else library_shelf(calls)
    return search_shelf(calls, study.embedder, search, shelf, queries)
