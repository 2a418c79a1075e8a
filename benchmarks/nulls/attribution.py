"""From papers' shares: leaders, reuse, positions, the regression, reported sources, and correlations with diversity.

Topics differ in how far the last position leads, in how much ideas vary, in the pull of a long paper and in
diversity. One strategy loses 40% of its ideas. Without an effect, length does nothing on average, reports ignore the
leader, and diversity has nothing to do with sources or with the distance between sets. Controls are drawn as the ideas
are, so that every contrast with them is 0.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl
from scipy.special import softmax

from ideatrace.stages.attribution.reported_sources import compare_reports
from ideatrace.stages.attribution.share_regression import regress_shares
from ideatrace.stages.attribution.variation import correlate_variation
from ideatrace.stages.diversity.distances import correlate_separation
from ideatrace.studies.sections.ideas import COMPONENTS

from .scoring import Result, score
from .warehouse import SIZES, Warehouse, against, long, named, population

STRATEGIES, SETS, IDEAS, PAPERS = ("semantic", "chain"), 2, 4, 4
LOST = np.array([0.4, 0])
_POOLED = pl.col("generator").is_null()
# Each level, its value, and what tells its rows apart.
_LEVELS = {
    "source_use": ("share", "generator", "strategy"),
    "leader_counts": ("share", "leaders"),
    "reuse": ("reuse", "component", "generator"),
    "position_shares": ("share", "component", "position"),
    "shuffled_positions": ("share", "position"),
    "share_curves": ("share", "curve", "place"),
}


def labelled(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(named("strategy", STRATEGIES), pl.col("study", "topic").cast(pl.String))
    rows = rows.with_columns(set_id=pl.format("{}/{}/{}", "topic", "strategy", "set"), generator=pl.lit("g"))
    if "sample" in rows:
        rows = rows.with_columns(idea_id=pl.format("{}/{}/{}", "study", "set_id", "sample"))
    if "position" in rows:
        rows = rows.with_columns(pl.col("position") + 1, paper_id="position")
    if "component" in rows:
        rows = rows.with_columns(named("component", COMPONENTS))
    return rows.with_columns(scorer=pl.lit("g"), proxy=False)


def attributed(studies: int, topics: int, real: bool, rng: np.random.Generator) -> Warehouse:
    groups, of_topic = (studies, topics, len(STRATEGIES), SETS), (studies, topics, 1, 1, 1, 1, 1)
    ideas, shape = (*groups, IDEAS), (*groups, IDEAS, len(COMPONENTS), PAPERS)
    length, relevance = rng.normal(size=(2, *groups, 1, 1, PAPERS))
    varied = rng.lognormal(0, 0.4, of_topic) * rng.lognormal(0, 0.2, (*groups, 1, 1, 1))
    pull = rng.exponential(0.8, of_topic) * (np.arange(PAPERS) == PAPERS - 1)
    pull = pull + length * rng.normal(0.4 * real, 0.3, of_topic)
    shares = softmax(pull + varied * (rng.normal(size=(*ideas, 1, PAPERS)) + rng.normal(0, 0.6, shape)), axis=-1)
    kept = rng.random(ideas) >= LOST[:, None, None]
    diverse = rng.lognormal(0, 0.4, of_topic) * rng.lognormal(0, 0.2, (*groups, 1, 1, 1)) * varied**real
    distance = 0.2 * diverse[..., 0] * rng.lognormal(0, 0.2, (*ideas, IDEAS))
    reported = np.where(rng.random(shape[:-1]) < 0.4 * real, shares.argmax(axis=-1), rng.integers(4, size=shape[:-1]))

    axes = "study topic strategy set"
    each = labelled(long(f"{axes} sample", ideas, kept=kept))
    rows = labelled(long(f"{axes} sample component position", shape, share=shares, kept=kept[..., None, None]))
    papers = long(
        f"{axes} position",
        (*groups, PAPERS),
        words=(200 * 2 ** (length[..., 0, 0, :] / 2)).round(),
        relevance=0.5 + relevance[..., 0, 0, :] / 10,
    )
    papers = labelled(papers).with_columns(reason=pl.lit("similar"))
    pairs = labelled(long(f"{axes} sample other", distance.shape, distance=distance))
    reports = labelled(long(f"{axes} sample component", reported.shape, named=reported + 1, kept=kept[..., None]))
    unseen = (*groups, 2, len(COMPONENTS), PAPERS)
    drawn = softmax(pull + varied * (rng.normal(size=(*groups, 2, 1, PAPERS)) + rng.normal(0, 0.6, unseen)), axis=-1)
    controls = labelled(long(f"{axes} sample component position", unseen, share=drawn, jsd=drawn / 10))
    sources = rng.binomial(2, rng.beta(2, 4, of_topic[:5]), ideas)
    return Warehouse(
        control_attributions=controls,
        traced_ideas=labelled(long(f"{axes} sample", ideas, sources=sources, kept=kept)).filter("kept"),
        ideas=each.with_columns(format=pl.lit("json")),
        attributed_ideas=each,
        attributions=rows.filter("kept").with_columns(jsd=pl.col("share") / 10),
        shuffled_attributions=rows.filter("kept", sample=0).with_columns(design=pl.lit("rescored"), shuffle=1),
        literature_sets=papers,
        set_papers=papers,
        pair_distances=pairs.filter(pl.col("sample") < pl.col("other")).with_columns(
            other_id=pl.format("{}/{}/{}", "study", "set_id", "other"), embedder=pl.lit("e"), view=pl.lit("full")
        ),
        reported_sources=reports.filter("kept").with_columns(
            positions=pl.concat_list("named"), asked=pl.lit("after"), status=pl.lit("ok")
        ),
    )


def separations(studies: int, topics: int, real: bool, rng: np.random.Generator) -> pl.DataFrame:
    """Four strategies. Topics differ in how far diversity follows the distance between sets."""
    shape, of_topic = (studies, topics, 4), (studies, topics, 1)
    own = rng.normal(size=shape)
    apart = 0.3 * rng.lognormal(0, 0.3, of_topic) + 0.05 * own
    diverse = 0.3 * rng.lognormal(0, 0.3, of_topic) + 0.05 * rng.exponential(size=shape)
    diverse += 0.05 * own * rng.normal(real, 0.5, of_topic)
    rows = long("generator topic strategy", shape, separation=apart, overall=diverse)
    return rows.with_columns(pl.col(pl.Int32).cast(pl.String), embedder=pl.lit("e"), gap=pl.lit(None, pl.Float64))


def analysed(studies: int, topics: int, real: bool, rng: np.random.Generator) -> dict[str, pl.DataFrame]:
    tables = attributed(studies, topics, real, rng)

    def apart(name: str) -> pl.DataFrame:
        """Each study as a generator, which Python's statistics keep apart."""
        return tables[name].with_columns(generator="study")

    found = {
        "variation_correlations": correlate_variation(apart("source_variation")),
        "separation_correlations": correlate_separation(separations(studies, topics, real, rng)).filter(
            measure="overall"
        ),
        "share_regressions": regress_shares(apart("prompt_shares").filter(design="original")),
    }
    if studies > 1:
        reports = (tables[name] for name in ("leading_papers", "reported_sources"))
        found["source_agreement"] = compare_reports(0, apart("idea_leaders"), *reports, draws=499)
    found = {name: rows.filter(~_POOLED).rename({"generator": "study"}) for name, rows in found.items()}
    return found | {name: tables[name] for name in (_LEVELS if real else ["control_contrasts"])}


def simulate(studies: int, seed: int, sizes: tuple[int, ...] = SIZES) -> Iterator[Result]:
    large = {real: analysed(1, population(studies), real, np.random.default_rng([seed, real])) for real in (0, 1)}
    for real, topics in product((0, 1), sizes):
        found = analysed(studies, topics, real, np.random.default_rng([seed, real, topics]))
        world, truths = "a real effect" if real else "no effect", large[real]
        for name, (value, *on) in _LEVELS.items() if real else ():
            yield score(name, "skew and losses", topics, against(found[name], truths[name], value, *on))
        if not real:
            contrasts = found["control_contrasts"].filter(_POOLED).with_columns(truth=0.0)
            yield score("control_contrasts", world, topics, contrasts)
        else:
            few = against(found["leader_counts"].filter(leaders=2), truths["leader_counts"], "at_most", "leaders")
            few = few.with_columns(low="at_most_low", high="at_most_high")
            yield score("leader_counts, at most two", "skew and losses", topics, few)
        for name, way in (("variation_correlations", "centred"), ("separation_correlations", "adjusted")):
            rows = against(found[name], truths[name], "r", way).with_columns(pl.col("truth") * real)
            yield score(name, world, topics, rows.filter(~pl.col(way)))
            yield score(f"{name}, {way}", world, topics, rows.filter(way))
        terms = against(found["share_regressions"], truths["share_regressions"], "coefficient", "term")
        absent = pl.col("term").is_in(["relevance", *["length"] * (not real)])
        terms = terms.with_columns(truth=pl.when(absent).then(0.0).otherwise("truth"))
        yield score("share_regressions", world, topics, terms)
        tests = found["source_agreement"].drop_nulls("component").with_columns(q="p_holm", truth=real)
        yield score("source_agreement", world, topics, tests)
