"""What the strategies share: seeded sampling, fillers, and the rule that sets differ."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import TypeVar

from .ranking import Ranking

T = TypeVar("T")

# Each paper's number and the reason for it, in the order of the prompt.
Choice = dict[int, str]
FILLER = "filler"


def generator_for(seed: int, topic: str, strategy: str) -> Random:
    return Random(f"{seed}/{topic}/{strategy}")


def sample_in_order(random: Random, items: Sequence[T], size: int) -> list[T]:
    """A uniform sample without replacement, in the order of `items`."""
    # Python keeps only `random()` the same from version to version, not `sample` or `choice`.
    keys = [random.random() for _ in items]
    return [items[index] for index in sorted(sorted(range(len(items)), key=keys.__getitem__)[:size])]


def filled(choice: Choice, ranking: Ranking, size: int) -> Choice:
    """The choice, followed by the most similar other papers up to `size`."""
    others = [paper for paper in ranking.order[:size].tolist() if paper not in choice]
    return choice | dict.fromkeys(others[: size - len(choice)], FILLER)


def first_distinct(draws: Iterable[Choice], wanted: int) -> list[Choice]:
    """The first `wanted` draws that differ in their papers or order; fewer if the draws end or only repeat."""
    # With exactly `wanted` equally likely sets, the last one is missed with probability e^-20.
    patience = 1000 + 20 * wanted
    found: dict[tuple[int, ...], Choice] = {}
    repeats = 0
    for choice in draws:
        repeats = repeats + 1 if tuple(choice) in found else 0
        found.setdefault(tuple(choice), choice)
        if len(found) == wanted or repeats == patience:
            break
    return list(found.values())
