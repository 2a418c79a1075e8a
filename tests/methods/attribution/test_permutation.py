from itertools import permutations, product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from ideatrace.methods.attribution import Matches, holm


def test_the_p_value_is_that_of_every_arrangement_within_groups():
    rng = np.random.default_rng(0)
    groups = [(rng.random((size, size, 2)) + 0.2 * np.eye(size)[:, :, None]) > 0.6 for size in (3, 4)]
    totals = [[group[range(len(group)), order].sum() for order in permutations(range(len(group)))] for group in groups]
    exact = np.mean([a + b >= totals[0][0] + totals[1][0] for a, b in product(*totals)])
    assert 0.02 < exact < 0.98
    assert (Matches.of(groups[0], 1) + Matches.of(groups[1], 2)).p_value([0, 1]) == pytest.approx(exact, abs=0.01)


def test_reports_that_are_all_alike_show_nothing_and_perfect_ones_never_give_zero():
    alike = np.tile(np.array([True, False, True])[:, None, None], (1, 3, 1))
    assert Matches.of(alike, 0).p_value([0]) == 1
    assert Matches.of(np.eye(20, dtype=bool)[:, :, None], 0, permutations=99).p_value([0]) == 0.01


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_equals_statsmodels(p_values):
    # statsmodels collects garbage at every call, which takes a second once torch is loaded.
    with patch("gc.collect"):
        expected = multipletests(p_values, method="holm")[1]
    assert holm(p_values) == pytest.approx(expected)
