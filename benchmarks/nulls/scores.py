"""From judges' verdicts: mean scores and their effects. From ideas' own figures: distance to papers, and popularity.

Scores crowd at the top of their scale. A strategy with no effect fails badly in a few topics and gains a little in the
rest, and the judge gives no score for 40% of its ideas.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ideatrace.methods.statistics.topic_means import estimate_effects
from ideatrace.stages.attribution.popularity import follow_popularity
from ideatrace.stages.diversity.distances import summarise_distances
from ideatrace.warehouse.tables.judging import SCORE_EFFECTS

from .scoring import Result, score
from .warehouse import SIZES, Warehouse, long, named, no_bootstrap

STRATEGIES, IDEAS = ("none", "semantic", "most_cited", "chain"), 20
# An idea's score is 10 less the faults among 9 chances. These are the mean chance of a fault, and of no score.
FAULTS, UNSCORED = np.array([0.25, 0.25, 0.25, 0.15]), np.array([0, 0.4, 0.1, 0.1])
_POOLED = pl.col("generator").is_null()


def by_strategy(values: np.ndarray) -> pl.Expr:
    return pl.col("strategy").replace_strict(STRATEGIES, values.tolist(), default=None)


def drawn(studies: int, topics: int, rng: np.random.Generator) -> pl.DataFrame:
    """One row per idea. Each study is a judge, an embedder and a basis, which the product corrects apart."""
    shape = (studies, topics, len(STRATEGIES), IDEAS)
    # Both factors have a mean of 1, and their product keeps the chance below 1.
    skewed = np.where(np.arange(len(STRATEGIES))[:, None] > 0, 0.6 + 2.4 * rng.beta(0.5, 2.5, (*shape[:3], 1)), 1)
    chance = FAULTS[:, None] * rng.uniform(0.7, 1.3, (studies, topics, 1, 1)) * skewed
    rows = long(
        "number topic strategy sample",
        shape,
        score=10.0 - rng.binomial(9, chance, shape),
        kept=rng.random(shape) >= UNSCORED[:, None],
    )
    return rows.with_columns(
        named("strategy", STRATEGIES),
        pl.col("number", "topic").cast(pl.String),
        idea_id=pl.int_range(pl.len()) % (topics * len(STRATEGIES) * IDEAS),
        score=pl.when("kept").then("score"),
        generator=pl.lit("g"),
        top_up=False,
    )


def judged(ideas: pl.DataFrame, topics: int) -> Iterator[Result]:
    tables = Warehouse(
        ideas=ideas.filter(number="0"),
        judge_scores=ideas.with_columns(judge="number", metric=pl.lit("quality"), format=pl.lit("json")),
        metrics=pl.DataFrame({"metric": "quality", "low": 1, "high": 10, "baseline_strategy": "none"}),
    )
    levels = tables["strategy_scores"].filter(_POOLED).with_columns(study="judge", truth=by_strategy(10 - 9 * FAULTS))
    yield score("strategy_scores", "skew and losses", topics, levels)
    contrasts, truth = tables["score_contrasts"], by_strategy(9 * (FAULTS[0] - FAULTS))
    for world, cells in (("skew and losses, no effect", contrasts.remove(strategy="chain")), ("one real", contrasts)):
        effects = estimate_effects(cells, SCORE_EFFECTS.schema).filter(_POOLED)
        yield score("score_effects", world, topics, effects.with_columns(study="judge", truth=truth))


def measured(ideas: pl.DataFrame, topics: int) -> Iterator[Result]:
    ideas, faults = ideas.remove(strategy="none"), (10 - pl.col("score")) / 9
    distances = ideas.with_columns(embedder="number", centroid=faults, nearest=faults, mean=faults)
    levels = summarise_distances(distances, 0, {}).filter(_POOLED, measure="mean")
    levels = levels.with_columns(study="embedder", truth=by_strategy(FAULTS))
    yield score("strategy_distances", "skew and losses", topics, levels)
    later = ("traced", "leaned_on", "leader", "corrected", "reported_during", "reported_after")
    places = ideas.with_columns(
        **dict.fromkeys(later, pl.lit(None, pl.Float64)),
        **dict.fromkeys(("shuffled", "asked_during", "asked_after"), False),
        basis="number",
        proxy=pl.lit(None, pl.Boolean),
        uncounted=0,
        corpus=50.0,
        pool=75.0,
        offered=100 * (1 - faults),
    )
    for world, rows in (("skew and losses, no effect", places.remove(strategy="chain")), ("one real", places)):
        steps = follow_popularity(rows).filter(_POOLED, step="offered").drop_nulls("strategy")
        steps = steps.with_columns(study="basis", truth=by_strategy(100 * (FAULTS[0] - FAULTS)))
        yield score("popularity_steps", world, topics, steps)


def simulate(studies: int, seed: int, sizes: tuple[int, ...] = SIZES) -> Iterator[Result]:
    for topics in sizes:
        ideas = drawn(studies, topics, np.random.default_rng([seed, topics]))
        with no_bootstrap():
            found = [*judged(ideas, topics), *measured(ideas, topics)]
        yield from found
