"""How often the intervals of simulated studies hold the truth, and how many of their discoveries are false."""

import math
from dataclasses import dataclass

import polars as pl

LEAST_COVERAGE, MOST_FALSE, LEVEL = 0.93, 0.06, 0.05


@dataclass(frozen=True)
class Rate:
    """A mean over simulated studies, and its standard error."""

    value: float
    error: float


@dataclass(frozen=True)
class Result:
    """One statistic in one kind of study. `units` are topics, focal papers or instances.

    `printed` is the share of its rows that have an interval or a test. A rate is None where nothing gives it.
    """

    statistic: str
    world: str
    units: int
    printed: float
    coverage: Rate | None
    false_discoveries: Rate | None
    power: Rate | None

    def misses(self, errors: float = 0) -> list[str]:
        """The targets that it misses by more than so many standard errors."""
        covers, false = self.coverage, self.false_discoveries
        found = {
            "coverage": covers and covers.value + errors * covers.error < LEAST_COVERAGE,
            "false discoveries": false and false.value - errors * false.error > MOST_FALSE,
        }
        return [f"{name} of {self.statistic} ({self.world}, {self.units})" for name, missed in found.items() if missed]


def score(statistic: str, world: str, units: int, rows: pl.DataFrame) -> Result:
    """`rows` have the number of their `study`, the `truth`, and `low` and `high`, or `q`, or all three.

    A study's rows are one family of tests, of whether the truth is 0. Coverage is among the printed intervals.
    """
    rows = rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in ("low", "high", "q") if name not in rows)
    truth, found = pl.col("truth"), pl.col("q") < LEVEL
    tested = pl.col("q").is_not_null().any()
    studies = rows.group_by("study").agg(
        coverage=truth.is_between(pl.col("low") - 1e-12, pl.col("high") + 1e-12).mean(),
        false=pl.when(tested).then((found & (truth == 0)).sum() / found.sum().clip(lower_bound=1)),
        power=pl.when(tested).then(found.fill_null(False).filter(truth != 0).mean()),
    )
    printed = rows.select((pl.col("low").is_not_null() | pl.col("q").is_not_null()).mean()).item()
    return Result(statistic, world, units, printed, *(_rate(studies[name]) for name in ("coverage", "false", "power")))


def _rate(by_study: pl.Series) -> Rate | None:
    values = by_study.drop_nulls().to_numpy()
    return Rate(float(values.mean()), float(values.std() / math.sqrt(len(values)))) if len(values) else None
