import numpy as np
import pytest
from sklearn.decomposition import PCA

from ideatrace.methods.diversity import principal_plane


@pytest.mark.parametrize("shape", [(3, 16), (40, 5), (30, 384), (230, 210)], ids=str)
def test_the_plane_equals_scikit_learns_but_for_the_signs(shape):
    vectors = 4 + np.random.default_rng(0).normal(size=shape)
    oracle = PCA(2, svd_solver="full")
    expected = oracle.fit_transform(vectors)
    plane = principal_plane(vectors)
    assert plane.coordinates == pytest.approx(expected * np.sign(expected[0] * plane.coordinates[0]), abs=1e-7)
    assert plane.explained == pytest.approx(oracle.explained_variance_ratio_)


def test_the_picture_does_not_flip_with_the_order_or_sign_of_the_vectors():
    vectors = np.random.default_rng(0).normal(size=(20, 8))
    assert principal_plane(-vectors[::-1]).coordinates[::-1] == pytest.approx(principal_plane(vectors).coordinates)


def test_points_on_a_line_need_one_axis():
    plane = principal_plane([[0.0], [1.0], [5.0]])
    assert plane.coordinates == pytest.approx(np.array([[-2, 0], [-1, 0], [3, 0]]))
    assert plane.explained == pytest.approx((1, 0))


@pytest.mark.parametrize("copies", [1, 4])
def test_points_that_coincide_explain_nothing(copies):
    plane = principal_plane([[0.6, 0.8]] * copies)
    assert (plane.coordinates.tolist(), plane.explained) == ([[0, 0]] * copies, None)


def test_the_callers_vectors_are_left_alone():
    vectors = np.eye(3)
    principal_plane(vectors)
    assert (vectors == np.eye(3)).all()
