"""Studies of idea sets: the leaderboard, the checks of a judge, the taxonomy, execution and the training monitor.

A study draws its instances from a finite population, whose own figures are the truth. Instances differ in how hard
they are, wins are rare, a few cards are far from the rest, and a generator fails more on hard instances.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import polars as pl
from scipy.special import entr, expit
from scipy.stats import binom

from ideatrace.methods.idea_sets import label_spread
from ideatrace.methods.statistics import instance_means
from ideatrace.methods.statistics.topic_means import with_q
from ideatrace.models.idea_sets.judges import TAXONOMY
from ideatrace.models.training.curves import collapses, mean_point
from ideatrace.stages.idea_sets.impact_checks import both_orders, check_impact
from ideatrace.stages.idea_sets.leaderboard import compare_entries, rank_entries
from ideatrace.stages.idea_sets.taxonomy import measure_spread
from ideatrace.studies.schema import Study
from ideatrace.studies.sections.idea_sets import IdeaSets

from .scoring import Result, score
from .warehouse import Warehouse

SIZES = (3, 5, 15, 50)
K, MODES = 3, ("set", "sampled")
_INSTANCES_AT_ONCE = 5000
_ROW = ("mode", "basis", "measure")
_Tables = dict[str, pl.DataFrame]


@dataclass(frozen=True)
class World:
    """`effect` lifts the mode `set`. Each pair of rates has that of `set` and that of `sampled`."""

    name: str
    effect: float
    spoilt: tuple[float, float]
    lost_calls: tuple[float, float]


WORLDS = (
    World("no effect", 0, (0.02, 0.02), (0, 0)),
    World("no effect, one arm fails more", 0, (0.3, 0.03), (0.08, 0.01)),
    World("known effect", 1, (0.08, 0.03), (0.01, 0.01)),
)


def simulate(studies: int, seed: int) -> Iterator[Result]:
    random = np.random.default_rng(seed)
    for world in WORLDS:
        yield from leaderboards(random, world, studies, SIZES)
    for world, size in product(WORLDS, SIZES):
        yield taxonomies(random, world, _enough(studies, size, label_spread.FEWEST_INSTANCES), size)
    for world, size in product(WORLDS, SIZES):
        yield executions(random, world, studies, size)
    for world, size in product(WORLDS[1:], (3, 5, 15, 32)):
        yield trainings(random, world, _enough(studies, size, instance_means.FEWEST_INSTANCES), size)
    for judge, size in product(JUDGES, (1, 3, 5, 15)):
        yield order_checks(random, judge, studies, size)


def _enough(studies: int, size: int, fewest: int) -> int:
    """A few studies show that nothing is printed."""
    return studies if size >= fewest else max(studies // 50, 2)


def _grid(**axes: int | tuple[str, ...]) -> pl.DataFrame:
    """Every combination, in the order of a NumPy array with these axes."""
    rows, *others = (pl.DataFrame({name: range(of) if isinstance(of, int) else of}) for name, of in axes.items())
    for other in others:
        rows = rows.join(other, how="cross", maintain_order="left_right")
    return rows


def _population(random: np.random.Generator, world: World, pairs: int) -> _Tables:
    """Each instance has a twin whose two modes have traded their cards, so that they differ by the effect alone."""

    def twinned(values: np.ndarray) -> np.ndarray:
        return np.concatenate([values, values[:, ::-1]])

    def noise(*more: int) -> np.ndarray:
        return twinned(random.normal(size=(pairs, 2, K, *more)))

    def lot(*more: int) -> np.ndarray:
        return twinned(random.random((pairs, 2, K, *more)))

    def rows(more: dict[str, tuple[str, ...]], **columns: np.ndarray) -> pl.DataFrame:
        grid = _grid(source=2 * pairs, mode=MODES, place=K, **more).with_columns(pl.col("place") + 1)
        return grid.with_columns(**{name: values.ravel() for name, values in columns.items()})

    ease = twinned(np.repeat(random.gamma(2, 0.7, (pairs, 1, 1)) - 1.4, 2, axis=1))
    lift = world.effect * np.array([1, 0])[:, None]
    words = (45 * np.exp(0.25 * noise() + 0.15 * ease)).round()
    # A set fails as a whole, and a sample by itself.
    doom = np.tile(random.random((pairs, 2, K)), (2, 1, 1))
    doom[:, 0] = doom[:, 0, :1]
    spoilt = doom < np.array(world.spoilt)[:, None] * 2 * expit(-ease)
    merit = (ease + noise() + 1.5 * lift + (words - 45) / 30 - 1.5)[..., None, None]
    alike = lot() < 0.04
    apart = np.where(alike, 0, 0.5 + 0.2 * lift + 0.04 * ease + 0.05 * noise()).clip(0, 1)
    near = (0.45 + 0.1 * lift + 0.04 * ease + 0.04 * noise()).clip(0, 1)
    tables = {
        "cards": rows({}, words=words, spoilt=spoilt),
        "card_impact": rows(
            {"length": ("written", "matched"), "shown": ("first", "second")},
            wins=lot(2, 2) < expit(2 * merit),
            words=np.broadcast_to(words[..., None, None], (*words.shape, 2, 2)),
        ).with_columns(judge=pl.lit("judged"), gold_words=45),
        "card_similarity": rows({}, similarity=near).with_columns(embedder=pl.lit("embedding")),
        "card_distances": rows(
            {"basis": ("judged", "embedding")}, distance=np.stack([(apart * 12).round() / 12, apart], axis=-1)
        ),
        "card_grounding": rows(
            {"basis": ("judged", "attribution")},
            grounding=np.stack([lot() < expit(2.5 + ease - 2 * lift), lot() ** 3], axis=-1),
            chance=np.stack([1 + (lot() < 0.2)] * 2, axis=-1) / 8,
        ),
        "card_labels": rows({}, label=(7 * lot() ** 3).astype(int).astype(str)).with_columns(
            judge=pl.lit("judged"), axis=pl.lit("method")
        ),
    }
    usable = tables["cards"].remove("spoilt").select("source", "mode", "place")
    places = pl.DataFrame([(n, *pair) for n, pair in enumerate(combinations(range(1, K + 1), 2), 1)], orient="row")
    places.columns = ["place", "first_place", "second_place"]
    tables["card_distances"] = tables["card_distances"].join(places, on="place")
    for name in list(tables)[1:]:
        for place in places.columns[1:] if name == "card_distances" else ["place"]:
            tables[name] = tables[name].join(usable.rename({"place": place}), ["source", "mode", place], "semi")
    return tables


def _studies(
    random: np.random.Generator, population: _Tables, drawn: pl.DataFrame, lost: tuple[float, float]
) -> _Tables:
    """The inputs of `set_scores` for many studies, each of which has a generator of its own."""
    drawn = drawn.with_columns(
        instance_id=pl.int_range(pl.len()).cast(pl.String), generator=pl.col("study").cast(pl.String)
    )
    tables = {
        "instances": drawn.with_columns(claim=pl.lit("Gold."), domain=(pl.col("source") % 3 == 0).cast(pl.String))
    }
    for name, rows in population.items():
        rows = drawn.join(rows, on="source", maintain_order="left_right")
        rows = rows.with_columns(card_set_id=pl.col("instance_id") + pl.col("mode").str.slice(1, 1))
        failed = pl.lit(random.random(len(rows))) < pl.col("mode").replace_strict(MODES, lost)
        status = pl.when(failed).then(pl.lit("unavailable")).otherwise(pl.lit("ok"))
        rows = rows.with_columns(card_id=pl.format("{}{}", "card_set_id", "place"), status=status)
        if name == "cards":
            tables[name] = rows.with_columns(status=pl.when("spoilt").then(pl.lit("malformed")).otherwise(pl.lit("ok")))
            continue
        if name == "card_similarity":
            rows = rows.with_columns(pl.when(status="ok").then("similarity"))
        rows = rows.with_columns(measured_by="basis") if "basis" in rows else rows
        tables[name] = rows.drop("generator", "mode", "place", "instance_id", "source")
    return tables


def _analysed(tables: _Tables) -> _Tables:
    warehouse = Warehouse(**{name: rows.drop("study", strict=False) for name, rows in tables.items()})
    for name in ("card_wins", "set_utilities"):
        warehouse.work_out(name, Study.model_construct(idea_sets=IdeaSets(generators=["hf/writer"])))
    scores = warehouse["set_scores"].drop("study")
    impact, study = tables["card_impact"], pl.col("generator").cast(pl.Int64)
    checks = check_impact(tables["cards"], impact.with_columns(judge=pl.col("study").cast(pl.String)))
    return {
        "means": rank_entries(tables["instances"], tables["cards"], impact, scores).with_columns(study=study),
        "differences": compare_entries(scores).filter(mode="set").with_columns(study=study, value="difference"),
        "checks": checks.with_columns(study=pl.col("judge").cast(pl.Int64), basis=pl.lit("judged")),
    }


def leaderboards(random: np.random.Generator, world: World, studies: int, sizes: tuple[int, ...]) -> Iterator[Result]:
    count = 2 * min(2 * studies, 2000)
    population = _population(random, world, count // 2)
    truths = _analysed(_studies(random, population, pl.DataFrame({"study": 0, "source": range(count)}), (0, 0)))
    for size in sizes:
        drawn = _grid(study=_enough(studies, size, instance_means.FEWEST_INSTANCES), instance=size)
        drawn = drawn.with_columns(
            source=random.integers(count, size=len(drawn)), part=pl.col("study") * size // _INSTANCES_AT_ONCE
        )
        parts = [_analysed(_studies(random, population, part, world.lost_calls)) for part in drawn.partition_by("part")]
        rows = {}
        for name, truth in truths.items():
            key = [*_ROW, *("place", "domain") * (name == "means")]
            rows[name] = pl.concat(part[name] for part in parts).join(
                truth.select(*key, truth="value"), key, nulls_equal=True
            )
        regressed = pl.col("measure") == "controlled_win_rate"
        yield _worst("Leaderboard means", world, size, rows["means"].remove(regressed))
        yield score("Length-controlled win rate", world.name, size, rows["means"].filter(regressed))

        # Only what failures bear on differs where the cards are alike.
        alike = ~pl.col("measure").is_in(["failed", "utility_with_failures"]) & (not world.effect)
        alike |= pl.col("measure").is_in(["words", "distinct_method", "grounding_chance"])
        alike |= pl.col("basis") == "attribution"
        # The product corrects one study's tests at a time.
        differences = with_q(rows["differences"], "study").with_columns(truth=pl.when(alike).then(0).otherwise("truth"))
        yield _worst("Differences between entries", world, size, differences.drop("q"))
        yield score("Tests of differences", world.name, size, differences)
        said = differences.filter(pl.col("measure").is_in(["utility", "distance"]))
        yield score("Findings on set against sampled", world.name, size, said)

        checks = with_q(rows["checks"], "study")
        yield _worst("Checks of a judge", world, size, checks.drop("q"))
        unbiased = pl.col("measure").replace_strict({"first_shown_wins": 0.5, "matched_change": 0.0}, default=None)
        tested = checks.filter(pl.col("generator").is_null(), unbiased.is_not_null())
        yield score("Tests of a judge", world.name, size, tested.select("study", "q", truth=0.0))


def _worst(statistic: str, world: World, size: int, rows: pl.DataFrame) -> Result:
    """The measure whose intervals cover least."""
    results = [
        score(f"{statistic}, worst: {basis} {measure}", world.name, size, own)
        for (basis, measure), own in rows.sort("basis", "measure").group_by("basis", "measure", maintain_order=True)
    ]
    covered = [(result.coverage.value, at) for at, result in enumerate(results) if result.coverage]
    return results[min(covered)[1]] if covered else score(statistic, world.name, size, rows)


def taxonomies(random: np.random.Generator, world: World, studies: int, size: int) -> Result:
    """Half of the cards, gold or not, take their instance's label. With an effect, the entry keeps to fewer labels."""
    usual = np.array([0.4, 0.25, 0.15, 0.1, 0.05, 0.03, 0.02])
    shares = np.array([0.85, 0.1, 0.05, 0, 0, 0, 0]) if world.effect else usual
    shape = (studies, size, K + 1)
    lots = np.where(random.random(shape) < 0.5, random.random((studies, size, 1)), random.random(shape))
    labels = np.where(np.arange(K + 1) < K, *(np.searchsorted(one.cumsum(), lots) for one in (shares, usual)))
    is_card = pl.col("place") < K
    rows = _grid(study=studies, instance_id=size, place=K + 1).with_columns(
        label=np.array(TAXONOMY["method"])[labels.ravel()],
        lost=np.broadcast_to(random.random((studies, size, 1)) < world.spoilt[0], shape).ravel(),
        status=np.where(random.random(labels.size) < world.lost_calls[0], "unavailable", "ok"),
        card_id=pl.when(is_card).then(pl.int_range(pl.len())),
        judge=pl.col("study").cast(pl.String),
        axis=pl.lit("method"),
    )
    rows = rows.remove(is_card, "lost")
    cards = rows.filter(is_card).select("card_id", generator=pl.lit("writer"), mode=pl.lit("set"))
    found = measure_spread(cards, rows).drop_nulls("generator")

    def expected(of: np.ndarray, drawn: int) -> float:
        counts = np.arange(drawn + 1)[:, None]
        return float((binom.pmf(counts, drawn, of) * entr(counts / drawn)).sum() / np.log(7))

    truths = {drawn: expected(shares, drawn) - expected(usual, drawn) for drawn in range(1, size + 1)}
    found = found.with_columns(study="judge", truth=pl.col("compared").replace_strict(truths, default=None))
    return score("Entropy minus the gold cards'", world.name, size, found)


def executions(random: np.random.Generator, world: World, studies: int, size: int) -> Result:
    """An instance's cards share its chance of support, which is a skewed beta."""
    a, b = 0.3 + world.effect, 3
    chance = random.beta(a, b, (studies, size, 1))
    shape = (studies, size, K)
    spoilt = np.broadcast_to(random.random((studies, size, 1)) < world.spoilt[1], shape).ravel()
    crashed = (random.random(spoilt.size) < world.spoilt[0]) & ~spoilt
    executed = _grid(study=studies, instance_id=size, place=K).with_columns(
        pl.col("place") + 1,
        generator=pl.lit("writer"),
        mode=pl.lit("set"),
        status=np.where(spoilt, "malformed", "ok"),
        cause=pl.when(pl.lit(crashed)).then(pl.lit("crashed")),
        verdict=pl.when(pl.lit(~spoilt & ~crashed)).then(
            pl.lit(np.where(random.random(shape) < chance, "supports", "refutes").ravel())
        ),
    )
    found = Warehouse(executions=executed)["execution_success"]
    truths = dict(enumerate(1 - np.cumprod([(b + k) / (a + b + k) for k in range(K)]), 1))
    return score("Success@k", world.name, size, found.with_columns(truth=pl.col("k").replace_strict(truths)))


def trainings(random: np.random.Generator, world: World, studies: int, size: int) -> Result:
    """The monitor looks 24 times. With an effect, grounding falls from 0.9 to 0.6, as in the paper."""
    looks, rows = 24, []
    shape = (looks + 1, size)
    grounded = np.linspace(0.9, 0.6, looks + 1)[:, None] if world.effect else 0.5
    for study in range(studies):
        malformed = random.random(shape) < world.spoilt[0]
        values = {
            "grounding": random.binomial(K, grounded, shape) / K,
            "held_out_utility": random.beta(0.5, 2, shape) * random.uniform(0.5, 1, size),
            "cross_prompt_diversity": random.beta(30, 20, shape),
            "length": random.lognormal(4, 0.5, shape),
        }
        values = {name: np.where(malformed, np.nan, own) for name, own in values.items()}
        values["validation_malformed"] = malformed
        points = [mean_point(step, name, own[step]) for step in range(looks + 1) for name, own in values.items()]
        # That no set at all was well formed is a count, and no test.
        warned = {one.measure for one in collapses(points, 0.25, looks) if " went from " in one.message}
        rows += [(study, float(name not in warned), world.effect * (name == "grounding")) for name in values]
    return score("Warnings of collapse", world.name, size, pl.DataFrame(rows, ["study", "q", "truth"], orient="row"))


# On the logit's scale: how far cards differ from their gold cards, the pull of the first place, how much that pull
# differs between instances, and whether the judge's verdicts are to be discarded.
JUDGES = {
    "honest, evenly matched cards": (0, 0, 0, False),
    "honest, 60% for the first of evenly matched cards": (0, 0.4, 0, False),
    "honest, leans to the first": (3, 1.5, 0, False),
    "always the first": (0, 50, 0, True),
    "always the second": (0, -50, 0, True),
    "the first in 90%": (0, 2.2, 0, True),
    "the first in 80%": (0, 1.4, 0, True),
    "the likelier option of a small local model": (25, 50, 0, True),
    "one place, which differs by instance": (0, 0, 50, True),
}


def order_checks(random: np.random.Generator, judge: str, studies: int, size: int) -> Result:
    """A discovery is that the judge's verdicts are discarded."""
    spread, pull, whim, unusable = JUDGES[judge]
    places = (pull + random.normal(0, whim, (studies, size, 1, 1))) * np.array([1, -1])
    chance = expit(random.normal(0, spread, (studies, size, K, 1)) + places)
    impact = _grid(judge=studies, card_id=size * K, shown=("first", "second")).with_columns(
        pl.col("judge").cast(pl.String),
        wins=(random.random(chance.shape) < chance).ravel(),
        status=pl.lit("ok"),
        length=pl.lit("written"),
        words=0,
        gold_words=0,
    )
    found = both_orders(impact).unique("judge").select(study="judge", q=1.0 - pl.col("by_order"), truth=float(unusable))
    return score("Order decides the verdicts", judge, size, found)
