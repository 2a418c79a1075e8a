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
_Q = Column("q", "DOUBLE", "`p` after Benjamini-Hochberg correction over the study's rows.", nullable=True)


def _figure(name: str, description: str) -> Column:
    return Column(name, "DOUBLE", description, nullable=True)


SET_SCORES = Table(
    "set_scores",
    "One row per set of cards, way of measuring and measure; and per place, for the measures of single cards.",
    (
        *known("card_set_id", "generator", "mode", "instance_id"),
        *_WAY,
        _PLACE,
        Column("value", "DOUBLE", "Null unless the status is `ok`.", nullable=True),
        Column(
            "status",
            "VARCHAR",
            "`ok`; `no_gold`; `failed` for want of a card; `unscored` for want of a verdict; "
            "`order_decides` where the judge's verdicts on impact are unusable.",
        ),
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
        _figure("p", "Of the two-sided test against 0 that goes with the interval."),
        _Q,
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
        _figure("p", "Of the two-sided test against no bias, for the pooled `first_shown_wins` and `matched_change`."),
        _Q,
    ),
    key=("judge", "generator", "mode", "measure"),
)

TAXONOMY_SPREAD = Table(
    "taxonomy_spread",
    "One row per generator and mode or the gold cards, judge and axis: how evenly the labels are spread, and how far "
    "from the gold cards' labels, at an equal number of cards. Model-labelled.",
    (
        Column("generator", "VARCHAR", "The model that wrote the cards; null for the gold cards.", nullable=True),
        Column("mode", "VARCHAR", "`set` or `sampled`; null for the gold cards.", nullable=True),
        *known("judge"),
        Column("axis", "VARCHAR", "`opportunity` or `method`."),
        Column("labelled", "BIGINT", "The cards with a label."),
        Column("left_out", "BIGINT", "The cards put to the judge that got none."),
        _figure("entropy", "The labels' entropy over ln 7, from 0 for one label to 1 for all seven alike."),
        _figure("tvd", "The total variation distance from the gold cards' shares, from 0 to 1."),
        _figure("jsd", "The Jensen-Shannon divergence from them in bits, from 0 to 1."),
        Column("instances", "BIGINT", "The instances with a labelled card and, if any has one, a labelled gold card."),
        Column("compared", "BIGINT", "Each figure is a mean over draws of so many instances, with one card of each."),
        _figure("gold_entropy", "The entropy of the gold cards of the same draws."),
        _figure("tvd_chance", "`tvd` where cards and their gold cards trade places at random."),
        _figure("jsd_chance", "`jsd` likewise."),
        _figure("low", "The lower end of the 95% interval of `entropy` minus `gold_entropy`."),
        _figure("high", "The upper end."),
        Column("reason", "VARCHAR", "Why there are no figures, or there is no interval.", nullable=True),
        _figure("p", "Of the two-sided test of that difference against 0."),
        _figure("q", "`p` after Benjamini-Hochberg correction over the judge's rows."),
    ),
    key=("generator", "mode", "judge", "axis"),
)
