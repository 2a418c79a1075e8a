"""The metrics that a study judges, and the prior work that it found."""

from ..declaration import Check, Column, Table, known

METRIC_SCALES = Table(
    "metrics",
    "One row per metric that the study judges, and per dimension of one.",
    (
        *known("metric"),
        Column("part_of", "VARCHAR", "The metric that is the mean of this dimension; null for others.", nullable=True),
        Column("label", "VARCHAR", "Its name in the report."),
        Column("low", "INTEGER", "The lowest score."),
        Column("high", "INTEGER", "The highest score."),
        Column("against", "VARCHAR", "What a judge sees beside the idea: `nothing`, its `papers` or `prior_work`."),
        Column("baseline_strategy", "VARCHAR", "What effects are measured from: `none`, or `semantic` for `papers`."),
        Column("per_cell", "INTEGER", "The most ideas judged in a cell; null if all are.", nullable=True),
        Column("searched_in", "VARCHAR", "The only collection that a `prior_work` score speaks for.", nullable=True),
    ),
    key=("metric",),
)

NOVELTY_SEARCHES = Table(
    "novelty_searches",
    "One row per idea and query in the search for its prior work, whether or not that found any.",
    (
        *known("idea_id"),
        Column("number", "INTEGER", "The query's number for the idea, from 1."),
        Column("place", "VARCHAR", "`corpus`, `library`, `semantic_scholar`, `openalex` or `web`."),
        Column("query", "VARCHAR", "The query; on the web, the tool's, one a line. Null if none.", nullable=True),
        Column("cutoff", "DATE", "Hits had to be earlier than this day; null without `before`.", nullable=True),
        Column("status", "VARCHAR", "`ok`, `empty`, or why it failed, in the words of `ideas.status`."),
        Column("hits", "INTEGER", "The hits kept; null if it failed.", nullable=True),
        Column(
            "left_out",
            "INTEGER",
            "Hits not certain to be earlier than `cutoff`; in a local search, all such papers. Null if it failed.",
            nullable=True,
        ),
        Column("unreadable", "INTEGER", "Hits dropped for want of a title; null if it failed.", nullable=True),
        Column("own_sources", "INTEGER", "Hits dropped as the idea's own papers; null if it failed.", nullable=True),
        Column("searched", "INTEGER", "The papers in a local search, own ones included; else null.", nullable=True),
        Column("found", "VARCHAR", "The hits kept, best first, as a JSON array."),
        Column("detail", "VARCHAR", "What went wrong, where it failed.", nullable=True),
    ),
    key=("idea_id", "number"),
    rules=(
        Check(
            "only_hits_are_ok",
            "A search is `ok` exactly when it kept a hit.",
            "from novelty_searches where (status = 'ok') <> coalesce(hits > 0, false)",
        ),
    ),
)

NOVELTY_EVIDENCE = Table(
    "novelty_evidence",
    "One row per idea and work that its judges saw as prior work. An idea with a failed search has none.",
    (
        *known("idea_id"),
        Column("rank", "INTEGER", "Its place in the judges' prompt, from 1."),
        Column("title", "VARCHAR", "The title."),
        Column("abstract", "VARCHAR", "The abstract, or on the web the tool's snippet; null if none.", nullable=True),
        Column("published", "DATE", "The date; a bare month or year is its first day. Null if unknown.", nullable=True),
        Column("url", "VARCHAR", "Its address, as the source gave it; null if unknown.", nullable=True),
        Column("work_id", "VARCHAR", "Its id in the corpus, arXiv id, DOI, service's id or address."),
        Column("similarity", "DOUBLE", "Its cosine with the query; null unless the search is local.", nullable=True),
        Column("number", "INTEGER", "The query in `novelty_searches` that ranked it highest."),
    ),
    key=("idea_id", "rank"),
)
