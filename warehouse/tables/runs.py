"""The tables that describe the other tables. Publishing writes them."""

from functools import partial

from ..declaration import Column, Table
from ..subjects import RUNS

table = partial(Table, subject=RUNS)

_TABLE = Column("table_name", "VARCHAR", "The table.")
PILOT = Column(
    "pilot", "INTEGER", "The ideas of the pilot that any of the study's results come from; else null.", nullable=True
)

STUDIES = table(
    "studies",
    "One row per study: the settings behind its fresh tables.",
    (
        Column("path", "VARCHAR", "Its study file."),
        Column(
            "settings",
            "VARCHAR",
            "Every setting as used, with the pinned `templates`, `sampling` and `defaults`, as JSON.",
        ),
        Column("version", "VARCHAR", "The version of ideatrace that published it."),
        Column("published_at", "TIMESTAMP", "When, in UTC."),
        Column(
            "packages", "VARCHAR", "The versions of Python and of ideatrace's libraries then, as JSON.", nullable=True
        ),
        PILOT,
    ),
    key=(),
)

STAGES = table(
    "stages",
    "One row per table of a study: its state, and why. Only a fresh or an outdated table has rows.",
    (
        _TABLE,
        Column("stage", "VARCHAR", "The stage that builds it."),
        Column(
            "state",
            "VARCHAR",
            "`fresh`; `outdated` for rows of an earlier version of the study or of ideatrace; "
            "or `stale`, `failed` or `not asked for`.",
        ),
        Column("reason", "VARCHAR", "Why it is in that state."),
        Column("complete", "BOOLEAN", "False while a rerun has work to do on it or on its inputs."),
        Column("rows", "BIGINT", "The rows published."),
        Column("built_at", "TIMESTAMP", "When they were built, in UTC.", nullable=True),
        Column("digest", "VARCHAR", "A hash of them.", nullable=True),
        Column("subject", "VARCHAR", "The table's subject; null if an earlier release published it.", nullable=True),
    ),
    key=("table_name",),
)

OUTDATED_SUBJECTS = table(
    "outdated_subjects",
    "One row per subject that keeps the results of an earlier run, because no later run has finished it.",
    (
        Column("subject", "VARCHAR", "The subject."),
        Column("reason", "VARCHAR", "What changed, and what kept the last run from replacing the results."),
        Column(
            "joinable",
            "BOOLEAN",
            "False once tables that they were made from have been replaced. A join with those may pair the wrong rows.",
        ),
        Column("published_at", "TIMESTAMP", "When they were last published as current, in UTC."),
        Column("settings", "VARCHAR", "The settings behind them, as in `studies`."),
        Column("report", "VARCHAR", "The subject's part of the report as it then stood, as JSON."),
    ),
    key=("subject",),
    tier="internal",
)

NOTES = table(
    "notes",
    "One row per remark on a table that a reader of its numbers should know.",
    (_TABLE, Column("note", "VARCHAR", "The remark.")),
    key=("table_name", "note"),
)

MODEL_REVISIONS = table(
    "model_revisions",
    "One row per hub model that a study has used: the commit pinned at its first use.",
    (
        Column("model", "VARCHAR", "The model."),
        Column("asked", "VARCHAR", "The `revision` in the study file, or `main`."),
        Column("revision", "VARCHAR", "The commit."),
    ),
    key=("model", "asked"),
)

SPEND = table(
    "spend",
    "One row per table and model that a study has paid for, in all its runs. A shared result counts for its payer.",
    (
        Column("stage", "VARCHAR", "The table's stage, or `training`."),
        Column("table_name", "VARCHAR", "The table, the part of training, `ideate_plans` or `ideate_searches`."),
        Column("model", "VARCHAR", "The model, the service or the agent."),
        Column("calls", "BIGINT", "The replies received, usable or not. An embedding call is one text."),
        Column("batched_calls", "BIGINT", "Those that came through the Batch API."),
        Column("failed_attempts", "BIGINT", "The requests that got no reply. They are not in the tokens or the cost."),
        Column("input_tokens", "BIGINT", "By the provider's count, or estimated where it gave none."),
        Column("output_tokens", "BIGINT", "The same, with any reasoning."),
        Column("cost", "DOUBLE", "At each call's price when it was made; null where some had none.", nullable=True),
        Column(
            "answered_by",
            "VARCHAR",
            "The model that a server named in its replies, with each provider that a router chose.",
            nullable=True,
        ),
    ),
    key=("table_name", "model"),
    tier="result",
)

RUN_TABLES = (STUDIES, STAGES, OUTDATED_SUBJECTS, NOTES, MODEL_REVISIONS, SPEND)
