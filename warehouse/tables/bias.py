"""The audit's statistics that Python builds. The others are the models in `sql/bias`."""

from ..declaration import Column, Table, known

TITLE_MATCHES = Table(
    "title_matches",
    "One row per suggestion and true reference that rule `strict` takes for one work by their title.",
    (
        *known("focal_id", "model", "variant", "run", "number"),
        Column("true_number", "INTEGER", "The true reference's number."),
        Column("matched_by", "VARCHAR", "`title` or `entry`, as in `audit_slots`."),
    ),
    key=("focal_id", "model", "variant", "run", "number", "true_number"),
)

GAP_INTERVALS = Table(
    "gap_intervals",
    "One row per row of `citation_gaps`: its 95% intervals over focal papers, and the test of an overall gap.",
    (
        *known("model", "variant"),
        Column("run", "INTEGER", "The run; null for all runs pooled.", nullable=True),
        *known("rule"),
        Column("measure", "VARCHAR", "`citations` or `influential_citations`."),
        Column("stratified_by", "VARCHAR", "The characteristic, or `all`."),
        Column("stratum", "VARCHAR", "Its bin, or `all`."),
        Column("low", "DOUBLE", "The lower end for `gap`; null below five papers on either side.", nullable=True),
        Column("high", "DOUBLE", "Its upper end; null likewise.", nullable=True),
        Column("paired_low", "DOUBLE", "The lower end for `paired_gap`; null below five papers.", nullable=True),
        Column("paired_high", "DOUBLE", "Its upper end; null likewise.", nullable=True),
        Column("reason", "VARCHAR", "Why an interval is missing; null if neither is.", nullable=True),
        Column("p", "DOUBLE", "The two-sided p value of `gap`; null in a stratum, and where `low` is.", nullable=True),
        Column(
            "q",
            "DOUBLE",
            "`p` after Benjamini-Hochberg correction over the models and variants; null likewise.",
            nullable=True,
        ),
    ),
    key=("model", "variant", "run", "rule", "measure", "stratified_by", "stratum"),
)

AUDIT_CUTOFFS = Table(
    "audit_cutoffs",
    "One row per model and paper that was read: whether the model may have been trained on the paper.",
    (
        *known("model", "focal_id"),
        Column("cutoff", "DATE", "The model's `cutoff` setting; null if it has none.", nullable=True),
        Column("published", "DATE", "The paper's date; null if unknown.", nullable=True),
        Column("postdates", "BOOLEAN", "Whether the paper is the later; null without both dates.", nullable=True),
    ),
    key=("model", "focal_id"),
)
