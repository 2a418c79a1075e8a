"""A card's verdicts on impact in both orders, and whether a judge goes by the order or the length of the cards."""

import polars as pl

from ...methods.idea_sets.judge_bias import order_decides
from ...methods.statistics.instance_means import instance_means
from ...methods.statistics.topic_means import with_q
from ...warehouse.tables.idea_sets import IMPACT_CHECKS

ORDER_DECIDES = "the order of the cards decides this judge's verdicts"
_UNBIASED = {"first_shown_wins": 0.5, "matched_change": 0.0}


def both_orders(card_impact: pl.DataFrame) -> pl.DataFrame:
    """Per card, judge and length: whether it won when shown `first` and `second`, as 1 or 0; null unless both are.

    `by_order` is true where the order decides the judge's verdicts at that length, over all entries together. Such
    verdicts give no `quality` and no strict `win`.
    """
    won = pl.when(pl.col("status") == "ok").then(pl.col("wins").cast(pl.Float64))
    orders = {shown: pl.when(shown=shown).then(won).max() for shown in ("first", "second")}
    rows = card_impact.group_by("card_id", "judge", "length").agg(
        **orders, gap=(pl.col("words") - pl.col("gold_words")).first()
    )
    rows = rows.with_columns(pl.when(pl.all_horizontal(pl.col(*orders).is_not_null())).then(pl.col(*orders)))
    checked = [
        (*key, order_decides(own["first", "second"].to_numpy())) for key, own in rows.group_by("judge", "length")
    ]
    schema = {"judge": pl.String, "length": pl.String, "by_order": pl.Boolean}
    rows = rows.join(pl.DataFrame(checked, schema, orient="row"), on=["judge", "length"])
    first, second, usable = pl.col("first"), pl.col("second"), pl.when(~pl.col("by_order"))
    return rows.with_columns(quality=usable.then((first + second) / 2), win=usable.then(first * second))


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
