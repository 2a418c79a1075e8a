"""A card's two verdicts on impact, side by side."""

import polars as pl

from ...methods.order_bias import order_decides

ORDER_DECIDES = "the order of the cards decides this judge's verdicts"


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
