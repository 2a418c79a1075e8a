"""By simulation: how often the intervals of an effect cover the truth, and the false discovery rate at q < 0.05.

Each simulated study is one family of ten tests: five strategies that share their baseline, by two correlated measures.
The t test assumes symmetric differences. Where they are, the nominal rates must hold to within three standard errors.
Where they are skewed it cannot promise those, and its interval must only cover 85% and more often than the bootstrap's.
"""

import argparse
import math
import sys
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from ideatrace.stages.analysis import estimate_effects
from ideatrace.warehouse.tables.analysis import DIVERSITY_EFFECTS

STRATEGIES, MEASURES, LEVEL = 5, 2, 0.05
# Cells are normal or exponential. The differences have a skewness of 0, 0, 0.7 and 1.8.
SHAPES = ("normal", "skewed cells", "skewed differences", "very skewed differences")


@dataclass(frozen=True)
class Rate:
    """A mean over simulated studies, and its standard error."""

    value: float
    error: float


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
    labels = dict(zip(("embedder", "topic", "strategy", "measure"), np.indices(value.shape), strict=True))
    columns = {name: pl.Series(index.ravel()).cast(pl.String) for name, index in labels.items()}
    figures = {"value": value, "baseline": baseline, "truth": truth}
    columns |= {name: pl.Series(np.broadcast_to(array, value.shape).ravel()) for name, array in figures.items()}
    return pl.DataFrame(columns).with_columns(generator=pl.lit("g"), view=pl.lit("full"), ideas=1, baseline_ideas=1)


def simulate(shape: str, topics: int, real: int, studies: int, seed: int = 0) -> dict[str, Rate]:
    """Each study has an embedder of its own, so that the product corrects it alone."""
    cells = contrasts(shape, topics, real, studies, seed)
    effects = estimate_effects(cells, DIVERSITY_EFFECTS, seed).filter(pl.col("generator").is_null())
    truth, found = pl.col("truth"), pl.col("q") < LEVEL
    rates = (
        effects.join(cells.select("strategy", "truth").unique(), on="strategy")
        .group_by("embedder")
        .agg(
            t=truth.is_between("low", "high").mean(),
            bootstrap=truth.is_between("boot_low", "boot_high").mean(),
            fdr=(found & (truth == 0)).sum() / found.sum().clip(lower_bound=1),
            uncorrected=((pl.col("p") < LEVEL) & (truth == 0)).sum() / (pl.col("p") < LEVEL).sum().clip(lower_bound=1),
            power=(found & (truth != 0)).sum() / max(real * MEASURES, 1),
        )
        .drop("embedder")
    )
    return {rate.name: Rate(rate.to_numpy().mean(), rate.to_numpy().std() / math.sqrt(studies)) for rate in rates}


def misses(shape: str, rates: dict[str, Rate]) -> list[str]:
    t, fdr = rates["t"], rates["fdr"]
    if shape.endswith("differences"):
        return ["coverage"] * bool(t.value < max(0.85, rates["bootstrap"].value))
    return ["coverage"] * bool(t.value < 1 - LEVEL - 3 * t.error) + ["FDR"] * bool(fdr.value > LEVEL + 3 * fdr.error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--topics", type=int, nargs="+", default=[3, 5, 15, 30])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| Noise | Topics | t covers | Bootstrap covers | FDR, all null | Uncorrected | FDR, 4 of 10 real | Power |")
    print("|---" * 8 + "|")
    missed = []
    for shape, topics in product(arguments.shapes, arguments.topics):
        null, mixed = (simulate(shape, topics, real, arguments.studies, arguments.seed) for real in (0, 2))
        shown = [*(null[name] for name in ("t", "bootstrap", "fdr", "uncorrected")), mixed["fdr"], mixed["power"]]
        print(f"| {shape} | {topics} | {' | '.join(f'{rate.value:.1%}' for rate in shown)} |", flush=True)
        missed += [f"{miss} ({shape}, {topics} topics)" for rates in (null, mixed) for miss in misses(shape, rates)]
    if missed:
        sys.exit(f"missed the target: {', '.join(missed)}")


if __name__ == "__main__":
    main()
