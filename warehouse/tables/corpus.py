"""The tables of the subject `corpus` that Python builds."""

from functools import partial

from ..declaration import Check, Column, Table, known
from ..subjects import Stage

table = partial(Table, subject="corpus")

PAPERS = table(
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
    tier="result",
    stage=Stage.corpus,
    settings=("corpus", "imports"),
    wanted=lambda study: bool(study.corpus or study.imports),
)

CITATIONS = table(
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
    stage=Stage.corpus,
    settings=("corpus",),
    wanted=lambda study: study.corpus is not None,
)

DUPLICATE_RECORDS = table(
    "duplicate_records",
    "One row per record of a paper that the sources hold more than once.",
    (
        *known("paper_id"),
        Column("record", "INTEGER", "The record's number among the paper's, from 1."),
        Column("place", "VARCHAR", "Where it stands: a file and a line, or a service."),
        Column("title", "VARCHAR", "Its title there."),
    ),
    key=("paper_id", "record"),
    stage=Stage.corpus,
    settings=("corpus",),
    wanted=lambda study: study.corpus is not None,
)

_SERVICE = Column("service", "VARCHAR", "`semantic_scholar` or `openalex`.")
_COUNTS = (
    Column("counted_on", "DATE", "The day, in UTC, on which the service was asked."),
    Column("citation_count", "BIGINT", "Its count of citations; null if unknown.", nullable=True),
    Column("influential_count", "BIGINT", "Those that Semantic Scholar calls influential.", nullable=True),
)
_AVAILABILITY = "`given`, `none`, `withheld` by the publisher, or `unknown`"

PAPER_LOOKUPS = table(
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
    stage=Stage.corpus,
    settings=("corpus",),
)

CITATION_HISTORY = table(
    "citation_history",
    "One row per paper and day on which the library counted its citations, until the study took it.",
    (*known("paper_id"), _SERVICE, *_COUNTS),
    key=("paper_id", "counted_on"),
    stage=Stage.corpus,
    settings=("corpus",),
)

PAPER_CENTRALITY = table(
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
    part="network",
)

COCITATIONS = table(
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
    part="network",
)
