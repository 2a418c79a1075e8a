"""Effects from the cells' values, in the shapes that are hardest for a mean over topics.

A study is one family of ten tests: five strategies that share their baseline, by two correlated measures.
"""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl

from ideatrace.methods.statistics.topic_means import estimate_effects
from ideatrace.warehouse.tables.diversity import DIVERSITY_EFFECTS

from .scoring import Result, score
from .warehouse import SIZES, long, no_bootstrap

STRATEGIES, MEASURES = 5, 2
# These studies are cheap and their rates lie closest to the targets, so more of them are run.
TIMES = 4
# Cells are normal or exponential. The differences have a skewness of 0, 0, 0.7 and 1.8.
SHAPES = ("normal", "skewed cells", "skewed differences", "very skewed differences")


def contrasts(shape: str, topics: int, real: int, studies: int, seed: int) -> pl.DataFrame:
    """The first `real` strategies have an effect of one standard deviation of a difference."""
    rng = np.random.default_rng([seed, SHAPES.index(shape), topics, real])

    def noise(strategies: int, skewed: bool) -> np.ndarray:
        # Two halves, of which the measures share one. Their sum is standard normal, or exponential less its mean.
        sizes = [(studies, topics, strategies, measures) for measures in (1, MEASURES)]
        shared, own = (rng.gamma(0.5, size=size) - 0.5 if skewed else rng.normal(0, 0.5**0.5, size) for size in sizes)
        return shared + own

    truth = np.where(np.arange(STRATEGIES) < real, math.sqrt(2), 0)[:, None]
    level = rng.normal(10, 3, (studies, topics, 1, 1))
    # The two sides' variances add up to 2.
    variance = 1.88 if shape == "very skewed differences" else 1
    value = level + truth + math.sqrt(variance) * noise(STRATEGIES, shape != "normal")
    baseline = level + math.sqrt(2 - variance) * noise(1, shape == "skewed cells")
    # Each study has an embedder of its own, so that the product corrects it alone.
    cells = long("embedder topic strategy measure", value.shape, value=value, baseline=baseline, truth=truth)
    return cells.with_columns(
        pl.col(pl.Int32).cast(pl.String), generator=pl.lit("g"), view=pl.lit("full"), ideas=1, baseline_ideas=1
    )


def simulate(
    studies: int, seed: int, shapes: tuple[str, ...] = SHAPES, sizes: tuple[int, ...] = (*SIZES, 30)
) -> Iterator[Result]:
    for shape, real, topics in product(shapes, (0, 2), sizes):
        cells = contrasts(shape, topics, real, TIMES * studies, seed)
        with no_bootstrap():
            effects = estimate_effects(cells, DIVERSITY_EFFECTS.schema).filter(pl.col("generator").is_null())
        rows = effects.join(cells.select("strategy", "truth").unique(), on="strategy").rename({"embedder": "study"})
        yield score("any effect over topics", f"{shape}, {'4 of 10 real' if real else 'no effect'}", topics, rows)
