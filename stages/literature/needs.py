"""Refuses strategies whose needs the study or its corpus cannot meet, before anything is spent on them."""

from math import comb

import polars as pl

from ...methods.literature.strategies import STRATEGIES, needing
from ...methods.literature.strategy import WITHIN_POOL, sizes_for
from ...studies.errors import IdeatraceError, TooFewSetsError, counted
from ...studies.schema import Study
from ...studies.sections.literature import Retrieval
from .listed_sets import ListedSets
from .pools import HAS_ABSTRACT, admitted


def check_strategies(study: Study) -> None:
    """The part of checking a study file that takes the registry."""
    names = study.retrieval.names
    for name in filter(STRATEGIES.get, names):
        if min(study.set_sizes) < (least := STRATEGIES[name].least_set_size):
            raise IdeatraceError(f"retrieval: the {name} strategy needs `papers` of {least} or more")
    if (steered := needing("ideas", names)) and not study.generators:
        raise IdeatraceError(f"generators: {steered[0]} follows a generator's ideas, so it needs one")
    stepwise = [generator.title for generator in study.generators if generator.function]
    if (asked := needing("attribution", names)) and stepwise:
        raise IdeatraceError(
            f"retrieval.strategies: {asked[0]} cannot follow {stepwise[0]}, which has a `function`; "
            "use guided_similarity"
        )
    closed = [generator.title for generator in study.generators if generator.open_weights is None]
    if (asked := needing("attribution", names)) and closed and not (study.attribution and study.attribution.proxy):
        raise IdeatraceError(
            f"retrieval.strategies: {asked[0]} needs attribution, and {closed[0]} has no open weights; "
            "name its `weights` or an `attribution.proxy`, or use guided_similarity"
        )


def require_servable(retrieval: Retrieval, papers: pl.DataFrame, citations: pl.DataFrame) -> None:
    """Refuses what no embedding could make possible."""
    if not retrieval.with_literature:
        return
    for own in retrieval.own:
        if own.file:
            ListedSets(own.file, retrieval, papers)
    names = [name for name in STRATEGIES if name in retrieval.with_literature]
    usable = admitted(retrieval, papers).filter(HAS_ABSTRACT).select("paper_id", "citation_count")
    _require_room(retrieval, names, usable.height, papers.height)
    cited = citations.join(usable, left_on="cited_id", right_on="paper_id", how="semi")
    linked = cited.join(usable, left_on="citing_id", right_on="paper_id", how="semi")
    if linked.is_empty() and (asked := needing("citations", names)):
        among = "" if citations.is_empty() else " between papers with an abstract"
        raise IdeatraceError(
            f"retrieval.strategies: the corpus has no citations{among}, so it cannot serve {' or '.join(asked)}; "
            "give a source a `citations` file, set `corpus.citations: semantic_scholar`, "
            f"or leave out {' and '.join(asked)}"
        )
    if cited.is_empty() and usable["citation_count"].is_null().all() and (asked := needing("citation_counts", names)):
        raise IdeatraceError(
            "retrieval.strategies: the corpus has neither citation counts nor citations, so it cannot serve "
            f"{' or '.join(asked)}; add a citation_count column or a `citations` file, "
            f"set `corpus.citations: semantic_scholar`, or leave out {' and '.join(asked)}"
        )


def _require_room(retrieval: Retrieval, names: list[str], usable: int, total: int) -> None:
    sets, size, strategies = retrieval.sets, retrieval.papers, [STRATEGIES[name] for name in names]
    wanted = f"{sets} distinct {'set' if sets == 1 else 'sets'} of {counted(size, 'paper')}"
    distinct = 1 if all(one.repeats for one in strategies) else sets
    if comb(usable, size) < distinct or any(usable < one.least_corpus(retrieval) for one in strategies):
        raise TooFewSetsError(
            f"corpus: {usable:,} of its {total:,} papers have an abstract, too few for {wanted}; "
            "add papers with abstracts, set corpus.fill_abstracts or retrieval.without_abstracts, "
            "or lower retrieval.sets or retrieval.papers"
        )
    sizes = sizes_for(retrieval, usable)
    for one in strategies:
        if (supply := one.supply) and supply.most_sets(available := getattr(sizes, supply.size), size) < sets:
            limit = "pool" if available == retrieval.pool and supply.size in WITHIN_POOL else supply.settings[0]
            raise TooFewSetsError(
                f"retrieval.{limit}: {one.name} cannot draw {wanted} from {available:,} {supply.settings[0]}; "
                f"raise retrieval.{limit}, add papers, or lower retrieval.sets"
            )
