import numpy as np
import polars as pl
import pytest

from ideatrace.methods.literature.network import Network, Ranking
from ideatrace.methods.literature.strategy import Topic, sizes_for
from ideatrace.studies.sections.literature import Retrieval


@pytest.fixture(scope="session")
def world():
    """Builds a network and its ranking. Within a year, papers with higher numbers have earlier months."""

    def build(similarity, cites=(), counts=None, years=None, vectors=None):
        size = len(similarity)
        ids = [f"p{number:04}" for number in range(size)]
        if vectors is None:
            vectors = np.eye(size)
        papers = pl.DataFrame(
            {"paper_id": ids, "year": years or [2020] * size, "citation_count": counts or [None] * size},
            schema_overrides={"citation_count": pl.Int64},
        ).with_columns(published=pl.date("year", 12 - pl.int_range(size) % 12, 1))
        citations = pl.DataFrame(
            [(ids[citing], ids[cited]) for citing, cited in cites],
            schema={"citing_id": pl.String, "cited_id": pl.String},
            orient="row",
        )
        embeddings = pl.DataFrame({"paper_id": ids, "embedding": pl.Series(np.float32(vectors)).arr.to_list()})
        return Network.of(papers, citations, embeddings), Ranking.of(np.float32(similarity)[:, None], np.float32([1]))

    return build


@pytest.fixture(scope="session")
def topic():
    def build(network, ranking, **settings):
        retrieval = Retrieval(**settings)
        return Topic("topic", network, ranking, retrieval, sizes_for(retrieval, len(network.ids)))

    return build
