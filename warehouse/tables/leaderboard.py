"""The statistics of idea sets."""

from ..declaration import Check, Column, Table, known

_WAY = (
    Column("measured_by", "VARCHAR", "The judge, embedder or scorer; null for `failed` and `words`.", nullable=True),
    Column("basis", "VARCHAR", "`judged`, `embedding` or `attribution`; `counted` for `failed` and `words`."),
    Column(
        "measure",
        "VARCHAR",
        "Such as `utility`, `distance` or `failed`. By an embedder, quality is similarity to gold, and not impact.",
    ),
)
_PLACE = Column("place", "INTEGER", "The card's place in its set; null for the whole set.", nullable=True)
_INTERVAL = (
    Column("low", "DOUBLE", "The lower end of its 95% interval over instances.", nullable=True),
    Column("high", "DOUBLE", "The upper end.", nullable=True),
    Column("reason", "VARCHAR", "Why there is no value or no interval.", nullable=True),
    Column("instances", "BIGINT", "The instances behind it."),
)

SET_SCORES = Table(
    "set_scores",
    "One row per set of cards, way of measuring and measure; and per place, for the measures of single cards.",
    (
        *known("card_set_id", "generator", "mode", "instance_id"),
        *_WAY,
        _PLACE,
        Column("value", "DOUBLE", "Null unless the status is `ok`.", nullable=True),
        Column("status", "VARCHAR", "`ok`; `no_gold`; `failed` for want of a card; `unscored` for want of a verdict."),
        Column("parts_left_out", "BIGINT", "The cards or pairs that a set's mean lacks."),
    ),
    key=("card_set_id", "measured_by", "basis", "measure", "place"),
    rules=(
        Check(
            "only_measured_sets_have_values",
            "A value stands where the status is `ok`, and nowhere else.",
            "from set_scores where (status = 'ok') <> coalesce(isfinite(value), false)",
        ),
    ),
)

LEADERBOARD = Table(
    "leaderboard",
    "One row per generator, mode, way of measuring and measure: overall, by place in the set, and by domain.",
    (
        *known("generator", "mode"),
        *_WAY,
        _PLACE,
        Column("domain", "VARCHAR", "The instances' domain; null for all instances.", nullable=True),
        Column("value", "DOUBLE", "The mean of `set_scores`; a regression's for `controlled_win_rate`.", nullable=True),
        *_INTERVAL,
        Column("left_out", "BIGINT", "The instances whose set has no value."),
        Column("parts_left_out", "BIGINT", "The cards or pairs that are lacking from the sets that have one."),
    ),
    key=("generator", "mode", "measured_by", "basis", "measure", "place", "domain"),
)

LEADERBOARD_DIFFERENCES = Table(
    "leaderboard_differences",
    "One row per two entries of the leaderboard, each way round, and measure: their difference on shared instances.",
    (
        *known("generator", "mode"),
        Column("other_generator", "VARCHAR", "The generator that it is set against."),
        Column("other_mode", "VARCHAR", "That generator's mode."),
        *_WAY,
        Column("value", "DOUBLE", "The entry's mean on the instances where both have a value.", nullable=True),
        Column("other_value", "DOUBLE", "The other's mean on those.", nullable=True),
        Column("difference", "DOUBLE", "`value` minus `other_value`.", nullable=True),
        *_INTERVAL,
        Column("left_out", "BIGINT", "The instances where either has no value."),
    ),
    key=("generator", "mode", "other_generator", "other_mode", "measured_by", "basis", "measure"),
)

IMPACT_CHECKS = Table(
    "impact_checks",
    "One row per judge of impact, check of its verdicts, generator and mode, and one pooled over those.",
    (
        *known("judge"),
        Column("generator", "VARCHAR", "The model that wrote the cards; null for all of them.", nullable=True),
        Column("mode", "VARCHAR", "`set` or `sampled`; null for all cards.", nullable=True),
        Column(
            "measure",
            "VARCHAR",
            "`first_shown_wins` or `orders_agree`; or, of the cards judged at both lengths, `written_win_rate`, "
            "`matched_win_rate` and `matched_change`, the second minus the first.",
        ),
        Column("value", "DOUBLE", "The mean over an instance's cards, then over instances.", nullable=True),
        *_INTERVAL,
        Column("cards", "BIGINT", "The cards behind it."),
        Column("left_out", "BIGINT", "The cards put to the judge that lack a verdict that it needs."),
    ),
    key=("judge", "generator", "mode", "measure"),
)
