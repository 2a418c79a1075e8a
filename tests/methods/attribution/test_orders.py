from hypothesis import given
from hypothesis import strategies as st

from ideatrace.methods.attribution import balanced_orders


@given(st.integers(1, 9), st.integers(1, 3), st.integers(0, 2**200))
def test_every_item_takes_every_place_equally_often(size, rounds, seed):
    orders = balanced_orders(size, size * rounds, seed)
    assert all(sorted(order) == list(range(size)) for order in orders)
    assert all(sorted(place) == sorted(list(range(size)) * rounds) for place in zip(*orders, strict=True))


@given(st.integers(1, 9), st.integers(0, 20))
def test_more_orders_keep_the_earlier_ones_so_that_they_are_not_paid_again(size, count):
    assert balanced_orders(size, 21, 5)[:count] == balanced_orders(size, count, 5)
