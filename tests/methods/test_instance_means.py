"""Intervals over instances, and the length-controlled win rate, against statsmodels and by simulation."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

from ideatrace.methods.inference import Estimate
from ideatrace.methods.instance_means import instance_mean
from ideatrace.methods.length_control import length_controlled_rate


def ends(estimate):
    return estimate.low, estimate.high


def test_an_unbounded_mean_has_students_interval():
    values = [3, -1, 4, 1, -5, 9]
    assert ends(instance_mean(values)) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


@pytest.mark.parametrize("values", [[0] * 8, [3] * 8, [0, 0, 0, 0, 0, 0, 1, 3], [1.2, 2, 0.4, 3, 2, 2, 1, 0]])
def test_a_bounded_mean_has_wilsons_interval_at_the_effective_size(values):
    shares = np.array(values) / 3
    p, alpha = shares.mean(), 2 * stats.norm.sf(stats.t.ppf(0.975, 7))
    size = p * (1 - p) / stats.sem(shares) ** 2 if shares.std() else 8
    expected = 3 * np.array(proportion_confint(p * size, size, alpha, "wilson"))
    assert ends(instance_mean(values, top=3)) == pytest.approx(tuple(expected))


def test_too_few_or_too_alike_values_give_a_reason_in_place_of_an_interval():
    assert instance_mean([]) == Estimate(None, reason="no instance has it")
    assert instance_mean([0, 1, 1, 1], top=1) == Estimate(0.75, reason="fewer than 5 instances")
    assert instance_mean([0.5] * 9, top=1) == Estimate(0.5, reason="the same on every instance")
    assert instance_mean([0] * 9) == Estimate(0, reason="the same on every instance")


@pytest.mark.parametrize("rate", [0.03, 0.2, 0.5])
def test_the_interval_covers_a_win_rate_whose_cards_go_together(rate):
    rng = np.random.default_rng(0)
    studies = rng.binomial(3, rng.beta(rate, 1 - rate, (600, 20))) / 3
    found = [instance_mean(study, top=1) for study in studies]
    assert 0.93 <= np.mean([one.low <= rate <= one.high for one in found]) <= 0.995


@pytest.mark.parametrize("seed", range(4))
def test_the_controlled_rate_is_statsmodels_clustered_logit_at_no_gap(seed):
    rng = np.random.default_rng(seed)
    instances = np.repeat(np.arange(40), 3)[seed:]
    gaps = rng.integers(-15, 60, len(instances))
    wins = rng.random(len(gaps)) < expit(gaps / 20 - 1 + rng.normal(size=40)[instances])
    design = sm.add_constant(np.tanh(gaps / gaps.std(ddof=1)))
    fit = sm.Logit(wins, design).fit(disp=0, cov_type="cluster", cov_kwds={"groups": instances}, use_t=True)
    found = length_controlled_rate(wins, gaps, instances)
    assert (found.value, *ends(found)) == pytest.approx(tuple(expit([fit.params[0], *fit.conf_int()[0]])), abs=1e-6)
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
