"""The instances that idea sets are written for."""

from ..declaration import Column, Table, known

INSTANCES = Table(
    "instances",
    "One row per instance: a target paper whose sources are shown, and whose own idea is the hidden gold card.",
    (
        *known("instance_id"),
        Column("target_id", "VARCHAR", "The target paper."),
        Column("title", "VARCHAR", "The target's title, which no generator sees.", nullable=True),
        Column("published", "DATE", "The target's date.", nullable=True),
        Column("split", "VARCHAR", "`train`, `validation` or `test`."),
        Column("domain", "VARCHAR", "The target's field.", nullable=True),
        Column("origin", "VARCHAR", "`corpus`, or the name of the file that it was imported from."),
        Column("status", "VARCHAR", "`ok`, or why it cannot be used."),
        Column("gap", "VARCHAR", "The gold card's problem gap. Null without a gold card.", nullable=True),
        Column("claim", "VARCHAR", "The gold card's core claim.", nullable=True),
        Column("method", "VARCHAR", "The gold card's method.", nullable=True),
        Column("gold_by", "VARCHAR", "The model that wrote the gold card, `abstract` or `imported`.", nullable=True),
    ),
    key=("instance_id",),
)

INSTANCE_SOURCES = Table(
    "instance_sources",
    "One row per instance and source paper, as prompts show it.",
    (
        *known("instance_id", "position", "paper_id"),
        Column("title", "VARCHAR", "The title."),
        Column("abstract", "VARCHAR", "As much of the abstract as is shown; it may be empty."),
        Column("published", "DATE", "The source's date.", nullable=True),
    ),
    key=("instance_id", "position"),
)
