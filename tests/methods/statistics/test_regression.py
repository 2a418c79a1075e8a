import numpy as np
import pytest
import statsmodels.api as sm

from fakes.intervals import jackknife
from ideatrace.methods.statistics.regression import within_regression


def sample(clusters, seed):
    """Two groups of five a cluster. Clusters differ in slope, so that errors within one go together."""
    rng = np.random.default_rng(seed)
    cluster, group = np.arange(10 * clusters) // 10, np.arange(10 * clusters) // 5
    x = rng.normal(size=(len(group), 2)) + rng.normal(size=(2 * clusters, 1))[group]
    y = x[:, 0] * (1 + 0.5 * rng.normal(size=clusters))[cluster] + rng.normal(size=len(group)) + group % 3
    return x, y, group, cluster


def test_coefficients_and_intervals_equal_statsmodels():
    x, y, group, cluster = sample(12, 0)
    centred = np.column_stack([x, y]) - np.column_stack([x, y]).reshape(-1, 5, 3).mean(axis=1)[group]
    for column, one in enumerate(within_regression(x, y, group, cluster)):
        expected = jackknife(
            lambda kept, at=column: sm.OLS(centred[kept, 2], centred[kept, :2]).fit().params[at], cluster
        )
        assert (one.value, one.low, one.high) == pytest.approx(expected)


def test_a_term_that_the_data_cannot_tell_apart_has_no_value_and_spoils_no_other():
    x, y, group, cluster = sample(12, 0)
    first, twin, other_twin, constant = within_regression(
        np.column_stack([x, 2 * x[:, 1], group / 3]), y, group, cluster
    )
    assert (twin.value, other_twin.value, constant.value) == (None, None, None)
    assert first.low == pytest.approx(within_regression(x, y, group, cluster)[0].low)


def test_a_term_that_varies_in_fewer_than_three_topics_has_no_interval():
    x, y, group, cluster = sample(12, 0)
    common, rare = within_regression(x * np.column_stack([cluster >= 0, cluster < 2]), y, group, cluster)
    assert (rare.low, rare.reason) == (None, "fewer than three topics") and rare.value and common.low
