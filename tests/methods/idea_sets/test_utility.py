"""The rewards and utilities of a set of cards, against cases worked by hand and against brute force."""

from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ideatrace.methods.idea_sets import (
    card_rewards,
    creative_utility,
    darling_rewards,
    judged_distance,
    set_reward,
    set_yield,
    shaped,
)

QUALITY, DISTANCES = [1, 0, 0.5], [[0, 0.4, 0.2], [0.4, 0, 0.7], [0.2, 0.7, 0]]
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@st.composite
def sets(draw):
    """With the ties, zeros and ones that a judge gives, among any other numbers."""
    size, share = draw(st.integers(1, 6)), st.sampled_from([0, 0.25, 0.5, 1]) | st.floats(0, 1)
    quality = np.array(draw(st.lists(share, min_size=size, max_size=size)))
    upper = np.triu(np.reshape(draw(st.lists(share, min_size=size**2, max_size=size**2)), (size, size)), 1)
    return quality, upper + upper.T


def taken(quality, distances, order):
    return quality[list(order)], distances[np.ix_(order, order)]


def test_the_worked_set():
    assert card_rewards(QUALITY, DISTANCES) == pytest.approx([1, 0, 0.1])
    assert set_reward(QUALITY, DISTANCES) == pytest.approx(1.10)
    assert creative_utility(QUALITY, DISTANCES) == pytest.approx((1 + 0.9 * 0.1) / 2.71)
    assert creative_utility(QUALITY, DISTANCES, gamma=0) == 1
    assert creative_utility(QUALITY, DISTANCES, gamma=1) == pytest.approx(1.1 / 3)


def test_a_worthless_card_shadows_a_later_one_in_the_reward_but_not_in_the_utility():
    assert set_reward([0, 1], [[0, 0.1], [0.1, 0]]) == pytest.approx(0.1)
    assert creative_utility([0, 1], [[0, 0.1], [0.1, 0]]) == pytest.approx(1 / 1.9)


def test_the_earlier_card_wins_a_tie():
    distances = np.array([[0, 0.2, 0.2], [0.2, 0, 1], [0.2, 1, 0]])
    assert creative_utility([1, 1, 1], distances, 1) == pytest.approx(1.4 / 3)
    assert creative_utility(*taken(np.ones(3), distances, (1, 0, 2)), 1) == pytest.approx(2.2 / 3)


@quick
@given(sets(), st.integers(0, 5), st.floats(0, 1))
def test_a_duplicate_card_adds_nothing(cards, pick, gamma):
    size = len(cards[0])
    longer = taken(*cards, [*range(size), pick % size])
    assert set_reward(*longer) == set_reward(*cards)
    assert set_yield(*longer, 0.5, 0.25) == set_yield(*cards, 0.5, 0.25)
    weights = gamma ** np.arange(size + 1)
    gained = creative_utility(*cards, gamma) * weights[:-1].sum()
    assert creative_utility(*longer, gamma) * weights.sum() == pytest.approx(gained, abs=1e-9)


@quick
@given(sets(), st.floats(0, 1))
def test_utility_lies_from_zero_to_one_and_the_reward_from_zero_to_the_summed_quality(cards, gamma):
    assert 0 <= creative_utility(*cards, gamma) <= 1
    assert 0 <= set_reward(*cards) <= sum(cards[0].tolist())


@pytest.mark.parametrize("seed", range(8))
def test_without_ties_utility_is_the_same_in_every_order_and_is_that_of_the_greediest(seed):
    rng = np.random.default_rng(seed)
    quality, upper = rng.random(4), np.triu(rng.random((4, 4)), 1)
    orders = [taken(quality, upper + upper.T, order) for order in permutations(range(4))]
    greediest = max([q[i] * min([1, *d[i][:i]]) for i in range(4)] for q, d in orders)
    expected = np.dot(greediest, [1, 0.9, 0.81, 0.729]) / 3.439
    assert [creative_utility(*order) for order in orders] == pytest.approx([expected] * 24)


@quick
@given(sets(), st.sampled_from([0, 0.5, 1]), st.sampled_from([0, 0.25, 0.5, 1]))
def test_yield_is_the_largest_subset_that_passes_both_bars(cards, quality_bar, distance_bar):
    quality, distances = (values.round(6) for values in cards)
    passing = [
        size
        for size in range(len(quality) + 1)
        for subset in combinations(np.flatnonzero(quality >= quality_bar), size)
        if all(distances[pair] >= distance_bar for pair in combinations(subset, 2))
    ]
    assert set_yield(quality, distances, quality_bar, distance_bar) == max(passing)


def test_darling_weighs_a_card_by_the_cards_outside_its_class():
    # The third card is near the second but not the first, which heads their class.
    places = np.array([0, 0.2, 0.4, 0.9])
    rewards = darling_rewards([1, 0.5, 1, 0.5], abs(places - places[:, None]), same_within=0.25)
    assert rewards == pytest.approx([2 / 3, 1 / 3, 1, 0.5])
    assert darling_rewards([1, 0.5], np.zeros((2, 2)), 0.25) == pytest.approx([0.1, 0.05])
    with pytest.raises(ValueError, match="two or more"):
        darling_rewards([1], [[0]], 0.25)


def test_shaping_and_judged_distance_by_hand():
    assert [shaped(1, tokens) for tokens in (0, 1000, 1500, 9000)] == pytest.approx([1.05, 1.05, 0.55, -1.95])
    assert [judged_distance(scores) for scores in ([5, 5, 5], [1, 1, 1], [2, 3, 5])] == pytest.approx([0, 1, 5 / 12])


@pytest.mark.parametrize("score", [set_reward, creative_utility])
def test_the_diagonal_is_not_read(score):
    unset = np.array(DISTANCES) + np.diag([np.nan, 7, -1])
    assert score(QUALITY, unset) == score(QUALITY, DISTANCES)


@pytest.mark.parametrize("score", [set_reward, creative_utility])
@pytest.mark.parametrize(
    ("quality", "distances", "message"),
    [
        ([], [], "K ≥ 1"),
        ([1, 1], [1, 0.4], "K×K"),
        ([1, 1], [[0, 1], [1]], "K×K"),
        (["good", 1], [[0, 1], [1, 0]], "numbers"),
        ([None, 1], [[0, 1], [1, 0]], "every quality"),
        ([7, 1], [[0, 1], [1, 0]], "every quality"),
        ([1, 1], [[0, -0.1], [-0.1, 0]], "every distance"),
        ([1, 1], [[0, np.nan], [np.nan, 0]], "every distance"),
        ([1, 1], [[0, 0.5], [0, 0]], "symmetric"),
    ],
)
def test_bad_input_is_refused_with_its_cause(score, quality, distances, message):
    with pytest.raises(ValueError, match=message):
        score(quality, distances)


@pytest.mark.parametrize("gamma", [-0.1, 1.5, float("nan")])
def test_gamma_lies_from_zero_to_one(gamma):
    with pytest.raises(ValueError, match="gamma"):
        creative_utility(QUALITY, DISTANCES, gamma)
