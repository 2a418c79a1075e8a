"""The headline findings, under each embedder or judge."""

from ..declaration import Column, Table

FINDING_CHECKS = Table(
    "finding_checks",
    "One row per headline finding and embedder or judge: its estimate, generators pooled. "
    "Only for a study with several embedders, or several judges of one metric.",
    (
        Column("kind", "VARCHAR", "`effect` of a strategy, `change` in a comparison, `correlation` or `direction`."),
        Column("finding", "VARCHAR", "What is estimated, in words."),
        Column("strategy", "VARCHAR", "The strategy; null for a finding over all of them.", nullable=True),
        Column("varied", "VARCHAR", "`embedder` or `judge`."),
        Column("instrument", "VARCHAR", "The embedder or the judge."),
        Column("instruments", "INTEGER", "How many the study has for this finding."),
        Column("n", "BIGINT", "The topics behind the estimate; for a correlation, its points."),
        Column("estimate", "DOUBLE", "The estimate; null if this instrument gave nothing to measure.", nullable=True),
        Column("low", "DOUBLE", "The lower end of its 95% interval; null without one.", nullable=True),
        Column("high", "DOUBLE", "The upper end; null likewise.", nullable=True),
        Column("q", "DOUBLE", "Its q value; null without one, as for a correlation.", nullable=True),
    ),
    key=("finding", "strategy", "instrument"),
)
