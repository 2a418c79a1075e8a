"""A study's shortlist as it grows by a set at a time. A run of the study then finds every call in the ledger."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from ..methods.literature.network import Ranking, as_matrix
from ..methods.literature.strategies import STRATEGIES, needing
from ..models.calls import Calls
from ..models.embedding import embed
from ..studies.errors import IdeatraceError, unknown
from ..studies.schema import MOST_IDEAS, Study
from ..warehouse.tables.attribution import ATTRIBUTED_IDEAS
from ..warehouse.tables.ideas import IDEA_EMBEDDINGS, IDEAS, IMPORTED_IDEAS
from ..warehouse.tables.literature import ENTITIES, PAPER_EMBEDDINGS, TOPIC_EMBEDDINGS
from .attribution import attribute_ideas, chosen_groups, feedback_on, papers_behind
from .ideas import choose_shortlist, generate_ideas, require_thinking_mode
from .literature import (
    EmbeddedCorpus,
    admitted,
    draw_sets,
    extract_entities,
    paper_texts,
    pool_topics,
    require_servable,
    steer_sets,
)


class Library(EmbeddedCorpus):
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


@dataclass(frozen=True)
class Listed:
    """Rows of the tables of these names."""

    ideas: pl.DataFrame
    shortlist: pl.DataFrame
    shortlist_papers: pl.DataFrame


def check_method(study: Study) -> None:
    [method], [generator] = study.retrieval.strategies, study.generators
    if method not in STRATEGIES:
        raise IdeatraceError(f"--method: {unknown(method, STRATEGIES)}")
    if method in needing("attribution") and not study.attribution:
        advice = f"give {generator.model} a --proxy, or use guided_similarity"
        raise IdeatraceError(f"--method: {method} needs attribution; {advice}")


def embed_library(study: Study, calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame) -> Library:
    assert study.embedder
    # The size of a set is fitted to the library afterwards.
    try:
        require_servable(study.retrieval.model_copy(update={"papers": 1, "sets": 1}), papers, citations)
    except IdeatraceError as error:
        if "corpus.citations" not in str(error):
            raise
        advice = "`ideate` fetches no citations: choose another --method, or write a study with `ideatrace init`"
        raise IdeatraceError(f"{str(error).rstrip('.')}. {advice}") from None
    texts = paper_texts(admitted(study.retrieval, papers))
    topics = pl.DataFrame({"topic": study.topics, "text": study.topics})
    return Library(
        papers,
        citations,
        pl.concat(embed(replace(calls, table=PAPER_EMBEDDINGS.name), study.embedder, texts)),
        pl.concat(embed(replace(calls, table=TOPIC_EMBEDDINGS.name), study.embedder, topics)),
    )


def all_sets(study: Study, calls: Calls, corpus: EmbeddedCorpus) -> pl.DataFrame:
    """The rows of `literature_sets`, outside of a run."""
    retrieval, entities = study.retrieval, pl.DataFrame(schema=ENTITIES.schema)
    if needing("entities", retrieval.strategies):
        pools = pool_topics(retrieval, corpus.paper_embeddings, corpus.topic_embeddings)
        entities = extract_entities(study, replace(calls, table=ENTITIES.name), calls.notes, corpus.papers, pools)
    shared = draw_sets(retrieval, study.seed, corpus, entities, calls.notes)
    steered = steer_sets(study, calls, corpus, feedback_on, require_thinking_mode)
    return pl.concat([shared, steered.select(shared.columns)])


def list_ideas(study: Study, calls: Calls, library: Library, sets: int, drawn: Callable[[], None]) -> Listed:
    """Every distinct idea of the study's first so many sets. `drawn` is called before the last is written from."""
    assert study.shortlist
    changes = {
        "retrieval": study.retrieval.model_copy(update={"sets": sets}),
        "shortlist": study.shortlist.model_copy(update={"ideas": MOST_IDEAS}),
    }
    study, papers, vectors = study.model_copy(update=changes), library.papers, library.paper_embeddings

    def whole(rows: pl.DataFrame) -> pl.DataFrame:
        if calls.problems:
            raise IdeatraceError(" ".join(dict.fromkeys(calls.problems)))
        return rows

    literature = whole(all_sets(study, calls, library))
    drawn()
    ideas = whole(generate_ideas(study, replace(calls, table=IDEAS.name), papers, literature))
    groups = chosen_groups(study, calls, papers, literature, ideas, pl.DataFrame(schema=IMPORTED_IDEAS.schema))
    attributed = whole(attribute_ideas(replace(calls, table=ATTRIBUTED_IDEAS.name), groups))
    calls = replace(calls, table=IDEA_EMBEDDINGS.name)
    shortlist = choose_shortlist(study, calls, ideas, vectors)
    behind = papers_behind(study, calls, shortlist, ideas, literature, vectors, groups, attributed)
    return Listed(ideas, shortlist, behind)
