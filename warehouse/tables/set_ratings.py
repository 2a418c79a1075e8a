"""What people said of idea sets, and how far judges and embedders agree with them."""

from ..declaration import Check, Column, Table, known
from .agreement import gaps_have_reasons
from .cards import PLACE

_OVER_INSTANCES = (
    Column("value", "DOUBLE", "The statistic; null where it is undefined.", nullable=True),
    Column("low", "DOUBLE", "The lower end of its 95% interval over instances.", nullable=True),
    Column("high", "DOUBLE", "The upper end.", nullable=True),
    Column("reason", "VARCHAR", "Why there is no value, or no interval.", nullable=True),
)


SET_MARKS = Table(
    "set_marks",
    "One row per card, rater and page shown: the latest marks. Where `is_current`, one row per card and rater.",
    (
        *known("card_id", "card_set_id", "instance_id"),
        PLACE,
        Column("rater", "VARCHAR", "The person's name, as they gave it."),
        Column("promising", "BOOLEAN", "Whether they marked the card promising; null until asked.", nullable=True),
        Column(
            "idea",
            "INTEGER",
            "Cards that they took for the same idea share this number, from 1; null until all are compared.",
            nullable=True,
        ),
        Column("shown_at", "INTEGER", "The card's place on the rater's page, from 1."),
        Column("rated_at", "TIMESTAMP", "When the page's last answer was saved or imported, in UTC."),
        Column("is_current", "BOOLEAN", "True where `standing` is `current`. Only these rows enter the statistics."),
        Column(
            "standing",
            "VARCHAR",
            "`current`; `unfinished`; `set_absent`, where the set left the study or its table is stale; "
            "`other_sources`; or `superseded` by the rater's later marks on the set, shown in another order.",
        ),
        Column("shown", "VARCHAR", "A hash of the set, the order of its cards and the sources that the rater saw."),
        Column("card_text", "VARCHAR", "The card as the rater saw it."),
    ),
    key=("card_id", "rater", "shown"),
    rules=(
        Check(
            "a_rater_counts_once",
            "A rater has one current row for a card.",
            "select card_id, rater from set_marks where is_current group by all having count(*) > 1",
        ),
    ),
)

SET_MARK_MEANS = Table(
    "set_mark_means",
    "One row per generator, mode and statistic of people's marks: the mean over sets of the mean over their raters.",
    (
        *known("generator", "mode"),
        Column(
            "statistic",
            "VARCHAR",
            "`promising`, the share of promising cards; `distinct`, a set's number of different ideas; or "
            "`distinct_promising`, of those with a promising card.",
        ),
        *_OVER_INSTANCES,
        Column("cards", "INTEGER", "The cards in a set."),
        Column("sets", "INTEGER", "The sets with current marks, one for each instance."),
        Column("raters", "INTEGER", "The people who marked any of them."),
        Column("left_out", "INTEGER", "Sets that have marks, none of them current."),
        Column("incomplete", "INTEGER", "The generator's sets in this mode that lack a card, and so are never shown."),
    ),
    key=("generator", "mode", "statistic"),
    rules=gaps_have_reasons("set_mark_means"),
)

RATED_PAIR_DISTANCES = Table(
    "rated_pair_distances",
    "One row per pair of cards in `idea_sets.rated_pairs`, and judge or embedder.",
    (
        Column("line", "INTEGER", "The first line or row of the file that holds the pair."),
        Column("instance", "VARCHAR", "What the file calls the pair's instance.", nullable=True),
        Column("similarity", "DOUBLE", "The mean of people's ratings, on the file's scale."),
        Column("ratings", "INTEGER", "The file's rows for the pair."),
        *known("measured_by"),
        Column("basis", "VARCHAR", "`judged` or `embedding`."),
        Column("distance", "DOUBLE", "From 0 to 1, as in `card_distances`.", nullable=True),
        Column("status", "VARCHAR", "`ok`, or why there is no distance."),
        Column("rationale", "VARCHAR", "The judge's reasons, or an hf judge's probabilities.", nullable=True),
        Column("detail", "VARCHAR", "More on a failure.", nullable=True),
    ),
    key=("line", "measured_by", "basis"),
)

SET_AGREEMENT = Table(
    "set_agreement",
    "One row per source of people's ratings, measure, judge or embedder, and statistic. Higher is closer to people.",
    (
        Column("against", "VARCHAR", "`marks` from the set task, or the file of `rated_pairs`."),
        Column("measure", "VARCHAR", "`distance`, against two cards being distinct; `quality`, against promising."),
        Column("measured_by", "VARCHAR", "The judge or the embedder; null for people.", nullable=True),
        Column("basis", "VARCHAR", "`judged`, `embedding`, or `people` for the mean of the other raters' marks."),
        Column(
            "statistic",
            "VARCHAR",
            "`auc`, over single marks; `spearman`, against the mean of the people who rated a pair or a card.",
        ),
        *_OVER_INSTANCES,
        Column("p", "DOUBLE", "Of the two-sided test against chance.", nullable=True),
        Column("q", "DOUBLE", "`p` after Benjamini-Hochberg correction over the study's rows.", nullable=True),
        Column("compared", "INTEGER", "The marks compared, for `auc`; the pairs or cards, for `spearman`."),
        Column("instances", "INTEGER", "Their instances. A rated pair that names none is an instance of its own."),
        Column("left_out", "INTEGER", "Those that people rated and that have no measurement."),
    ),
    key=("against", "measure", "measured_by", "basis", "statistic"),
    rules=gaps_have_reasons("set_agreement"),
)
