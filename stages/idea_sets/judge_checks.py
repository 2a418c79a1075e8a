"""Whether a judge of impact goes by the order or the length of the cards."""

import polars as pl

from ...methods.instance_means import instance_means
from ...warehouse.tables.leaderboard import IMPACT_CHECKS
from ..topic_means import with_q
from .impact_orders import ORDER_DECIDES, both_orders

_UNBIASED = {"first_shown_wins": 0.5, "matched_change": 0.0}


def check_impact(cards: pl.DataFrame, card_impact: pl.DataFrame) -> pl.DataFrame:
    """Only cards judged in both orders count, so a judge without bias picks the first shown half the time."""
    verdicts, key = both_orders(card_impact), ["card_id", "judge"]
    written = verdicts.filter(length="written")
    first, second, value = pl.col("first"), pl.col("second"), pl.col("value")
    orders = written.select(
        *key, first_shown_wins=(first + 1 - second) / 2, orders_agree=(first == second).cast(pl.Float64)
    )
    matched = verdicts.filter(length="matched").select(*key, matched="win")
    change = pl.col("matched") - pl.col("win")
    lengths = written.join(matched, on=key).select(
        *key,
        written_win_rate=pl.when(change.is_not_null()).then("win"),
        matched_win_rate=pl.when(change.is_not_null()).then("matched"),
        matched_change=change,
    )
    values = pl.concat([rows.unpivot(index=key, variable_name="measure") for rows in (orders, lengths)])
    values = values.join(cards["card_id", "generator", "mode", "instance_id"], on="card_id")
    groups = (
        pl.concat([values, values.drop("generator", "mode")], how="diagonal")
        .group_by(*IMPACT_CHECKS.key, "instance_id")
        .agg(value.mean(), cards=value.count(), left_out=value.null_count())
        .group_by(IMPACT_CHECKS.key)
        .agg(pl.col("cards", "left_out").sum(), values=value.drop_nulls(), instances=value.count())
    )
    measure = pl.col("measure")
    null = pl.when(pl.col("generator").is_null()).then(measure.replace_strict(_UNBIASED, default=None))
    rows = instance_means(groups, pl.when(measure="matched_change").then(-1).otherwise(0), pl.lit(1), null)
    by_order = pl.col("judge").is_in(verdicts.filter("by_order")["judge"].unique().implode())
    rows = rows.with_columns(
        reason=pl.when(by_order, measure.is_in(lengths.drop(key).columns))
        .then(pl.lit(ORDER_DECIDES))
        .otherwise("reason")
    )
    return (
        with_q(rows, pl.lit(0)).select(IMPACT_CHECKS.schema.names()).cast(IMPACT_CHECKS.schema).sort(IMPACT_CHECKS.key)
    )
