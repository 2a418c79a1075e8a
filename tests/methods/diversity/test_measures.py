import math
from dataclasses import astuple
from itertools import combinations
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, cosine
from scipy.stats import entropy

from ideatrace.methods.diversity import Spread, cosine_distances, spread


@st.composite
def cells(draw):
    groups = draw(st.lists(st.integers(0, 3), min_size=2, max_size=12))
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    return rng.normal(size=(len(groups), draw(st.integers(2, 20)))), groups


def test_three_vectors_worked_by_hand():
    # The distances are 1, 2 and 1; K/3 has the eigenvalues 2/3, 1/3 and 0.
    found = spread([[1, 0], [0, 1], [-1, 0]], ["a", "a", "b"])
    assert astuple(found) == pytest.approx((1.5, 4 / 3, 1, 3 / 2 ** (2 / 3)))


@given(cells())
def test_every_measure_equals_a_plain_loop(cell):
    vectors, groups = cell
    places = range(len(groups))
    distance = {(i, j): cosine(vectors[i], vectors[j]) for i, j in combinations(places, 2)}
    apart = [value for (i, j), value in distance.items() if groups[i] != groups[j]]
    nearest = [min(value for pair, value in distance.items() if i in pair) for i in places]
    singular = np.linalg.svd(vectors / np.linalg.norm(vectors, axis=1)[:, None], compute_uv=False)
    expected = (fmean(apart) if apart else None, fmean(distance.values()), fmean(nearest))
    assert astuple(spread(vectors, groups)) == pytest.approx((*expected, math.exp(entropy(singular**2))), abs=1e-7)


@given(cells())
def test_order_length_and_rotation_change_nothing(cell):
    vectors, groups = cell
    rng = np.random.default_rng(0)
    order = rng.permutation(len(groups))
    rotation, _ = np.linalg.qr(rng.normal(size=(vectors.shape[1],) * 2))
    moved = (vectors * rng.uniform(0.1, 9, (len(groups), 1)) @ rotation)[order]
    assert astuple(spread(moved, np.array(groups)[order])) == pytest.approx(astuple(spread(vectors, groups)), abs=1e-7)


@given(cells())
def test_distances_equal_scipys_and_stay_in_range(cell):
    vectors = np.vstack([cell[0], -cell[0]])
    distances = cosine_distances(vectors)
    assert distances == pytest.approx(cdist(vectors, vectors, "cosine"), abs=1e-9)
    assert distances.min() >= 0 and distances.max() <= 2


def test_copies_have_no_diversity_at_all():
    copies = np.tile(np.random.default_rng(0).normal(size=384).astype(np.float32), (6, 1))
    assert spread(copies, [1, 1, 1, 2, 2, 2]) == Spread(0, 0, 0, 1)


def test_orthogonal_ideas_each_count_once_in_the_vendi_score():
    assert spread(np.eye(7), range(7)).vendi == pytest.approx(7)


@pytest.mark.parametrize("ideas", [0, 1])
def test_fewer_than_two_ideas_give_null_and_not_zero(ideas):
    assert spread(np.ones((ideas, 3)), [1] * ideas) == Spread(None, None, None, None)
