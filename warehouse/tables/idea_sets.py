"""The tables of the subject `idea_sets` that Python builds."""

from functools import partial

from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from ..declaration import Check, Column, Table, known
from ..subjects import Stage
from .columns import EMBEDDERS, figure

table = partial(Table, subject="idea_sets")

_ASKING = ("seed", "idea_sets", "prompts")


def _has_instances(study: Study) -> bool:
    return study.instances is not None


def _has_cards(study: Study) -> bool:
    return study.idea_sets is not None


def _instance_models(study: Study) -> list[ModelSpec | None]:
    assert study.instances
    return [study.instances.labeller, study.embedder if study.instances.domain_rule == "nearest" else None]


def _judges(study: Study) -> tuple[ModelSpec, ...]:
    return study.idea_sets.judges if study.idea_sets else ()


def card_measurers(study: Study) -> tuple[ModelSpec, ...]:
    return (*_judges(study), *study.embedders)


def _grounding_models(study: Study) -> list[ModelSpec | None]:
    assert study.idea_sets
    return [*card_measurers(study), *(one.open_weights for one in study.idea_sets.generators), study.idea_sets.proxy]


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

INSTANCES = table(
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
    stage=Stage.instances,
    settings=("seed", "instances", "prompts", "corpus", "embedder"),
    models=_instance_models,
    wanted=_has_instances,
)

INSTANCE_SOURCES = table(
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
    stage=Stage.instances,
    settings=("seed", "instances"),
    wanted=_has_instances,
)

SOURCE_ROLES = table(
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
    stage=Stage.instances,
    settings=("seed", "instances", "prompts"),
    models=lambda study: [study.instances and study.instances.labeller],
    wanted=lambda study: bool(study.instances and study.instances.labels_roles),
)

PLACE = Column("place", "INTEGER", "The card's place in its set, from 1.")
BASIS = Column("basis", "VARCHAR", "`judged`, `embedding` or, for grounding, `attribution`.")
_STATUS = Column("status", "VARCHAR", "`ok`, or why there is no verdict.")
_WHY = (
    Column("rationale", "VARCHAR", "The judge's reasons, or an hf judge's probabilities.", nullable=True),
    Column("detail", "VARCHAR", "More on a failure.", nullable=True),
)

CARDS = table(
    "cards",
    "One row per generator, mode, test instance and place in its set of K cards, whether written or failed.",
    (
        *known("card_id", "card_set_id", "generator", "mode", "instance_id"),
        PLACE,
        Column("status", "VARCHAR", "`ok`, or the cause of its failure."),
        Column("gap", "VARCHAR", "The problem gap.", nullable=True),
        Column("claim", "VARCHAR", "The core claim.", nullable=True),
        Column("method", "VARCHAR", "The method.", nullable=True),
        Column("inspiration", "INTEGER[]", "The declared sources' positions; null if not valid.", nullable=True),
        Column("words", "INTEGER", "The words in the three fields.", nullable=True),
        Column("attempts", "INTEGER", "The replies that it took."),
        Column("detail", "VARCHAR", "More on a failure.", nullable=True),
        Column("call_key", "VARCHAR", "The reply's key in the ledger.", nullable=True),
    ),
    key=("card_id",),
    tier="result",
    stage=Stage.cards,
    settings=_ASKING,
    models=lambda study: study.idea_sets.generators if study.idea_sets else (),
    wanted=_has_cards,
)

CARD_IMPACT = table(
    "card_impact",
    "One row per usable card that has a gold card, judge, length and order of presentation.",
    (
        *known("card_id", "judge"),
        Column("length", "VARCHAR", "`written`, or `matched` with both cards cut to one length, field by field."),
        Column("shown", "VARCHAR", "Whether the card stood `first` or `second`."),
        Column("wins", "BOOLEAN", "Whether it beat the gold card on likely impact.", nullable=True),
        Column("words", "INTEGER", "The card's words, as shown."),
        Column("gold_words", "INTEGER", "The gold card's words, as shown."),
        _STATUS,
        *_WHY,
    ),
    key=("card_id", "judge", "length", "shown"),
    stage=Stage.evaluation,
    settings=_ASKING,
    models=_judges,
    wanted=_has_cards,
)

CARD_DISTANCES = table(
    "card_distances",
    "One row per pair of usable cards in a set, and judge or embedder.",
    (
        *known("card_set_id"),
        Column("first_place", "INTEGER", "The earlier card's place."),
        Column("second_place", "INTEGER", "The later card's place."),
        *known("measured_by"),
        BASIS,
        Column("distance", "DOUBLE", "From 0, the same, to 1; the mean over gap, claim and method.", nullable=True),
        *(
            Column(f"{name}_similarity", "DOUBLE", f"A judge's similarity of the {name}s, from 1 to 5.", nullable=True)
            for name in ("gap", "claim", "method")
        ),
        _STATUS,
        *_WHY,
    ),
    key=("card_set_id", "first_place", "second_place", "measured_by", "basis"),
    rules=(Check("distances_are_in_range", "From 0 to 1.", "from card_distances where distance not between 0 and 1"),),
    stage=Stage.evaluation,
    settings=(*_ASKING, *EMBEDDERS),
    models=card_measurers,
    wanted=_has_cards,
)

CARD_SIMILARITY = table(
    "card_similarity",
    "One row per usable card that has a gold card, and embedder: a free stand-in for quality, not for impact.",
    (
        *known("card_id", "embedder"),
        Column("similarity", "DOUBLE", "The two cards' cosine, held within 0 and 1; null on a failure.", nullable=True),
        Column("status", "VARCHAR", "`ok`, or why there is no similarity."),
        Column("detail", "VARCHAR", "More on a failure.", nullable=True),
    ),
    key=("card_id", "embedder"),
    stage=Stage.evaluation,
    settings=EMBEDDERS,
    models=lambda study: study.embedders,
    wanted=_has_cards,
)

CARD_GROUNDING = table(
    "card_grounding",
    "One row per usable card and judge, embedder or scorer: whether its claim rests on its declared sources.",
    (
        *known("card_id", "measured_by"),
        BASIS,
        Column(
            "grounding",
            "DOUBLE",
            "A verdict of 0 or 1; the claim's mean cosine to the declared sources; or 1 if it is traced to one.",
            nullable=True,
        ),
        Column("chance", "DOUBLE", "For attribution: its mean had the card declared as many sources at random.", True),
        Column("proxy", "BOOLEAN", "For attribution: whether the scorer stands in for the generator.", nullable=True),
        _STATUS,
        *_WHY,
    ),
    key=("card_id", "measured_by", "basis"),
    stage=Stage.evaluation,
    settings=(*_ASKING, *EMBEDDERS),
    models=_grounding_models,
    wanted=_has_cards,
)

CARD_LABELS = table(
    "card_labels",
    "One row per usable or gold card of a test instance, judge and axis of the taxonomy. Model-labelled.",
    (
        *known("instance_id"),
        Column("card_id", "VARCHAR", "The card; null for the instance's gold card.", nullable=True),
        *known("judge"),
        Column("axis", "VARCHAR", "`opportunity` or `method`."),
        Column("label", "VARCHAR", "One of the axis's seven.", nullable=True),
        _STATUS,
        *_WHY,
    ),
    key=("instance_id", "card_id", "judge", "axis"),
    stage=Stage.evaluation,
    settings=_ASKING,
    models=_judges,
    wanted=_has_cards,
)

CARD_GENERATORS = table(
    "card_generators",
    "One row per generator of cards: whether it thinks, and what it was trained on if ideatrace trained it.",
    (
        *known("generator"),
        Column("thinks", "BOOLEAN", "Whether the study asks it to reason."),
        Column("objective", "VARCHAR", "`sft`, `set_reward`, `quality` or `darling`; else null.", nullable=True),
        Column("trained_on", "VARCHAR[]", "This study's judges and embedders that gave its reward in training."),
    ),
    key=("generator",),
    tier="internal",
    stage=Stage.cards,
    settings=("idea_sets", *EMBEDDERS),
    wanted=_has_cards,
)

_MEASURE = (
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


CARD_WINS = table(
    "card_wins",
    "One row per card that was judged against its gold card, judge and length: the verdicts of both orders together.",
    (
        *known("card_id", "judge"),
        Column("length", "VARCHAR", "`written` or `matched`, as in `card_impact`."),
        Column("by_order", "BOOLEAN", "Whether the order of the cards decides the judge's verdicts at this length."),
        figure("quality", "The share of the two orders that the card won; null if either lacks, or `by_order`."),
        figure("win", "1 if it won both, and else 0; null likewise."),
    ),
    key=("card_id", "judge", "length"),
    tier="internal",
)

SET_UTILITIES = table(
    "set_utilities",
    "One row per set of cards, judge or embedder, and measure that needs both quality and distance.",
    (*known("card_set_id"), *_MEASURE, figure("value", "Null for want of a card, a gold card or a verdict.")),
    key=("card_set_id", "measured_by", "basis", "measure"),
    tier="internal",
    settings=("idea_sets",),
)

LEADERBOARD = table(
    "leaderboard",
    "One row per generator, mode, way of measuring and measure: overall, by place in the set, and by domain.",
    (
        *known("generator", "mode"),
        *_MEASURE,
        _PLACE,
        Column("domain", "VARCHAR", "The instances' domain; null for all instances.", nullable=True),
        Column("value", "DOUBLE", "The mean of `set_scores`; a regression's for `controlled_win_rate`.", nullable=True),
        *_INTERVAL,
        Column("left_out", "BIGINT", "The instances whose set has no value."),
        Column("parts_left_out", "BIGINT", "The cards or pairs that are lacking from the sets that have one."),
    ),
    key=("generator", "mode", "measured_by", "basis", "measure", "place", "domain"),
    tier="result",
    wanted=_has_cards,
)

LEADERBOARD_DIFFERENCES = table(
    "leaderboard_differences",
    "One row per two entries of the leaderboard, each way round, and measure: their difference on shared instances.",
    (
        *known("generator", "mode"),
        Column("other_generator", "VARCHAR", "The generator that it is set against."),
        Column("other_mode", "VARCHAR", "That generator's mode."),
        *_MEASURE,
        Column("value", "DOUBLE", "The entry's mean on the instances where both have a value.", nullable=True),
        Column("other_value", "DOUBLE", "The other's mean on those.", nullable=True),
        Column("difference", "DOUBLE", "`value` minus `other_value`.", nullable=True),
        *_INTERVAL,
        Column("left_out", "BIGINT", "The instances where either has no value."),
        figure("p", "Of the two-sided test against 0 that goes with the interval."),
        _Q,
    ),
    key=("generator", "mode", "other_generator", "other_mode", "measured_by", "basis", "measure"),
)

IMPACT_CHECKS = table(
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
        figure("p", "Of the two-sided test against no bias, for the pooled `first_shown_wins` and `matched_change`."),
        _Q,
    ),
    key=("judge", "generator", "mode", "measure"),
)

TAXONOMY_SPREAD = table(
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
        figure("entropy", "The labels' entropy over ln 7, from 0 for one label to 1 for all seven alike."),
        figure("tvd", "The total variation distance from the gold cards' shares, from 0 to 1."),
        figure("jsd", "The Jensen-Shannon divergence from them in bits, from 0 to 1."),
        Column("instances", "BIGINT", "The instances with a labelled card and, if any has one, a labelled gold card."),
        Column("compared", "BIGINT", "Each figure is a mean over draws of so many instances, with one card of each."),
        figure("gold_entropy", "The entropy of the gold cards of the same draws."),
        figure("tvd_chance", "`tvd` where cards and their gold cards trade places at random."),
        figure("jsd_chance", "`jsd` likewise."),
        figure("low", "The lower end of the 95% interval of `entropy` minus `gold_entropy`."),
        figure("high", "The upper end."),
        Column("reason", "VARCHAR", "Why there are no figures, or there is no interval.", nullable=True),
        figure("p", "Of the two-sided test of that difference against 0."),
        figure("q", "`p` after Benjamini-Hochberg correction over the judge's rows."),
    ),
    key=("generator", "mode", "judge", "axis"),
)

EXECUTIONS = table(
    "executions",
    "One row per card of the sets that were chosen for execution, whether written or failed.",
    (
        *known("card_id", "card_set_id", "generator", "mode", "instance_id"),
        PLACE,
        Column("status", "VARCHAR", "`ok` where the agent ran, however that ended; else why there is no card."),
        Column(
            "verdict",
            "VARCHAR",
            "`supports`, `refutes` or `inconclusive`; null without a card, or where the agent failed.",
            nullable=True,
        ),
        Column(
            "cause",
            "VARCHAR",
            "Why it is inconclusive: `undecided` by the agent's own word, or `timed_out`. Or how the agent failed: "
            "`crashed`, `no_verdict` or `malformed`.",
            nullable=True,
        ),
        Column("evidence", "VARCHAR", "The agent's own account, which nothing checks.", nullable=True),
        Column("detail", "VARCHAR", "More on a failure, with the end of the agent's output.", nullable=True),
        Column("seconds", "DOUBLE", "How long the last run took.", nullable=True),
        Column("attempts", "INTEGER", "The runs that it took."),
        Column("folder", "VARCHAR", "The last run's log and files, relative to IDEATRACE_HOME.", nullable=True),
        Column("call_key", "VARCHAR", "The verdict's key in the ledger; equal cards share it.", nullable=True),
    ),
    key=("card_id",),
    rules=(
        Check(
            "the_inconclusive_have_a_cause",
            "A verdict is inconclusive exactly where the agent was undecided or timed out.",
            """from executions where (verdict is not distinct from 'inconclusive')
               <> coalesce(cause in ('undecided', 'timed_out'), false)""",
        ),
    ),
    stage=Stage.execution,
    settings=("seed", "execution", "prompts"),
    wanted=lambda study: study.execution is not None,
)
