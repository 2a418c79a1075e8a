"""Searches for the prior work of each idea that is judged against it, and merges the hits into its evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import polars as pl

from ....methods.matching.titles import title_key
from ....models.asking import PLANNED
from ....models.calls import Calls
from ....sources.fields.identifiers import arxiv_id
from ....studies.schema import Study, required
from ....studies.sections.judging import PriorSearch
from ....warehouse.tables.judging import NOVELTY_EVIDENCE, NOVELTY_SEARCHES
from ..scores import ideas_to_judge
from .hits import HITS, Hit, SearchResult
from .indexed import search_index
from .local import corpus_collection, library_collection, search_collection
from .queries import idea_queries
from .web import search_web

# For plans: the characters of an abstract that is still to be found.
TYPICAL_ABSTRACT = 1200


def search_prior_work(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    ideas: pl.DataFrame,
    literature_sets: pl.DataFrame,
    deferred: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """The rows of `novelty_searches`. In a plan, a search still to come has placeholders for hits.

    An idea's own papers are no hits: local novelty is judged against those, and an idea of `none` has none to meet.
    """
    judging = required(study.judging)
    search = judging.search
    rubrics = (rubric for rubric in judging.rubrics if rubric.against == "prior_work")
    ideas = pl.concat(ideas_to_judge(ideas, rubric, study.seed, deferred) for rubric in rubrics)
    ideas = ideas.unique("idea_id", maintain_order=True)
    sources = _sources(ideas, papers, literature_sets)
    if search.place == "web":
        found = search_web(judging, study.prompts, calls, ideas, {name: len(own) for name, own in sources.items()})
    else:
        found = _searched(study, calls, papers, idea_queries(judging, study.prompts, calls, ideas), sources)
    rows = []
    for name, own in found.items():
        for number, one in enumerate(own, 1):
            if one.failure == PLANNED:
                titles = (f"{PLANNED} {name} {rank}" for rank in range(search.hits))
                one = SearchResult(one.query, tuple(Hit(title, title, "a" * TYPICAL_ABSTRACT) for title in titles))
            one = _without(one, sources.get(name, ()), search.hits)
            status = one.failure or ("ok" if one.hits else "empty")
            counts = (None,) * 4 if one.failure else (len(one.hits), one.left_out, one.unreadable, one.own_sources)
            ending = status, *counts, one.searched, HITS.dump_json(one.hits).decode(), one.detail
            rows.append((name, number, search.place, one.query, search.before, *ending))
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
            names = work_names(hit.title, hit.work_id)
            if not names & seen:
                kept.append(asdict(hit) | {"idea_id": name, "rank": len(kept) + 1, "number": number})
            seen |= names
        rows += kept[:limit]
    return pl.DataFrame(rows, NOVELTY_EVIDENCE.schema)


def work_names(title: str | None, *ids: str | None) -> set[str]:
    """A preprint and its published version differ in id."""
    return {name.lower() for name in (title_key(title or ""), *ids) if name}


def _sources(ideas: pl.DataFrame, papers: pl.DataFrame, literature_sets: pl.DataFrame) -> dict[str, list[set[str]]]:
    """The names of each paper that an idea was written from."""
    shown = ideas.select("idea_id", "set_id").join(literature_sets, on="set_id").join(papers, on="paper_id")
    sources: dict[str, list[set[str]]] = {}
    for name, *paper in shown.select("idea_id", "title", "paper_id", "doi", arxiv=arxiv_id(pl.col("paper_id"))).rows():
        sources.setdefault(name, []).append(work_names(*paper))
    return sources


def _without(found: SearchResult, sources: Sequence[set[str]], limit: int) -> SearchResult:
    """The best hits that are none of the sources. Those passed over on the way are counted."""
    own, kept, dropped = set[str]().union(*sources), [], 0
    for hit in found.hits:
        if len(kept) == limit:
            break
        if own & work_names(hit.title, hit.work_id):
            dropped += 1
        else:
            kept.append(hit)
    return replace(found, hits=tuple(kept), own_sources=dropped)


def _searched(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    queries: Mapping[str, list[str] | SearchResult],
    sources: Mapping[str, list[set[str]]],
) -> dict[str, list[SearchResult]]:
    """With enough hits to fill the places of an idea's own papers."""
    search = required(study.judging).search
    asked = [(name, query) for name, own in queries.items() if isinstance(own, list) for query in own]

    def answers(pairs: Sequence[tuple[str, str]], spare: int) -> dict[tuple[str, str], SearchResult]:
        deeper = search.model_copy(update={"hits": search.hits + spare})
        given = _answers(study, deeper, calls, papers, list(dict.fromkeys(q for _, q in pairs))) if pairs else {}
        return {(name, query): given[query] for name, query in pairs}

    # Twice, as a paper may be there both as a preprint and as published.
    found = answers(asked, 2 * max(map(len, sources.values()), default=0) * search.is_local)
    if not search.is_local:
        # A service's stored answers go by their length, so it is asked for more only where a place was lost.
        short: dict[int, list[tuple[str, str]]] = {}
        for (name, query), one in found.items():
            own = sources.get(name, ())
            if len(one.hits) == search.hits and _without(one, own, search.hits).own_sources:
                short.setdefault(len(own), []).append((name, query))
        for spare, pairs in short.items():
            found |= answers(pairs, spare)
    return {name: [found[name, q] for q in own] if isinstance(own, list) else [own] for name, own in queries.items()}


def _answers(
    study: Study, search: PriorSearch, calls: Calls, papers: pl.DataFrame, queries: Sequence[str]
) -> dict[str, SearchResult]:
    if search.place == "semantic_scholar" or search.place == "openalex":
        return search_index(calls, study.services, search.place, search, queries)
    collection = corpus_collection(papers) if search.place == "corpus" else library_collection(calls)
    return search_collection(calls, required(study.embedder), search, collection, queries)
