"""The tables that describe the other tables. Publishing writes them."""

from ..declaration import Column, Table

_TABLE = Column("table_name", "VARCHAR", "The table.")

STUDIES = Table(
    "studies",
    "One row per study: the settings behind its published rows.",
    (
        Column("path", "VARCHAR", "Its study file."),
        Column("settings", "VARCHAR", "Every setting, defaults included, as JSON."),
        Column("version", "VARCHAR", "The version of ideatrace that published it."),
        Column("published_at", "TIMESTAMP", "When, in UTC."),
    ),
    key=(),
)

STAGES = Table(
    "stages",
    "One row per table of a study: its state, and why. Only a fresh table has rows.",
    (
        _TABLE,
        Column("stage", "VARCHAR", "The stage that builds it."),
        Column("state", "VARCHAR", "`fresh`, `stale`, `failed` or `not asked for`."),
        Column("reason", "VARCHAR", "Why it is in that state."),
        Column("complete", "BOOLEAN", "False while a rerun has work to do on it or on its inputs."),
        Column("rows", "BIGINT", "The rows published."),
        Column("built_at", "TIMESTAMP", "When they were built, in UTC.", nullable=True),
        Column("digest", "VARCHAR", "A hash of them.", nullable=True),
    ),
    key=("table_name",),
)

NOTES = Table(
    "notes",
    "One row per remark on a table that a reader of its numbers should know.",
    (_TABLE, Column("note", "VARCHAR", "The remark.")),
    key=("table_name", "note"),
)

MODEL_REVISIONS = Table(
    "model_revisions",
    "One row per hub model that a study has used: the commit pinned at its first use.",
    (
        Column("model", "VARCHAR", "The model."),
        Column("asked", "VARCHAR", "The `revision` in the study file, or `main`."),
        Column("revision", "VARCHAR", "The commit."),
    ),
    key=("model", "asked"),
)

RUN_TABLES = (STUDIES, STAGES, NOTES, MODEL_REVISIONS)
