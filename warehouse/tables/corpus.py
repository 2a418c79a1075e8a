"""The corpus stage's tables."""

from ..declaration import Check, Column, Table, known

PAPERS = Table(
    "papers",
    "One row per paper in the study's corpus.",
    (
        *known("paper_id"),
        Column("title", "VARCHAR", "The title; empty for an imported source without one."),
        Column("abstract", "VARCHAR", "The abstract. A paper without one joins no literature set.", nullable=True),
        Column("authors", "VARCHAR[]", "The authors in order; empty if unknown."),
        Column("published", "DATE", "The date; a bare month or year is its first day.", nullable=True),
        Column("venue", "VARCHAR", "Where it appeared.", nullable=True),
        Column("doi", "VARCHAR", "The DOI, in lower case.", nullable=True),
        Column("citation_count", "BIGINT", "Citations according to the source; null if unknown.", nullable=True),
        Column("source", "VARCHAR", "The name of the file that it came from, `starter`, or `imported`."),
    ),
    key=("paper_id",),
    rules=(Check("counts_are_not_negative", "No citation count is below 0.", "from papers where citation_count < 0"),),
)

CITATIONS = Table(
    "citations",
    "One row per citation between two papers of the corpus.",
    (
        Column("citing_id", "VARCHAR", "The paper that cites."),
        Column("cited_id", "VARCHAR", "The paper that is cited."),
    ),
    key=("citing_id", "cited_id"),
    rules=(
        Check(
            "links_two_corpus_papers",
            "Both ends are in the corpus, and they differ.",
            """from citations where citing_id = cited_id
               or citing_id not in (select paper_id from papers) or cited_id not in (select paper_id from papers)""",
        ),
    ),
)
