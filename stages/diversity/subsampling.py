"""Nearest-neighbour distance and the Vendi score move with the number of ideas, so cells are compared at one size."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from ...methods.diversity import cosine_distances, subsampled
from ...methods.statistics.matched_sizes import compared_sizes
from ...methods.statistics.topic_means import Key, parts
from ...warehouse.rows import Rows
from ...warehouse.tables.diversity import SUBSAMPLED_DIVERSITY
from .cells import by_cell, side_by_side, usable_ideas

_CELL = SUBSAMPLED_DIVERSITY.key[:-1]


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
