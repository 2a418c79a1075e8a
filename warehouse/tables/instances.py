"""The instances that idea sets are written for."""

from ..declaration import Check, Column, Table, known

# Each query gives the `instance_id` of the usable instances that leak in its way.
_USABLE = """with usable as (from instances where status = 'ok'),
tested as (from usable where split = 'test'), trained as (from usable where split <> 'test'),
shown as (
    select s.*, u.split, u.target_id, u.published as target_published, u.title_key as target_key
    from instance_sources s join usable u using (instance_id)
)"""
_TITLE_KEY = Column("title_key", "VARCHAR", "The title as it is compared; null without one.", nullable=True)

LEAKAGE = (
    Check(
        "no_test_target_in_training",
        "No test target is, by id or by title, a target or a source of a training or validation instance.",
        f"""{_USABLE}, seen as (
            select target_id as paper_id, title_key from trained
            union select paper_id, title_key from shown where split <> 'test'
        )
        select instance_id from tested
        where target_id in (select paper_id from seen) or title_key in (select title_key from seen)""",
    ),
    Check(
        "test_follows_training",
        "Every test target is later than every training and validation target.",
        f"{_USABLE} select instance_id from tested where published <= (select max(published) from trained)",
    ),
    Check(
        "no_source_after_its_target",
        "No source is later than its target.",
        f"{_USABLE} select distinct instance_id from shown where published > target_published",
    ),
    Check(
        "no_target_among_its_sources",
        "No target is, by id or by title, one of its own sources.",
        f"{_USABLE} select distinct instance_id from shown where paper_id = target_id or title_key = target_key",
    ),
    Check(
        "no_gold_in_a_prompt",
        "No run of a gold card's words stands in its sources or in the template for cards.",
        "select instance_id from instances where status = 'ok' and gold_shown is not null",
    ),
)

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
        Column(
            "claim", "VARCHAR", "The gold card's core claim, or the whole of a gold that is one text.", nullable=True
        ),
        Column("method", "VARCHAR", "The gold card's method.", nullable=True),
        Column("gold_by", "VARCHAR", "The model that wrote the gold card, `abstract` or `imported`.", nullable=True),
        Column("gold_shown", "VARCHAR", "Words of the gold card that its prompt would show, and where.", nullable=True),
        _TITLE_KEY,
    ),
    key=("instance_id",),
)

INSTANCE_SOURCES = Table(
    "instance_sources",
    "One row per usable instance and source paper, as prompts show it.",
    (
        *known("instance_id", "position", "paper_id"),
        Column("title", "VARCHAR", "The title."),
        Column("abstract", "VARCHAR", "As much of the abstract as is shown; it may be empty."),
        Column("published", "DATE", "The source's date.", nullable=True),
        _TITLE_KEY,
    ),
    key=("instance_id", "position"),
    rules=LEAKAGE,
)

SOURCE_ROLES = Table(
    "source_roles",
    "One row per instance from the corpus and candidate source: what the target cites it for. Model-labelled.",
    (
        *known("instance_id", "paper_id"),
        Column("labeller", "VARCHAR", "The model that chose the role."),
        Column("basis", "VARCHAR", "`sentence` where it read citing sentences, else `abstracts`."),
        Column(
            "role",
            "VARCHAR",
            "`motivates`, `exposes_gap`, `foundation`, `extends`, `baseline`, `dataset` or `background`.",
            nullable=True,
        ),
        Column("status", "VARCHAR", "`ok`, or why there is no role."),
        Column("rationale", "VARCHAR", "The labeller's reasons, or an hf labeller's probabilities.", nullable=True),
        Column("detail", "VARCHAR", "More on a failure.", nullable=True),
    ),
    key=("instance_id", "paper_id"),
)
