"""Nearest-neighbour distance and the Vendi score move with the number of ideas, so cells are compared at one size."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from ..methods.diversity import cosine_distances, subsampled
from ..warehouse.rows import Rows
from ..warehouse.tables.analysis import SUBSAMPLED_DIVERSITY
from .analysis import Key, by_cell, parts, side_by_side, usable_ideas

_MEASURES = ("nearest_neighbour", "vendi")
_CELL = SUBSAMPLED_DIVERSITY.key[:-1]
_SHARED = ("topic", "embedder", "view")


def subsample_cells(
    ideas: pl.DataFrame, cells: pl.DataFrame, embeddings: Rows, pairs: Sequence[tuple[str, str]], seed: int
) -> pl.DataFrame:
    """`cells` is `cell_distances`, and `pairs` are the generators that a comparison matches."""
    wanted = compared_sizes(cells, pairs).filter(pl.col("size") >= 2).join(cells, on=_CELL)
    whole, smaller = wanted.filter(size=pl.col("ideas")), wanted.filter(pl.col("size") < pl.col("ideas"))
    sizes = {row[:-1]: row[-1] for row in smaller.group_by(_CELL).agg("size").rows()}

    def rows(key: Key, block: pl.DataFrame) -> Iterator[tuple[Any, ...]]:
        for embedder, view, embedded, vectors in by_cell(block, embeddings):
            if (cell := (*key.values(), embedded["strategy"][0], embedder, view)) in sizes:
                distances = cosine_distances(vectors)
                yield from ((*cell, size, *subsampled(distances, size, seed)) for size in sizes[cell])

    usable = usable_ideas(ideas).filter(~pl.col("top_up")).join(smaller, _CELL[:3], "semi", maintain_order="left")
    schema = SUBSAMPLED_DIVERSITY.schema
    drawn = pl.DataFrame(side_by_side(rows, parts(usable, "generator", "topic"), embeddings), schema, orient="row")
    return pl.concat([whole.select(schema.names()), drawn]).sort(SUBSAMPLED_DIVERSITY.key)


def at_one_size(diversity: pl.DataFrame, subsamples: pl.DataFrame, pair: tuple[str, str]) -> pl.DataFrame:
    """The two generators' levels and effects, each at the size of the smallest cell that enters its comparison."""
    values = subsamples.unpivot(_MEASURES, index=SUBSAMPLED_DIVERSITY.key, variable_name="measure")
    both = pl.DataFrame({"generator": pair}).join(pl.DataFrame({"measure": _MEASURES}), how="cross")
    on = [*SUBSAMPLED_DIVERSITY.key, "measure"]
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
    return pl.concat(rows.select(SUBSAMPLED_DIVERSITY.key) for rows in (*levels, *effects, *baselines)).unique()
