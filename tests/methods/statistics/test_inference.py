import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fakes.intervals import t_interval, t_test
from ideatrace.methods.statistics.inference import Estimate, over_topics, paired_t

generators = st.integers(0, 10_000).map(np.random.default_rng)


def numbers(estimate):
    return estimate.value, estimate.low, estimate.high


def test_five_differences_worked_by_hand():
    # They have two degrees of freedom, and a variance of 2.5.
    margin = 4.302653 * 0.5**0.5
    assert numbers(paired_t([1, 2, 3, 4, 5])) == pytest.approx((3, 3 - margin, 3 + margin), abs=1e-6)


@given(generators, st.integers(3, 30))
def test_the_paired_interval_equals_scipys(rng, topics):
    one, other = rng.normal(size=(2, topics))
    expected = ((one - other).mean(), *t_interval(one - other).values())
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
    assert found.p == pytest.approx(t_test(differences))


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
