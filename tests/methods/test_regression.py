import numpy as np
import pytest
import statsmodels.api as sm

from ideatrace.methods.regression import within_regression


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
    fit = sm.OLS(centred[:, 2], centred[:, :2]).fit(cov_type="cluster", cov_kwds={"groups": cluster}, use_t=True)
    found = [(one.value, one.low, one.high) for one in within_regression(x, y, group, cluster)]
    np.testing.assert_allclose(found, np.column_stack([fit.params, fit.conf_int()]))


def test_the_intervals_cover():
    found = [within_regression(*sample(30, seed))[0] for seed in range(400)]
    assert np.mean([one.low < 1 < one.high for one in found]) == pytest.approx(0.945, abs=0.035)


def test_a_term_that_the_data_cannot_tell_apart_has_no_value_and_spoils_no_other():
    x, y, group, cluster = sample(12, 0)
    first, twin, other_twin, constant = within_regression(
        np.column_stack([x, 2 * x[:, 1], group / 3]), y, group, cluster
    )
    assert (twin.value, other_twin.value, constant.value) == (None, None, None)
    assert first.low == pytest.approx(within_regression(x, y, group, cluster)[0].low)


def test_few_sets_give_no_interval():
    found = within_regression(*sample(9, 0))[0]
    assert (found.low, found.reason) == (None, "fewer than 10 sets") and found.value
