"""The citation graph's tables that SQL cannot build."""

from ..declaration import Check, Column, Table, known

PAPER_CENTRALITY = Table(
    "paper_centrality",
    "One row per paper of a corpus that has citations: its place in the citation graph. Imported sources stay out.",
    (
        *known("paper_id"),
        Column("times_cited", "BIGINT", "The papers of the corpus that cite it."),
        Column("papers_cited", "BIGINT", "The papers of the corpus that it cites."),
        Column("pagerank", "DOUBLE", "Its PageRank, with damping 0.85. The corpus's values sum to 1."),
        Column("graph_component", "BIGINT", "Its weakly connected component, numbered from 1, largest first."),
        Column("component_size", "BIGINT", "The papers in that component."),
    ),
    key=("paper_id",),
    rules=(
        Check(
            "pagerank_sums_to_one",
            "PageRank sums to 1.",
            "select study from paper_centrality group by study having abs(sum(pagerank) - 1) > 1e-6",
        ),
    ),
)

COCITATIONS = Table(
    "cocitations",
    "One row per pair of papers among the 1,000 most often cited together, by at least two papers.",
    (
        Column("paper_id", "VARCHAR", "The paper with the lower id."),
        Column("other_id", "VARCHAR", "The paper with the higher one."),
        Column("rank", "INTEGER", "The pair's place by `shared_citers`, from 1. Lower ids win a tie."),
        Column("shared_citers", "BIGINT", "The papers of the corpus that cite both."),
        Column("jaccard", "DOUBLE", "`shared_citers` over the papers that cite either."),
    ),
    key=("paper_id", "other_id"),
)
