"""Idea cards, and what judges said of them."""

from ..declaration import Check, Column, Table, known

PLACE = Column("place", "INTEGER", "The card's place in its set, from 1.")
BASIS = Column("basis", "VARCHAR", "`judged`, `embedding` or, for grounding, `attribution`.")
_STATUS = Column("status", "VARCHAR", "`ok`, or why there is no verdict.")
_WHY = (
    Column("rationale", "VARCHAR", "The judge's reasons, or an hf judge's probabilities.", nullable=True),
    Column("detail", "VARCHAR", "More on a failure.", nullable=True),
)

CARDS = Table(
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
)

CARD_IMPACT = Table(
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
)

CARD_DISTANCES = Table(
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
)

CARD_SIMILARITY = Table(
    "card_similarity",
    "One row per usable card that has a gold card, and embedder: a free stand-in for quality, not for impact.",
    (
        *known("card_id", "embedder"),
        Column("similarity", "DOUBLE", "The two cards' cosine, held within 0 and 1; null on a failure.", nullable=True),
        Column("status", "VARCHAR", "`ok`, or why there is no similarity."),
        Column("detail", "VARCHAR", "More on a failure.", nullable=True),
    ),
    key=("card_id", "embedder"),
)

CARD_GROUNDING = Table(
    "card_grounding",
    "One row per usable card and judge, embedder or scorer: whether its claim rests on its declared sources.",
    (
        *known("card_id", "measured_by"),
        BASIS,
        Column(
            "grounding",
            "DOUBLE",
            "A verdict of 0 or 1; the claim's mean cosine to the declared sources; or their share of its attribution.",
            nullable=True,
        ),
        Column("chance", "DOUBLE", "For attribution: the declared sources' share of all sources.", nullable=True),
        Column("proxy", "BOOLEAN", "For attribution: whether the scorer stands in for the generator.", nullable=True),
        _STATUS,
        *_WHY,
    ),
    key=("card_id", "measured_by", "basis"),
)

CARD_LABELS = Table(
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
)

CARD_GENERATORS = Table(
    "card_generators",
    "One row per generator of cards: whether it thinks, and what it was trained on if ideatrace trained it.",
    (
        *known("generator"),
        Column("thinks", "BOOLEAN", "Whether the study asks it to reason."),
        Column("objective", "VARCHAR", "`sft`, `set_reward`, `quality` or `darling`; else null.", nullable=True),
        Column("trained_on", "VARCHAR[]", "This study's judges and embedders that gave its reward in training."),
    ),
    key=("generator",),
)
