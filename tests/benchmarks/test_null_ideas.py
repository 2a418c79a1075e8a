"""A small seeded part of the null studies of ideas."""

import numpy as np
import polars as pl
import pytest
from nulls import attribution, diversity, effects, scores
from nulls.scoring import score

from ideatrace.methods.statistics import inference


def assert_sound(results, *found):
    assert [miss for result in results for miss in result.misses(errors=3)] == []
    assert all(result.printed > 0.9 for result in results)
    assert set(found) <= {result.statistic for result in results if result.power and result.power.value > 0.4}


def test_the_rates_are_those_of_a_case_worked_by_hand():
    rows = {"study": [1, 1, 2, 2], "truth": [0.0, 2, 0, 2], "q": [0.01, 0.01, 0.5, None]}
    found = score("", "", 3, pl.DataFrame(rows | {"low": [1.0, 1, -1, None], "high": [3.0, 3, 1, None]}))
    rates = [rate.value for rate in (found.coverage, found.false_discoveries, found.power)]
    assert (found.printed, *rates, len(found.misses())) == (0.75, 0.75, 0.25, 0.5, 2)


def test_very_skewed_differences_hold_the_targets_which_students_interval_misses(monkeypatch):
    def results():
        return list(effects.simulate(75, 0, ("very skewed differences",), (5, 15)))

    assert_sound(results(), "any effect over topics")
    monkeypatch.setattr(inference, "freedom", lambda units: units - 1)
    assert all(len(result.misses(errors=1)) == 2 for result in results()[:2])


@pytest.mark.parametrize(
    ("part", "studies", "found"),
    [(scores, 40, "score_effects"), (attribution, 16, "source_agreement"), (diversity, 12, "set_directions")],
    ids=["scores", "attribution", "diversity"],
)
def test_whole_studies_hold_the_targets_and_find_a_real_effect(part, studies, found):
    assert_sound(list(part.simulate(studies, 0, (15,))), found)


def test_losing_ideas_is_no_effect_on_vendi_or_the_nearest_neighbour():
    found = diversity.analysed(1, 60, np.random.default_rng(0))["no effect"].filter(generator="a")
    sized = found.filter(pl.col("measure").is_in(["vendi", "nearest_neighbour"]))
    assert len(sized) == 2 and (sized["ideas"] < 0.65 * sized["baseline_ideas"]).all()
    assert sized["relative"].abs().max() < 0.1 and sized["p"].min() > 0.05
