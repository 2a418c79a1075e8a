from math import nan

import pytest

from ideatrace.methods.idea_sets.judge_bias import order_decides


@pytest.mark.parametrize(
    ("first", "second", "agreeing", "decides"),
    [
        (0, 0, 0, False),
        (2, 0, 0, True),
        (0, 2, 0, True),
        (2, 0, 1, False),
        # Against 60%, 16 of 18 verdicts have a binomial p of 0.008, and 15 have 0.03.
        (7, 0, 2, True),
        (6, 0, 3, False),
        (500, 0, 500, False),
        (501, 0, 499, True),
        (250, 250, 500, False),
        (10, 10, 1, True),
    ],
)
def test_cards_whose_two_verdicts_went_to_one_place(first, second, agreeing, decides):
    wins = [(1, 0)] * first + [(0, 1)] * second + [(1, 1)] * agreeing + [(nan, 1)] * 3
    assert order_decides(wins) is decides
