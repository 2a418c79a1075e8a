"""A study's shortlist as it grows by a set at a time. A run of the study then finds every call in the ledger."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import polars as pl

from ...methods.literature.network import Ranking, as_matrix
from ...methods.literature.strategies import STRATEGIES, needing
from ...models.calls import Calls
from ...studies.errors import IdeatraceError, unknown
from ...studies.schema import MOST_IDEAS, Study
from ...warehouse.recipe import Recipe
from ...warehouse.tables.ideas import IDEA_EMBEDDINGS
from ..ideas import idea_vectors
from ..running.building import MemoryTables


@dataclass(frozen=True)
class EmbeddedLibrary:
    """Rows of the tables of these names."""

    papers: pl.DataFrame
    citations: pl.DataFrame
    paper_embeddings: pl.DataFrame
    topic_embeddings: pl.DataFrame

    def related(self, topic: str, least_similarity: float) -> int:
        """How many papers reach that cosine to the topic. With none, an error names the nearest."""
        [vector] = as_matrix(self.topic_embeddings.filter(topic=topic)["embedding"])
        ranking = Ranking.of(as_matrix(self.paper_embeddings["embedding"]), vector)
        if related := int((ranking.similarity >= least_similarity).sum()):
            return related
        nearest = self.papers.filter(paper_id=self.paper_embeddings["paper_id"][int(ranking.order[0])])["title"][0]
        raise IdeatraceError(
            f'no paper is related to "{topic}": the nearest, "{nearest}", has a similarity of '
            f"{ranking.similarity.max():.2f}, and {least_similarity:g} is needed. Spell the topic out, give papers on "
            "it with --library or --arxiv, or lower --least-similarity"
        )


def check_method(study: Study) -> None:
    [method], [generator] = study.retrieval.names, study.generators
    if method not in STRATEGIES:
        raise IdeatraceError(f"--method: {unknown(method, STRATEGIES)}")
    if method in needing("attribution") and not study.attribution:
        advice = f"give {generator.model} a --proxy, or use guided_similarity"
        raise IdeatraceError(f"--method: {method} needs attribution; {advice}")


def embed_library(
    study: Study, recipes: Sequence[Recipe], calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame
) -> EmbeddedLibrary:
    # The size of a set is fitted to the library afterwards.
    least = study.retrieval.model_copy(update={"papers": 1, "sets": 1})
    tables = MemoryTables(recipes, study.model_copy(update={"retrieval": least}), calls)
    tables.made |= {"papers": papers, "citations": citations}
    try:
        return EmbeddedLibrary(papers, citations, tables.rows("paper_embeddings"), tables.rows("topic_embeddings"))
    except IdeatraceError as error:
        if "corpus.citations" not in str(error):
            raise
        advice = "`ideate` fetches no citations: choose another --method, or write a study with `ideatrace init`"
        raise IdeatraceError(f"{str(error).rstrip('.')}. {advice}") from None


def list_ideas(
    study: Study,
    recipes: Sequence[Recipe],
    calls: Calls,
    library: EmbeddedLibrary,
    sets: int,
    drawn: Callable[[], None],
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """`ideas`, `shortlist` and `shortlist_papers`, with every distinct idea of the study's first so many sets.

    `drawn` is called before the last set is written from.
    """
    assert study.shortlist and study.embedder
    changes = {
        "retrieval": study.retrieval.model_copy(update={"sets": sets}),
        "shortlist": study.shortlist.model_copy(update={"ideas": MOST_IDEAS}),
        "imports": (),
    }
    tables = MemoryTables(recipes, study.model_copy(update=changes), calls)
    tables.made |= vars(library)

    def whole(table: str) -> pl.DataFrame:
        rows = tables.rows(table)
        if calls.problems:
            raise IdeatraceError(" ".join(dict.fromkeys(calls.problems)))
        return rows

    whole("literature_sets")
    drawn()
    ideas = whole("ideas")
    for table in ("attributed_ideas", "traced_ideas"):
        whole(table)
    # The one view that the shortlist reads. The others can wait for the run.
    idea_vectors(replace(calls, table=IDEA_EMBEDDINGS.name), study.embedder, ideas, ["full"])
    return ideas, tables.rows("shortlist"), tables.rows("shortlist_papers")
