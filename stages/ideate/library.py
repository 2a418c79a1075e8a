"""The library of a run of `ideate`, ranked for its topic."""

from collections.abc import Sequence

import polars as pl

from ...methods.literature.strategies import STRATEGIES, needing
from ...models.calls import Calls
from ...studies.errors import IdeatraceError, unknown
from ...studies.schema import Study
from ...warehouse.recipe import Recipe
from ..literature import EmbeddedCorpus, pool_topics
from ..running.building import MemoryTables


def check_method(study: Study) -> None:
    [method], [generator] = study.retrieval.names, study.generators
    if method not in STRATEGIES:
        raise IdeatraceError(f"--method: {unknown(method, STRATEGIES)}")
    if method in needing("attribution") and not study.attribution:
        advice = f"give {generator.model} a --proxy, or use guided_similarity"
        raise IdeatraceError(f"--method: {method} needs attribution; {advice}")


def embed_library(
    study: Study, recipes: Sequence[Recipe], calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame
) -> EmbeddedCorpus:
    # The size of a set is fitted to the library afterwards.
    least = study.retrieval.model_copy(update={"papers": 1, "sets": 1})
    tables = MemoryTables(recipes, study.model_copy(update={"retrieval": least}), calls)
    tables.made |= {"papers": papers, "citations": citations}
    try:
        ranked = map(tables.rows, ("paper_embeddings", "topic_embeddings", "reranked_papers"))
        return EmbeddedCorpus(papers, citations, *ranked)
    except IdeatraceError as error:
        if "corpus.citations" not in str(error):
            raise
        advice = "`ideate` fetches no citations: choose another --method, or write a study with `ideatrace init`"
        raise IdeatraceError(f"{str(error).rstrip('.')}. {advice}") from None


def count_on_topic(study: Study, library: EmbeddedCorpus, topic: str) -> int:
    """With no such paper, an error names the nearest."""
    whole = study.retrieval.model_copy(update={"pool": library.papers.height})
    pools = pool_topics(whole, library.paper_embeddings, library.topic_embeddings, library.reranked_papers)
    if count := pools.filter(topic=topic).height:
        return count
    wider = "choose by similarity alone with --least-similarity 0.35"
    raise IdeatraceError(
        f'no paper is about "{topic}": the nearest, {library.nearest_miss(study.retrieval, topic)}. Word the topic in '
        "a few English words, give papers on it with --library or --arxiv, or "
        + (wider if study.retrieval.reranker else "lower --least-similarity")
    )
