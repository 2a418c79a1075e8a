"""Whether a judge of impact goes by the order or the length of the cards."""

from dataclasses import asdict

import polars as pl

from ...methods.instance_means import instance_mean
from ...warehouse.tables.leaderboard import IMPACT_CHECKS
from .set_scores import both_orders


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
    rows = [
        row | asdict(instance_mean(row.pop("values"), None if row["measure"] == "matched_change" else 1))
        for row in groups.iter_rows(named=True)
    ]
    return pl.DataFrame(rows, IMPACT_CHECKS.schema).sort(IMPACT_CHECKS.key)
