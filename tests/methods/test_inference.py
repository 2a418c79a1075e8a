import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ideatrace.methods.inference import Estimate, over_topics, paired_t, partial_pearson, pearson

generators = st.integers(0, 10_000).map(np.random.default_rng)


def numbers(estimate):
    return estimate.value, estimate.low, estimate.high


def test_three_differences_worked_by_hand():
    margin = 4.302653 / 3**0.5
    assert numbers(paired_t([1, 2, 3])) == pytest.approx((2, 2 - margin, 2 + margin))


@given(generators, st.integers(3, 30))
def test_the_paired_interval_equals_scipys(rng, topics):
    one, other = rng.normal(size=(2, topics))
    expected = ((one - other).mean(), *stats.ttest_rel(one, other).confidence_interval())
    assert numbers(paired_t(one - other)) == pytest.approx(expected)


@given(generators)
def test_the_order_of_topics_does_not_move_the_last_digit(rng):
    differences = rng.normal(size=15)
    assert paired_t(differences) == paired_t(rng.permutation(differences))


@pytest.mark.parametrize(
    ("differences", "value", "reason"),
    [
        ([], None, "no topic has both conditions"),
        ([0.5], 0.5, "fewer than three topics"),
        ([0.5, 1.5], 1, "fewer than three topics"),
        ([0.3, 0.1 + 0.2, 0.3], 0.3, "the same difference in every topic"),
    ],
)
def test_an_effect_without_an_interval_says_why(differences, value, reason):
    assert paired_t(differences) == Estimate(pytest.approx(value), reason=reason)


@pytest.mark.parametrize("topics", [8, 15, 150])
def test_the_bootstrap_and_the_p_value_equal_scipys(topics):
    differences = np.random.default_rng(topics).exponential(size=topics) - 0.7
    [found] = over_topics([differences], seed=0)
    oracle = stats.bootstrap([differences], np.mean, n_resamples=100_000, method="percentile", rng=0)
    assert (found.boot_low, found.boot_high) == pytest.approx(
        oracle.confidence_interval, abs=oracle.standard_error / 10
    )
    assert found.p == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)


def test_the_bootstrap_of_three_topics_is_their_range():
    # One draw in 27, which is more than 2.5%, takes the same topic three times.
    [found] = over_topics([[1, 2, 6]], seed=0)
    assert (found.boot_low, found.boot_high) == pytest.approx((1, 6))


def test_the_bootstrap_follows_the_seed_and_neither_order_nor_company():
    rng = np.random.default_rng(0)
    samples = [rng.normal(size=size) for size in [15] * 70 + [0, 2, 7]]
    together = over_topics(samples, seed=1)
    assert together == [over_topics([rng.permutation(sample)], seed=1)[0] for sample in samples]
    assert over_topics(samples[:1], seed=2)[0].boot_low != together[0].boot_low


@pytest.mark.parametrize(
    ("y", "strategies", "reason"),
    [([1, 5, 2, 9, 4, 4], "aaaaaa", "too few groups"), ([1, 2, 4, 5, 8, 9], "ababab", "does not vary")],
)
def test_a_partial_correlation_with_nothing_left_says_why(y, strategies, reason):
    topics = list("ssttuu") if "b" in strategies else range(6)
    found = partial_pearson([3, 1, 4, 1, 5, 9], y, topics, list(strategies))
    assert found.value is None and reason in found.reason


@given(generators, st.integers(1, 4))
def test_the_partial_correlation_equals_statsmodels_on_an_unbalanced_design(rng, kinds):
    topics, strategies = rng.integers(6, size=20), rng.integers(kinds, size=20)
    x, y = rng.normal(size=(2, 20)) + topics + 2 * strategies
    dummies = [labels == name for labels in (topics, strategies) for name in np.unique(labels)[1:]]
    fit = sm.OLS(y, np.column_stack([x, np.ones(20), *dummies])).fit()
    r = fit.tvalues[0] / np.sqrt(fit.tvalues[0] ** 2 + fit.df_resid)
    ends = np.tanh(stats.norm.interval(0.95, np.arctanh(r), (fit.df_resid - 1) ** -0.5))
    assert numbers(partial_pearson(x, y, topics, strategies)) == pytest.approx((r, *ends))


@given(generators, st.integers(4, 40))
def test_the_correlation_and_its_interval_equal_scipys(rng, groups):
    x, noise = rng.normal(size=(2, groups))
    expected = stats.pearsonr(x, x + noise)
    assert numbers(pearson(x, x + noise)) == pytest.approx((expected.statistic, *expected.confidence_interval()))


@given(generators, st.lists(st.integers(1, 6), min_size=1, max_size=5))
def test_the_centred_correlation_is_the_partial_correlation_given_the_cell(rng, sizes):
    cells = rng.permutation(np.repeat(range(len(sizes) + 1), [5, *sizes]))
    x, y = rng.normal(size=(2, len(cells))) + 3 * cells
    fit = sm.OLS(y, np.column_stack([x, np.eye(len(sizes) + 1)[cells]])).fit()
    r = fit.tvalues[0] / np.sqrt(fit.tvalues[0] ** 2 + fit.df_resid)
    ends = np.tanh(stats.norm.interval(0.95, np.arctanh(r), (fit.df_resid - 1) ** -0.5))
    assert numbers(pearson(x, y, cells)) == pytest.approx((r, *ends))


def test_the_centred_interval_covers_the_truth_95_times_in_100():
    rng, cells = np.random.default_rng(0), np.repeat(range(12), 2)
    draws = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], size=(1500, len(cells))) + cells[:, None]
    estimates = [pearson(*draw.T, cells) for draw in draws]
    assert np.mean([found.low <= 0.5 <= found.high for found in estimates]) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize(
    ("x", "y", "cells", "value", "reason"),
    [
        ([], [], None, None, "too few groups"),
        ([1, 2], [1, 3], None, None, "too few groups"),
        ([1, 2, 3], [1, 3, 2], None, 0.5, "too few groups"),
        ([1, 2, 3, 4], [1, 3, 2, 5], list("abcd"), None, "too few groups"),
        ([1, 2, 3, 4], [0.1] * 4, None, None, "one of the quantities does not vary"),
        ([1, 2, 3, 4], [1, 1, 2, 2], list("aabb"), None, "one of the quantities does not vary"),
        ([1, 2, 3, 4], [8, 6, 4, 2], None, -1, "the points lie on one line"),
    ],
)
def test_a_correlation_without_an_interval_says_why(x, y, cells, value, reason):
    assert pearson(x, y, cells) == Estimate(pytest.approx(value), reason=reason)
