"""Orders in which to show a set's papers."""

import numpy as np


def balanced_orders(size: int, count: int, seed: int) -> list[list[int]]:
    """Permutations of range(size). Each run of `size` of them is a random Latin square, so it puts every item in
    every place once. A larger `count` keeps the earlier orders.
    """
    random = np.random.default_rng(seed)
    orders: list[list[int]] = []
    while len(orders) < count:
        items, rows, columns = (random.permutation(size) for _ in range(3))
        orders += items[(rows[:, None] + columns) % size].tolist()
    return orders[:count]
