"""How often the intervals of agreement cover the truth, and how long a large study's table takes.

python benchmarks/agreement.py [STUDIES]
"""

import sys
import time

import numpy as np
import polars as pl

from ideatrace.methods.agreement import Floats, Units, agreement, macro_f1
from ideatrace.stages.agreement import compare_judges


def scores_of(rng: np.random.Generator, topics: int, ideas: int, raters: int = 2) -> Floats:
    """From 1 to 5. Topics differ, each rater has a taste for each topic, and the last rater is the kindest."""
    by_topic = rng.normal(0, 0.4, (topics, 1)) + rng.normal(0, 0.25, (topics, raters))
    own = rng.normal(0, 0.7, (topics * ideas, 1)) + rng.normal(0, 0.5, (topics * ideas, raters))
    return np.clip((by_topic.repeat(ideas, axis=0) + own + np.linspace(2.8, 3.2, raters)).round(), 1, 5)


def measured(scores: Floats, topics: np.ndarray | None) -> dict:
    units = Units.of(topics, np.arange(len(scores)))
    return agreement(scores, units) | {"macro_f1": macro_f1(scores[:, 0], scores[:, 1], units)}


def main() -> None:
    rng, studies = np.random.default_rng(0), int(sys.argv[1]) if sys.argv[1:] else 1000
    truth = {name: own.value for name, own in measured(scores_of(rng, 300_000, 1), np.arange(300_000) % 3).items()}
    print("topics, ideas each, unit", *truth, "bootstrap of icc_a1", sep=", ")
    for topics, ideas, unit in (
        (5, 20, "topic"),
        (15, 20, "topic"),
        (15, 20, "idea"),
        (20, 1, "idea"),
        (67, 1, "idea"),
    ):
        covered = []
        for _ in range(studies if unit == "topic" or ideas == 1 else studies // 4):
            names = np.arange(topics).repeat(ideas) if unit == "topic" else None
            found = measured(scores_of(rng, topics, ideas), names)
            ends = [(own.low, own.high, truth[name]) for name, own in found.items()]
            if unit == "topic":
                ends.append((found["icc_a1"].boot_low, found["icc_a1"].boot_high, truth["icc_a1"]))
            covered.append([low is not None and low <= value <= high for low, high, value in ends])
        print(topics, ideas, unit, *(f"{share:.0%}" for share in np.mean(covered, axis=0)), sep=", ")

    ideas = pl.select(idea_id=pl.int_range(37_500).cast(pl.String), topic=pl.int_range(37_500) // 2_500)
    verdicts = pl.concat(
        ideas.select("idea_id", judge=pl.lit(str(judge)), metric=pl.lit("m"), format=pl.lit("json"), score=scores)
        for judge, scores in enumerate(scores_of(rng, 15, 2_500, 3).T)
    )
    began = time.process_time()
    compare_judges(0, ideas, verdicts)
    print(f"37,500 ideas and 3 judges: {time.process_time() - began:.2f} s of CPU a metric")


if __name__ == "__main__":
    main()
