"""The measures of a set that need quality and distance, both from one judge or one embedder."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import polars as pl

from ...methods.idea_sets import creative_utility, set_reward, set_yield
from ...models.asking import FINAL_FAILURES
from ...studies.sections.idea_sets import IdeaSets
from ...warehouse.ledger import digest
from ...warehouse.tables.idea_sets import SET_UTILITIES

MEASURER = ("measured_by", "basis")
_MEASURES = ("set_reward", "utility", "yield", "utility_with_failures")


def measure_utilities(settings: IdeaSets, card_scores: pl.DataFrame, card_distances: pl.DataFrame) -> pl.DataFrame:
    key, status = ("card_set_id", *MEASURER), pl.col("status")
    qualities = card_scores.filter(measure="quality").join(card_distances.select(MEASURER).unique(), on=MEASURER)
    pairs = card_distances.filter(status="ok").drop_nulls("distance").group_by(key)
    # An outage is not the generator's doing, so it is never held against it.
    spoilt = status.is_in(FINAL_FAILURES)
    rows = (
        qualities.sort("place")
        .group_by(*key, "generator", "mode", "has_gold")
        .agg(quality="value", spoilt=spoilt, reached=((status == "ok") | spoilt).all())
        .join(pairs.agg("first_place", "second_place", "distance"), on=key, how="left")
    )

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
            return (None,) * len(_MEASURES)
        utility = creative_utility(q, d, settings.gamma)
        if lost.any():
            return None, None, None, utility
        return set_reward(q, d), utility, set_yield(q, d, settings.yield_quality, settings.yield_distance), utility

    def each() -> Iterator[tuple[float | None, ...]]:
        columns = ("has_gold", "quality", "spoilt", "first_place", "second_place", "distance")
        for has_gold, quality, spoilt, *pairs in rows.select(columns).iter_rows():
            known = tuple(zip(*pairs, strict=True)) if pairs[0] else ()
            yield scores(tuple(quality), tuple(spoilt), known) if has_gold else (None,) * len(_MEASURES)

    found = pl.DataFrame(list(each()), dict.fromkeys(_MEASURES, pl.Float64), orient="row")
    rows = _evenly_scored(rows.hstack(found)).unpivot(list(_MEASURES), index=key, variable_name="measure")
    return rows.sort(SET_UTILITIES.key)


def _evenly_scored(sets: pl.DataFrame) -> pl.DataFrame:
    """Leaves out the same share of an entry's sets for want of a verdict, however many of their cards are spoilt.

    A spoilt card needs no verdict, so when a judge's calls fail, the sets with such cards would be overrepresented.
    """
    entry, lost = ("generator", "mode", *MEASURER), pl.col("lost")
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
