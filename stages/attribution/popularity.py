"""At which step between the corpus and an idea's sources a preference for highly cited papers enters."""

from collections.abc import Mapping

import polars as pl

from ...methods.statistics.topic_means import and_pooled, family_of, paired_means, with_q
from ...warehouse.tables.attribution import POPULARITY_STEPS

_LABELS = list(POPULARITY_STEPS.key)
# Top-ups exist only for the sets that are attributed, and would weigh those above the rest.
_PLAIN = ~pl.col("top_up")
_SCORED = pl.col("proxy").is_not_null()
# Each step, the step before it, and the ideas that reach it. Without a scorer, a report follows the offer.
_STEPS = (
    ("pool", "corpus", _PLAIN),
    ("offered", "pool", _PLAIN),
    ("traced", "offered", _SCORED),
    ("leaned_on", "offered", _SCORED),
    ("leader", "offered", _SCORED),
    ("corrected", "offered", _SCORED & pl.col("shuffled")),
    ("reported_during", "leaned_on", _SCORED & pl.col("asked_during")),
    ("reported_after", "leaned_on", _SCORED & pl.col("asked_after")),
    ("reported_during", "offered", ~_SCORED & pl.col("asked_during")),
    ("reported_after", "offered", ~_SCORED & pl.col("asked_after")),
)


def follow_popularity(ideas: pl.DataFrame, seed: int = 0, families: Mapping[str, str] | None = None) -> pl.DataFrame:
    """`ideas` is `idea_popularity`. Strategies weigh equally within a generator, and families within a topic."""
    cells = pl.concat(_cells(ideas, *step) for step in _STEPS)
    cells = cells.with_columns(member="generator", family=family_of("generator", families or {}))
    cells = and_pooled(and_pooled(cells, "generator"), "strategy")
    lost = cells.group_by(_LABELS).agg(pl.col("left_out").sum().cast(pl.Int64))
    steps = paired_means(cells, _LABELS, seed, sums=("ideas", "uncounted")).join(lost, on=_LABELS, nulls_equal=True)

    # Generators share their sets and strategies their pool. Counted each time, one test would lower the others' q.
    family = {"one_generator": pl.col("generator").is_not_null(), "one_strategy": pl.col("strategy").is_not_null()}
    steps = steps.with_columns(**family, test=pl.col("p").round_sig_figs(9))
    same = [*family, "basis", "step", "baseline_step", "proxy", "test"]
    tests = with_q(steps.group_by(same).agg(pl.col("p").max()), *family, "basis").drop("p")
    return steps.join(tests, on=same, nulls_equal=True).select(POPULARITY_STEPS.schema.names()).sort(_LABELS)


def _cells(ideas: pl.DataFrame, step: str, before: str, reached: pl.Expr) -> pl.DataFrame:
    matched = pl.col(step).is_not_null() & pl.col(before).is_not_null()
    own = ideas.filter(reached)
    if step in ("pool", "offered"):
        own = own.with_columns(proxy=pl.lit(None, pl.Boolean))
    cells = own.group_by("generator", "topic", "strategy", "basis", "proxy").agg(
        value=pl.col(step).filter(matched).sort().mean(),
        baseline=pl.col(before).filter(matched).sort().mean(),
        ideas=matched.sum(),
        left_out=(~matched).sum(),
        uncounted=pl.col("uncounted").filter(matched).sum(),
    )
    return cells.with_columns(step=pl.lit(step), baseline_step=pl.lit(before))
