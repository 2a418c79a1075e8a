import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakes.intervals import correlation
from ideatrace.methods.statistics.correlation import partial_pearson, pearson
from ideatrace.methods.statistics.inference import Estimate

generators = st.integers(0, 10_000).map(np.random.default_rng)


@given(generators, st.integers(3, 8), st.integers(1, 3))
def test_each_correlation_and_its_interval_equal_a_refit_without_each_topic(rng, count, kinds):
    topics, strategies = rng.permutation(np.arange(40) % count), rng.integers(kinds, size=40)
    x, y = rng.normal(size=(2, 40)) + topics + 2 * strategies
    cells = topics * kinds + strategies
    for found, factors in (
        (pearson(x, y, topics), ()),
        (pearson(x, y, topics, cells), (cells,)),
        (partial_pearson(x, y, topics, strategies), (topics, strategies)),
    ):
        assert {"r": found.value, "low": found.low, "high": found.high} == pytest.approx(
            correlation(x, y, topics, *factors)
        )


def test_many_groups_of_two_topics_establish_nothing():
    x, noise = np.random.default_rng(0).normal(size=(2, 100))
    found = pearson(x, x + noise, np.arange(100) % 2)
    assert found.value > 0.5 and (found.low, found.reason) == (None, "fewer than three topics")


@pytest.mark.parametrize(
    ("x", "y", "cells", "value", "reason"),
    [
        ([], [], None, None, "too few groups"),
        ([1, 2], [1, 3], None, None, "too few groups"),
        ([1, 2, 3], [1, 3, 2], None, 0.5, "it rests on a single topic"),
        ([1, 2, 3, 4], [1, 3, 2, 5], list("abcd"), None, "too few groups"),
        ([1, 2, 3, 4], [0.1] * 4, None, None, "one of the quantities does not vary"),
        ([1, 2, 3, 4], [1, 1, 2, 2], list("aabb"), None, "one of the quantities does not vary"),
        ([1, 2, 3, 4], [8, 6, 4, 2], None, -1, "the points lie on one line"),
    ],
)
def test_a_correlation_without_an_interval_says_why(x, y, cells, value, reason):
    assert pearson(x, y, cells or range(len(x)), cells) == Estimate(pytest.approx(value), reason=reason)


@pytest.mark.parametrize(
    ("y", "strategies", "reason"),
    [([1, 5, 2, 9, 4, 4], "aaaaaa", "too few groups"), ([1, 2, 4, 5, 8, 9], "ababab", "does not vary")],
)
def test_a_partial_correlation_with_nothing_left_says_why(y, strategies, reason):
    topics = list("ssttuu") if "b" in strategies else range(6)
    found = partial_pearson([3, 1, 4, 1, 5, 9], y, topics, list(strategies))
    assert found.value is None and reason in found.reason
