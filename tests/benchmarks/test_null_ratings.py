"""A small, seeded part of the null studies of ratings."""

import numpy as np
import pytest
from nulls import ratings

NULL, EFFECT = ratings.WORLDS


@pytest.mark.parametrize("part", ratings.PARTS, ids=lambda part: part.name)
def test_intervals_cover_and_raters_who_share_nothing_do_not_agree(part):
    results = list(ratings.results(np.random.default_rng(0), part, NULL, 32, (15,)))
    assert [miss for result in results for miss in result.misses(errors=3)] == []
    assert results[-1].printed > 0.5


def test_real_agreement_is_found():
    *_, tests = ratings.results(np.random.default_rng(0), ratings.PARTS[0], EFFECT, 40, (15,))
    assert tests.misses(errors=3) == [] and tests.power.value > 0.8
