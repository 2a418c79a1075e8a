"""The corpus stage's tables."""

from ..declaration import Check, Column, Table, known

PAPERS = Table(
    "papers",
    "One row per paper in the study's corpus.",
    (
        *known("paper_id"),
        Column("title", "VARCHAR", "The title; empty for an imported source without one."),
        Column("abstract", "VARCHAR", "The abstract. Null if no source gave one.", nullable=True),
        Column("authors", "VARCHAR[]", "The authors in order; empty if unknown."),
        Column("published", "DATE", "The date; a bare month or year is its first day.", nullable=True),
        Column("venue", "VARCHAR", "Where it appeared.", nullable=True),
        Column("doi", "VARCHAR", "The DOI, in lower case.", nullable=True),
        Column(
            "citation_count",
            "BIGINT",
            "Citations according to the citation index, or else the source; null if unknown.",
            nullable=True,
        ),
        Column("source", "VARCHAR", "The name of the file or the service that it came from, `starter`, or `imported`."),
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

DUPLICATE_RECORDS = Table(
    "duplicate_records",
    "One row per record of a paper that the sources hold more than once.",
    (
        *known("paper_id"),
        Column("record", "INTEGER", "The record's number among the paper's, from 1."),
        Column("place", "VARCHAR", "Where it stands: a file and a line, or a service."),
        Column("title", "VARCHAR", "Its title there."),
    ),
    key=("paper_id", "record"),
)

_SERVICE = Column("service", "VARCHAR", "`semantic_scholar` or `openalex`.")
_COUNTS = (
    Column("counted_on", "DATE", "The day, in UTC, on which the service was asked."),
    Column("citation_count", "BIGINT", "Its count of citations; null if unknown.", nullable=True),
    Column("influential_count", "BIGINT", "Those that Semantic Scholar calls influential.", nullable=True),
)
_AVAILABILITY = "`given`, `none`, `withheld` by the publisher, or `unknown`"

PAPER_LOOKUPS = Table(
    "paper_lookups",
    "One row per paper that was looked up in a citation index: what the study took from it.",
    (
        *known("paper_id"),
        _SERVICE,
        Column("asked_by", "VARCHAR", "`id`, or `title` for a paper without one."),
        Column("status", "VARCHAR", "`found`, `not_found`, or `other_work` where its DOI names an unrelated title."),
        Column("service_id", "VARCHAR", "The service's id for it.", nullable=True),
        *_COUNTS,
        Column("reference_count", "BIGINT", "The works that it cites, in the corpus or not.", nullable=True),
        Column("references_status", "VARCHAR", f"{_AVAILABILITY}; null if not asked for.", nullable=True),
        Column("abstract_status", "VARCHAR", f"Of the service's abstract: {_AVAILABILITY}."),
    ),
    key=("paper_id",),
)

CITATION_HISTORY = Table(
    "citation_history",
    "One row per paper and day on which the library counted its citations, until the study took it.",
    (*known("paper_id"), _SERVICE, *_COUNTS),
    key=("paper_id", "counted_on"),
)
