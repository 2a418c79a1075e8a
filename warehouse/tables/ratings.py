"""The tables of what people said about ideas. They are made from the records, and keep every rating."""

from ..declaration import Check, Column, Table, known

_RATER = Column("rater", "VARCHAR", "The person's name, as they gave it.")
_CIRCUMSTANCES = (
    Column("rated_at", "TIMESTAMP", "When the answer was saved or imported, in UTC."),
    Column(
        "is_current",
        "BOOLEAN",
        "True where the study still shows what the rater saw. Compare only these rows with judges or attributions.",
    ),
    Column(
        "standing",
        "VARCHAR",
        "`current`; `idea_absent` or `papers_absent`, where they left the study or their table is stale; "
        "`other_papers`, where the idea's papers or evidence have changed; or `other_scale`.",
    ),
    Column("shown", "VARCHAR", "A hash of the idea, the papers and the scale that the rater saw."),
    Column("idea_text", "VARCHAR", "The idea as the rater saw it."),
)

HUMAN_RATINGS = Table(
    "human_ratings",
    "One row per idea, rater, metric and material shown: the latest answer. "
    "Where `is_current`, one row per idea, rater and metric.",
    (
        *known("idea_id"),
        _RATER,
        *known("metric"),
        Column("score", "DOUBLE", "On the judges' scale. `quality` is the mean of its dimensions, once all are rated."),
        Column("low", "INTEGER", "The lowest score that the rater could give."),
        Column("high", "INTEGER", "The highest."),
        Column("papers_shown", "INTEGER", "The papers of the set, or of the evidence, that the rater saw."),
        *_CIRCUMSTANCES,
    ),
    key=("idea_id", "rater", "metric", "shown"),
    rules=(
        Check(
            "ratings_are_on_their_scale",
            "Every score is on the scale that was shown.",
            "from human_ratings where score not between low and high",
        ),
    ),
)

HUMAN_RANKINGS = Table(
    "human_rankings",
    "One row per idea, rater, ranked component, set of papers shown and paper in it: the latest answer. "
    "Where `is_current`, one row per idea, rater, component and paper.",
    (
        *known("idea_id"),
        _RATER,
        *known("component", "paper_id"),
        Column("rank", "INTEGER", "1 for the most connected paper; null for one left out as unrelated.", nullable=True),
        Column("shown_at", "INTEGER", "The paper's place on the rater's page, from 1. It is not the prompt's."),
        *_CIRCUMSTANCES,
    ),
    key=("idea_id", "rater", "component", "paper_id", "shown"),
)
