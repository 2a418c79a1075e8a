"""Every set's scores, by each judge, embedder and scorer. What could not be measured is a row that says why."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import polars as pl

from ...methods.idea_sets import creative_utility, set_reward, set_yield
from ...models.asking import FINAL_FAILURES
from ...studies.sections.idea_sets import IdeaSets
from ...warehouse.ledger import digest
from ...warehouse.tables.idea_sets import SET_SCORES
from .impact_checks import both_orders

SET = ("card_set_id", "generator", "mode", "instance_id")
WAY = ("measured_by", "basis")
_AGAINST_GOLD = ("quality", "win_rate", "matched_win_rate")
_OF_BOTH = ("set_reward", "utility", "yield", "utility_with_failures")
_VALUE, _STATUS = pl.col("value"), pl.col("status")


def score_sets(
    settings: IdeaSets,
    instances: pl.DataFrame,
    cards: pl.DataFrame,
    card_impact: pl.DataFrame,
    card_similarity: pl.DataFrame,
    card_distances: pl.DataFrame,
    card_grounding: pl.DataFrame,
    card_labels: pl.DataFrame,
) -> pl.DataFrame:
    gold = instances.select("instance_id", has_gold=pl.col("claim").is_not_null())
    cards = cards.join(gold, on="instance_id").select(
        *SET,
        "card_id",
        "place",
        "words",
        "has_gold",
        usable=_STATUS == "ok",
        # An outage is not the generator's doing, so it is never held against it.
        spoilt=_STATUS.is_in(FINAL_FAILURES),
    )
    sets = cards.group_by(SET).agg(pl.col("usable").all(), pl.col("has_gold").first(), size=pl.len().cast(pl.Int64))
    verdicts = both_orders(card_impact)
    by_card = _by_card(cards, _card_values(cards, verdicts, card_similarity, card_grounding))
    distances = card_distances.with_columns(pl.when(_STATUS == "ok").then("distance"))
    parts = [
        sets.select(*SET, basis=pl.lit("counted"), measure=pl.lit("failed"), value=~pl.col("usable")),
        by_card,
        _means(by_card),
        _any_win(by_card),
        _mean_distance(sets, distances),
        _of_both(settings, by_card, distances),
        _distinct_labels(sets, cards, card_labels),
    ]
    rows = pl.concat([part.cast({"value": pl.Float64}) for part in parts], how="diagonal_relaxed")
    needs_gold = pl.col("measure").is_in([*_AGAINST_GOLD, *_OF_BOTH, "any_win"])
    unusable = verdicts.filter("by_order").select("judge", "length").unique()
    written, matched = (
        pl.col("measured_by").is_in(unusable.filter(length=length)["judge"].to_list())
        for length in ("written", "matched")
    )
    by_order = (
        needs_gold
        & (pl.col("basis") == "judged")
        & pl.when(measure="matched_win_rate").then(matched).otherwise(written)
    )
    status = (
        pl.when(by_order & pl.col("has_gold"))
        .then(pl.lit("order_decides"))
        .when(_VALUE.is_not_null())
        .then(pl.lit("ok"))
        .when(needs_gold & ~pl.col("has_gold"))
        .then(pl.lit("no_gold"))
        .when("usable")
        .then(pl.lit("unscored"))
        .otherwise(pl.lit("failed"))
    )
    rows = rows.with_columns(status=status, parts_left_out=pl.col("parts_left_out").fill_null(0))
    rows = rows.with_columns(pl.when(status="ok").then(_VALUE))
    return rows.select(SET_SCORES.schema.names()).cast(SET_SCORES.schema).sort(SET_SCORES.key)


def _card_values(
    cards: pl.DataFrame, verdicts: pl.DataFrame, similarity: pl.DataFrame, grounding: pl.DataFrame
) -> pl.DataFrame:
    def values(rows: pl.DataFrame, measure: str, value: pl.Expr) -> pl.DataFrame:
        return rows.select("card_id", *WAY, measure=pl.lit(measure), value=value.cast(pl.Float64))

    judged = verdicts.with_columns(measured_by="judge", basis=pl.lit("judged"))
    written, matched = judged.filter(length="written"), judged.filter(length="matched")
    embedded = similarity.with_columns(measured_by="embedder", basis=pl.lit("embedding"))
    counted = cards.with_columns(measured_by=pl.lit(None, pl.String), basis=pl.lit("counted"))
    return pl.concat(
        [
            values(counted, "words", pl.when("usable").then("words")),
            values(written, "quality", pl.col("quality")),
            values(written, "win_rate", pl.col("win")),
            values(matched, "matched_win_rate", pl.col("win")),
            values(embedded, "quality", pl.col("similarity")),
            values(grounding, "grounding", pl.when(_STATUS == "ok").then("grounding")),
            values(grounding.filter(basis="attribution"), "grounding_chance", pl.when(_STATUS == "ok").then("chance")),
        ]
    )


def _by_card(cards: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """Every card under every measure. A judge or embedder measures all generators, and a scorer only its own."""
    measures = values.join(cards, on="card_id").select("generator", *WAY, "measure").unique()
    own = pl.col("basis") == "attribution"
    asked = [
        cards.join(measures.filter(~own).drop("generator").unique(), how="cross"),
        cards.join(measures.filter(own), on="generator"),
    ]
    rows = pl.concat(asked).join(values, on=["card_id", *WAY, "measure"], how="left", nulls_equal=True)
    return rows.sort("card_set_id", "place")


def _per_set(by_card: pl.DataFrame, **columns: pl.Expr) -> pl.DataFrame:
    return by_card.group_by(*SET, *WAY, "measure", "has_gold").agg(**columns)


def _means(by_card: pl.DataFrame) -> pl.DataFrame:
    lacking = pl.when(_VALUE.count() > 0).then(_VALUE.null_count())
    return _per_set(by_card, value=_VALUE.sort().mean(), usable=pl.col("usable").any(), parts_left_out=lacking)


def _any_win(by_card: pl.DataFrame) -> pl.DataFrame:
    # One win would settle it, but keeping such sets while dropping the undecided would raise the rate.
    whole = pl.when(_VALUE.null_count() == 0).then(_VALUE.max())
    rows = _per_set(by_card.filter(measure="win_rate"), value=whole, usable=pl.col("usable").all())
    return rows.with_columns(measure=pl.lit("any_win"))


def _mean_distance(sets: pl.DataFrame, distances: pl.DataFrame) -> pl.DataFrame:
    distance = pl.col("distance")
    means = distances.group_by("card_set_id", *WAY).agg(value=distance.sort().mean(), pairs=distance.count())
    rows = sets.join(distances.select(WAY).unique(), how="cross").join(means, on=["card_set_id", *WAY], how="left")
    lacking = pl.col("size") * (pl.col("size") - 1) // 2 - pl.col("pairs")
    return rows.with_columns(measure=pl.lit("distance"), parts_left_out=pl.when(_VALUE.is_not_null()).then(lacking))


def _of_both(settings: IdeaSets, by_card: pl.DataFrame, distances: pl.DataFrame) -> pl.DataFrame:
    """The measures that need quality and distance, both from one judge or one embedder."""
    qualities = by_card.filter(measure="quality").join(distances.select(WAY).unique(), on=WAY).sort("place")
    pairs = distances.drop_nulls("distance").group_by("card_set_id", *WAY)
    rows = _per_set(
        qualities,
        quality=_VALUE,
        spoilt=pl.col("spoilt"),
        usable=pl.col("usable").all(),
        reached=(pl.col("usable") | pl.col("spoilt")).all(),
    ).join(pairs.agg("first_place", "second_place", "distance"), on=["card_set_id", *WAY], how="left")

    @lru_cache(maxsize=65_536)
    def scores(
        quality: tuple[float | None, ...], spoilt: tuple[bool, ...], pairs: tuple[tuple[int, int, float], ...]
    ) -> tuple[float | None, ...]:
        q, d = np.array(quality, dtype=np.float64), np.full((len(quality),) * 2, np.nan)
        np.fill_diagonal(d, 0)
        for first, second, distance in pairs:
            d[first - 1, second - 1] = d[second - 1, first - 1] = distance
        # A spoilt card is worth nothing, and takes nothing from the others.
        lost = np.array(spoilt)
        q[lost], d[lost], d[:, lost] = 0, 1, 1
        if np.isnan(q).any() or np.isnan(d).any():
            return (None,) * len(_OF_BOTH)
        utility = creative_utility(q, d, settings.gamma)
        if lost.any():
            return None, None, None, utility
        return set_reward(q, d), utility, set_yield(q, d, settings.yield_quality, settings.yield_distance), utility

    def each() -> Iterator[tuple[float | None, ...]]:
        columns = ("has_gold", "quality", "spoilt", "first_place", "second_place", "distance")
        for has_gold, quality, spoilt, *pairs in rows.select(columns).iter_rows():
            known = tuple(zip(*pairs, strict=True)) if pairs[0] else ()
            yield scores(tuple(quality), tuple(spoilt), known) if has_gold else (None,) * len(_OF_BOTH)

    found = pl.DataFrame(list(each()), dict.fromkeys(_OF_BOTH, pl.Float64), orient="row")
    index = [*SET, *WAY, "has_gold", "usable"]
    rows = _evenly_scored(rows.hstack(found))
    return rows.drop("measure").unpivot(list(_OF_BOTH), index=index, variable_name="measure")


def _evenly_scored(sets: pl.DataFrame) -> pl.DataFrame:
    """Leaves out the same share of an entry's sets for want of a verdict, however many of their cards are spoilt.

    A spoilt card needs no verdict, so when a judge's calls fail, the sets with such cards would be overrepresented.
    """
    entry, lost = ("generator", "mode", *WAY), pl.col("lost")
    scored = pl.col("utility_with_failures").is_not_null()
    sets = sets.with_row_index().with_columns(lost=pl.col("spoilt").list.sum())
    asked = sets.filter("has_gold", "reached").with_columns(
        share=scored.filter(lost == lost.min()).mean().over(entry), alike=pl.len().over(*entry, lost)
    )
    spare = asked.filter(scored, lost > 0, pl.col("share") < 1)
    spare = spare.with_columns(lot=pl.Series([digest(name) for name in spare["card_set_id"]], dtype=pl.String))
    beyond = pl.col("lot").rank("ordinal").over(*entry, lost) > (pl.col("share") * pl.col("alike")).round()
    dropped = pl.col("index").is_in(spare.filter(beyond)["index"].implode())
    return sets.with_columns(pl.when(~dropped).then("utility_with_failures"))


def _distinct_labels(sets: pl.DataFrame, cards: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    counts = (
        labels.filter(status="ok")
        .join(cards, on="card_id")
        .group_by("card_set_id", "judge", "axis")
        .agg(labelled=pl.len(), kinds=pl.col("label").n_unique())
    )
    rows = sets.join(labels.select("judge", "axis").unique(), how="cross")
    return rows.join(counts, on=["card_set_id", "judge", "axis"], how="left").with_columns(
        measured_by="judge",
        basis=pl.lit("judged"),
        measure="distinct_" + pl.col("axis"),
        value=pl.when(pl.col("labelled") == pl.col("size")).then(pl.col("kinds") / pl.col("size")),
    )
