"""The usable cards, from their table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby
from typing import Any

import polars as pl

from ...models.cards import Card, Instance

Row = dict[str, Any]
# No basis can measure such a card's grounding, and 0 would say that it has none.
UNREADABLE_SOURCES = {"status": "unreadable_sources", "detail": "the card gives no valid list of its sources' numbers"}


@dataclass(frozen=True)
class WrittenCard:
    card_id: str
    card_set_id: str
    generator: str
    mode: str
    place: int
    call_key: str | None
    instance: Instance
    card: Card


def usable_cards(cards: pl.DataFrame, instances: Sequence[Instance]) -> list[WrittenCard]:
    """A set's cards come together, in written order."""
    by_id = {instance.instance_id: instance for instance in instances}
    return [
        WrittenCard(
            *(row[name] for name in ("card_id", "card_set_id", "generator", "mode", "place", "call_key")),
            instance=by_id[row["instance_id"]],
            card=Card(row["gap"], row["claim"], row["method"], _declared(row["inspiration"])),
        )
        for row in cards.filter(status="ok").sort("generator", "mode", "instance_id", "place").iter_rows(named=True)
    ]


def _declared(positions: list[int] | None) -> tuple[int, ...] | None:
    return None if positions is None else tuple(positions)


def pairs_in_sets(cards: Sequence[WrittenCard]) -> Iterator[tuple[WrittenCard, WrittenCard]]:
    for _, own in groupby(cards, lambda one: one.card_set_id):
        yield from combinations(own, 2)


def with_gold(cards: Sequence[WrittenCard]) -> list[tuple[WrittenCard, Card]]:
    return [(one, one.instance.gold) for one in cards if one.instance.gold]
