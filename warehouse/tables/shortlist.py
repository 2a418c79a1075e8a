"""The distinct ideas that a researcher is handed, and the papers behind them."""

from ..declaration import Check, Column, Table, known

SHORTLIST = Table(
    "shortlist",
    "One row per usable idea that was considered for a topic's shortlist, in the order written, until it was full.",
    (
        *known("idea_id", "topic"),
        Column("number", "INTEGER", "Its place on the list, from 1; null for a near duplicate.", nullable=True),
        Column("duplicate_of", "VARCHAR", "The listed idea that it repeats.", nullable=True),
        Column("closest_paper_id", "VARCHAR", "The most similar of all the corpus's embedded papers."),
        Column("closest_similarity", "DOUBLE", "The cosine of the whole idea to that paper."),
    ),
    key=("idea_id",),
    rules=(
        Check(
            "listed_or_dropped",
            "An idea has either a number or an idea that it repeats.",
            "from shortlist where (number is null) = (duplicate_of is null)",
        ),
    ),
)

SHORTLIST_PAPERS = Table(
    "shortlist_papers",
    "One row per listed idea and paper that its generator was shown.",
    (
        *known("idea_id", "paper_id", "position"),
        Column("scorer", "VARCHAR", "The model that attributed the idea; null if none did.", nullable=True),
        Column("proxy", "BOOLEAN", "True where that is not the model that wrote it; null as `scorer`.", nullable=True),
        Column("share", "DOUBLE", "The mean of its shares of the components; null without attribution.", nullable=True),
        Column("similarity", "DOUBLE", "The cosine of the whole idea to the paper, which shows no dependence."),
    ),
    key=("idea_id", "position"),
)
