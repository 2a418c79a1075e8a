"""Intervals over instances, and the length-controlled win rate, against statsmodels and by simulation."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

from ideatrace.methods.idea_sets.judge_bias import length_controlled_rate
from ideatrace.methods.statistics.inference import Estimate
from ideatrace.methods.statistics.instance_means import instance_mean, instance_means


def ends(estimate):
    return estimate.low, estimate.high


def means(values, least, most, null=None):
    rows = pl.DataFrame({"values": [list(map(float, values))]})
    return instance_means(rows, pl.lit(least), pl.lit(most), pl.lit(null)).row(0, named=True)


def test_an_unbounded_mean_has_students_interval_with_fewer_degrees_of_freedom():
    values = [3, -1, 4, 1, -5, 9]
    found, student = means(values, None, None, 0), stats.t(9 / 4, np.mean(values), stats.sem(values))
    assert (found["low"], found["high"], found["p"]) == pytest.approx((*student.interval(0.95), 2 * student.cdf(0)))
    assert means([2] * 9, None, None)["reason"] == "the same on every instance"


@pytest.mark.parametrize("wins", [0, 1, 5, 8])
def test_zeros_and_ones_have_clopper_and_pearsons_interval_and_test(wins):
    found = means([3] * wins + [0] * (8 - wins), 0, 3, 1.5)
    assert (found["low"] / 3, found["high"] / 3) == pytest.approx(proportion_confint(wins, 8, method="beta"))
    assert found["p"] == pytest.approx(stats.binomtest(wins, 8).pvalue)


@pytest.mark.parametrize("values", [[0, 0, 0, 0, 0, 0, 1, 3], [1.2, 2, 0.4, 3, 2, 2, 1, 0], [1.5] * 9])
def test_a_bounded_mean_has_gaffkes_interval(values):
    weights = np.random.default_rng(0).dirichlet(np.ones(len(values) + 1), 100_000)
    expected = np.quantile(weights @ [*values, 0], 0.025), np.quantile(weights @ [*values, 3], 0.975)
    assert ends(instance_mean(values, top=3)) == pytest.approx(expected, abs=0.02)


def test_the_interval_covers_where_a_rare_failure_has_not_been_seen():
    rng = np.random.default_rng(0)
    studies = rng.normal(0.4, 0.03, (2000, 15)) * (rng.random((2000, 15)) > 0.1)
    found = instance_means(pl.DataFrame({"values": studies.tolist()}), pl.lit(0), pl.lit(1))
    assert ((found["low"] <= 0.36) & (found["high"] >= 0.36)).mean() > 0.95


def test_too_few_or_too_alike_values_give_a_reason_in_place_of_an_interval():
    assert instance_mean([], top=1) == Estimate(None, reason="no instance has it")
    assert instance_mean([0, 1, 1, 1], top=1) == Estimate(0.75, reason="fewer than 5 instances")


@pytest.mark.parametrize("rate", [0.03, 0.2, 0.5])
def test_the_interval_covers_a_win_rate_whose_cards_go_together(rate):
    rng = np.random.default_rng(0)
    studies = rng.binomial(3, rng.beta(rate, 1 - rate, (600, 20))) / 3
    found = instance_means(pl.DataFrame({"values": studies.tolist()}), pl.lit(0), pl.lit(1))
    assert ((found["low"] <= rate) & (found["high"] >= rate)).mean() >= 0.93


@pytest.mark.parametrize("seed", range(4))
def test_the_controlled_rate_is_statsmodels_clustered_logit_at_no_gap(seed):
    rng = np.random.default_rng(seed)
    instances = np.repeat(np.arange(40), 3)[seed:]
    gaps = rng.integers(-15, 60, len(instances))
    wins = rng.random(len(gaps)) < expit(gaps / 20 - 1 + rng.normal(size=40)[instances])
    design = sm.add_constant(np.tanh(gaps / gaps.std(ddof=1)))
    fit = sm.Logit(wins, design).fit(disp=0, cov_type="cluster", cov_kwds={"groups": instances})
    found = length_controlled_rate(wins, gaps, instances)
    expected = expit([fit.params[0], *stats.t((len(set(instances)) + 3) / 4, fit.params[0], fit.bse[0]).interval(0.95)])
    assert (found.value, *ends(found)) == pytest.approx(tuple(expected), abs=1e-6)
    assert found.value < wins.mean()


@pytest.mark.parametrize(
    ("wins", "gaps", "value", "reason"),
    [
        ([], [], None, "no instance has it"),
        ([0, 0, 1, 1], [-5, -1, 2, 8], None, "length alone separates wins from losses"),
        ([1, 1, 0, 0], [-5, 2, 2, 8], None, "length alone separates wins from losses"),
        ([0, 0, 0], [-5, 1, 2], 0, "no card won"),
        ([1, 1, 1], [-5, 1, 2], 1, "every card won"),
        ([0, 1, 1], [4, 4, 4], None, "every card is longer than its gold card"),
        ([0, 1, 0], [-90, -80, -70], None, "every card is shorter than its gold card"),
        ([0, 1, 1, 1], [0, 0, 0, 0], 0.75, "fewer than 5 instances"),
        ([0, 1, 0, 1], [-3, -3, 3, 3], 0.5, "fewer than 10 instances"),
    ],
)
def test_data_that_cannot_fix_the_regression_say_why(wins, gaps, value, reason):
    assert length_controlled_rate(wins, gaps, range(len(wins))) == Estimate(value, reason=reason)


def test_near_separation_gives_a_wide_interval_within_range():
    gaps = np.arange(-30, 30)
    wins = gaps > 0
    wins[[30, 31]] = True, False
    found = length_controlled_rate(wins, gaps, range(60))
    assert 0 < found.low < 0.2 < found.value < 0.7 < found.high < 1
