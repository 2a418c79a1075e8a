"""The number of ideas at which cells are compared, for the measures that move with that number."""

from collections.abc import Sequence

import polars as pl

_MEASURES = ("nearest_neighbour", "vendi")
_KEY = ("generator", "topic", "strategy", "embedder", "view", "size")
_SHARED = ("topic", "embedder", "view")


def at_one_size(diversity: pl.DataFrame, subsamples: pl.DataFrame, pair: tuple[str, str]) -> pl.DataFrame:
    """The two generators' levels and effects, each at the size of the smallest cell that enters its comparison."""
    values = subsamples.unpivot(_MEASURES, index=_KEY, variable_name="measure")
    both = pl.DataFrame({"generator": pair}).join(pl.DataFrame({"measure": _MEASURES}), how="cross")
    on = [*_KEY, "measure"]
    levels, effects = (
        _matched_sizes(diversity, pair, with_baseline).join(both, how="cross").join(values, on=on, how="left")
        for with_baseline in (False, True)
    )
    baselines = values.filter(strategy="none").drop("strategy").rename({"value": "baseline"})
    effects = effects.join(baselines, on=[name for name in on if name != "strategy"], how="left")
    effects = effects.with_columns(value=pl.col("value") - pl.col("baseline"), kind=pl.lit("effect")).drop("baseline")
    return pl.concat([levels.with_columns(kind=pl.lit("level")), effects]).drop("size")


def _matched_sizes(cells: pl.DataFrame, generators: Sequence[str], with_baseline: bool) -> pl.DataFrame:
    """For each strategy, the fewest ideas that any of these generators has under it, or under it and `none`."""
    return _fewest(cells.filter(pl.col("generator").is_in(generators)), _SHARED, with_baseline)


def _fewest(cells: pl.DataFrame, within: Sequence[str], with_baseline: bool) -> pl.DataFrame:
    fewest = cells.group_by(*within, "strategy").agg(size=pl.col("ideas").min())
    if not with_baseline:
        return fewest
    control = fewest.filter(strategy="none").select(*within, baseline="size")
    both = fewest.filter(pl.col("strategy") != "none").join(control, on=within)
    return both.select(*within, "strategy", size=pl.min_horizontal("size", "baseline"))


def compared_sizes(cells: pl.DataFrame, pairs: Sequence[tuple[str, str]]) -> pl.DataFrame:
    contrasts = _fewest(cells, ("generator", *_SHARED), with_baseline=True)
    levels, effects = [], [contrasts]
    for pair in pairs:
        sides = pl.DataFrame({"generator": pair})
        levels.append(_matched_sizes(cells, pair, with_baseline=False).join(sides, how="cross"))
        effects.append(_matched_sizes(cells, pair, with_baseline=True).join(sides, how="cross"))
    baselines = [rows.with_columns(strategy=pl.lit("none")) for rows in effects]
    return pl.concat(rows.select(_KEY) for rows in (*levels, *effects, *baselines)).unique()
