"""An instance before any model has seen it, and the seeded choice among such."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from ...models.cards import Card
from ...warehouse.ledger import digest

CORPUS = "corpus"


@dataclass(frozen=True)
class Paper:
    paper_id: str
    title: str
    abstract: str
    published: date | None


@dataclass(frozen=True)
class Draft:
    """`candidates` may become its sources, in this order."""

    instance_id: str
    target: Paper
    split: str
    candidates: tuple[Paper, ...]
    origin: str = CORPUS
    domain: str | None = None
    gold: Card | None = None
    status: str = "ok"


def seeded(names: Iterable[str], *seed: object) -> list[str]:
    """In an order in which no name's place among the others depends on which more there are."""
    return sorted(names, key=lambda name: digest(*seed, name))


def first_words(text: str, count: int | None) -> str:
    return " ".join(text.split()[:count])
