"""The set task: which of a set's cards are promising, and which repeat another."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from ...studies.errors import IdeatraceError
from ...studies.sections.ratings import SETS
from ...warehouse.records.ratings import Page, Paper, SetPage, ShownCard, Task
from ...warehouse.rows import Rows

PROMISING = "promising"
_WORDING = (
    "Mark the promising cards: those that would be worth a researcher's time, given these sources. "
    "Judge each on its own, also where it repeats another.\n\n"
    "Then mark the distinct ones. Two cards are the same idea if carrying out one would leave little reason "
    "to carry out the other, whatever their wording."
)


@dataclass(frozen=True)
class CardSet:
    """A set with all of its cards, in written order, and its instance's sources as the prompt numbers them."""

    instance_id: str
    cards: tuple[ShownCard, ...]
    sources: tuple[Paper, ...]


def card_sets(cards: Rows, instance_sources: Rows, column: str, values: Collection[str]) -> dict[str, CardSet]:
    """The complete sets that have one of these values in a column of `cards`."""
    among = "in (select unnest(?::varchar[]))"
    rows = cards.where(f"{column} {among}", list(values)).sort("card_set_id", "place")
    papers = instance_sources.where(f"instance_id {among}", rows["instance_id"].unique().to_list())
    sources = defaultdict(list)
    for paper in papers.sort("position").to_dicts():
        sources[paper["instance_id"]].append(Paper.model_validate(paper))
    return {
        name: CardSet(instance, tuple(map(ShownCard.model_validate, own.to_dicts())), tuple(sources[instance]))
        for (name, instance), own in rows.group_by("card_set_id", "instance_id", maintain_order=True)
        if (own["status"] == "ok").all()
    }


def set_successors(pages: Iterable[Page], cards: Rows, instance_sources: Rows) -> dict[str, str]:
    """The new ids of each shown set, and of its cards, where only ids changed, as when a generator gets a label."""
    shown = {page.idea_id: page for page in pages if isinstance(page, SetPage)}
    now = card_sets(cards, instance_sources, "instance_id", {page.instance_id for page in shown.values()})

    def content(one: CardSet | SetPage) -> tuple[object, ...]:
        return one.instance_id, *sorted((card.place, card.parts) for card in one.cards)

    alike = defaultdict(list)
    for name, one in now.items():
        alike[content(one)].append(name)
    renamed: dict[str, str] = {}
    for name, page in shown.items():
        if name not in now and len(found := alike[content(page)]) == 1:
            ids = {card.place: card.card_id for card in now[found[0]].cards}
            renamed |= {name: found[0]} | {card.card_id: ids[card.place] for card in page.cards}
    return renamed


def set_task(cards: int) -> Task:
    questions = (PROMISING, *(f"card_{number}" for number in range(2, cards + 1)))
    return Task(name=SETS, label="Idea sets", wording=_WORDING, questions=questions, against="papers", scale=None)


def set_pages(sets: Mapping[str, CardSet], lot: Callable[..., str]) -> list[SetPage]:
    """An instance's sets follow each other: its sources are read once, and a rater who stops early stays balanced.

    The lots go by text, so a set whose id alone changes keeps its order of cards, to which its answers refer.
    """

    def own_lot(one: CardSet, *more: int) -> str:
        return lot(SETS, one.instance_id, [card.parts for card in one.cards], *more)

    def page(name: str, one: CardSet) -> SetPage:
        task = set_task(len(one.cards))
        cards = tuple(sorted(one.cards, key=lambda card: own_lot(one, card.place)))
        return SetPage(idea_id=name, instance_id=one.instance_id, task=task, papers=one.sources, cards=cards)

    order = sorted(sets, key=lambda name: (lot(SETS, sets[name].instance_id), own_lot(sets[name]), lot(SETS, name)))
    return [page(name, sets[name]) for name in order]


def card_letters(page: SetPage) -> dict[str, str]:
    """Each card's id, by its letter on the page."""
    return {letter: card.card_id for letter, card in zip(ascii_uppercase, page.cards, strict=False)}


def marked_cards(page: SetPage, question: str, given: int | Sequence[str]) -> tuple[str, ...]:
    """The ids of the promising cards, or that of the one earlier card which the question's card repeats."""
    letters = list(card_letters(page))[: page.task.questions.index(question) or None]
    if question != PROMISING and (isinstance(given, int) or list(given) not in ([], *map(list, letters))):
        raise IdeatraceError(f"is not the letter of one earlier card ({' or '.join(letters)}), or none")
    if isinstance(given, int) or not set(letters) >= set(given):
        raise IdeatraceError(f"is not a list of the cards' letters, from A to {letters[-1]}, or none")
    return tuple(name for letter, name in card_letters(page).items() if letter in given)
