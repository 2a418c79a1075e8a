"""The leaderboard: the sets' scores averaged over instances, and the differences between its entries."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import permutations
from typing import Any

import numpy as np
import polars as pl

from ...methods.instance_means import instance_mean
from ...methods.length_control import length_controlled_rate
from ...warehouse.tables.leaderboard import LEADERBOARD, LEADERBOARD_DIFFERENCES
from .set_scores import WAY, both_orders

ENTRY = ("generator", "mode")
_MEASURE = (*WAY, "measure")
_VALUE = pl.col("value")


def rank_entries(
    instances: pl.DataFrame, cards: pl.DataFrame, card_impact: pl.DataFrame, set_scores: pl.DataFrame
) -> pl.DataFrame:
    by_domain = set_scores.filter(pl.col("place").is_null()).join(instances["instance_id", "domain"], on="instance_id")
    groups = (
        pl.concat([set_scores, by_domain.drop_nulls("domain")], how="diagonal")
        .group_by(LEADERBOARD.key)
        .agg(
            pl.col("parts_left_out").sum(),
            values=_VALUE.drop_nulls(),
            instances=_VALUE.count(),
            left_out=_VALUE.null_count(),
        )
    )
    size = cards.select(pl.col("place").max()).item()
    tops = {"words": None, "set_reward": size, "yield": size}
    rows = [
        row | asdict(instance_mean(row.pop("values"), tops.get(row["measure"], 1)))
        for row in groups.iter_rows(named=True)
    ]
    rows += _controlled_win_rates(cards, card_impact)
    return pl.DataFrame(rows, LEADERBOARD.schema).sort(LEADERBOARD.key)


def _controlled_win_rates(cards: pl.DataFrame, card_impact: pl.DataFrame) -> Iterator[dict[str, Any]]:
    verdicts = both_orders(card_impact).filter(length="written")
    rows = cards.select(*ENTRY, "instance_id", "place", "card_id").join(verdicts.select("judge").unique(), how="cross")
    rows = rows.join(verdicts, on=["card_id", "judge"], how="left").sort("instance_id", "place")
    for (generator, mode, judge), own in rows.group_by(*ENTRY, "judge"):
        judged = own.drop_nulls("win")
        count = judged["instance_id"].n_unique()
        yield {
            "generator": generator,
            "mode": mode,
            "measured_by": judge,
            "basis": "judged",
            "measure": "controlled_win_rate",
            **asdict(length_controlled_rate(judged["win"], judged["gap"], judged["instance_id"].rank("dense"))),
            "instances": count,
            "left_out": own["instance_id"].n_unique() - count,
            "parts_left_out": len(own.join(judged, on="instance_id", how="semi")) - len(judged),
        }


def compare_entries(set_scores: pl.DataFrame) -> pl.DataFrame:
    """Paired by instance, so that what makes an instance hard for every generator drops out."""
    rows = []
    for measure, scores in set_scores.filter(pl.col("place").is_null()).group_by(_MEASURE):
        everyone = scores.select(pl.col("instance_id").unique().sort())
        values = {
            entry: everyone.join(own, on="instance_id", how="left", maintain_order="left")["value"].to_numpy()
            for entry, own in scores.group_by(ENTRY)
        }
        for one, other in permutations(values, 2):
            shared = ~np.isnan(values[one] - values[other])
            first, second = values[one][shared], values[other][shared]
            means = (float(first.mean()), float(second.mean())) if shared.any() else (None, None)
            found = instance_mean(first - second)
            interval = (found.value, found.low, found.high, found.reason)
            rows.append((*one, *other, *measure, *means, *interval, len(first), len(shared) - len(first)))
    return pl.DataFrame(rows, LEADERBOARD_DIFFERENCES.schema, orient="row").sort(LEADERBOARD_DIFFERENCES.key)
