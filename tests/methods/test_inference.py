import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ideatrace.methods.inference import Estimate, paired_t, pearson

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
