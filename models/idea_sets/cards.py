"""Idea cards: the instance that they are written for, their form, and the prompt that asks for them."""

from dataclasses import dataclass
from datetime import date

from ...studies.model_spec import ModelSpec
from ...studies.schema import Prompts
from ...studies.sections.idea_sets import CardWriting
from ..asking import sampling_for
from ..interface import Field, Sampling
from ..prompts import Prompt
from ..replies.parsing import Answer

CARD_FIELDS = ("gap", "claim", "method")


@dataclass(frozen=True)
class Card:
    """`inspiration` holds the positions of the declared sources; None where the reply gave no valid list."""

    gap: str
    claim: str
    method: str
    inspiration: tuple[int, ...] | None = None

    @property
    def parts(self) -> tuple[str, str, str]:
        return self.gap, self.claim, self.method

    @property
    def text(self) -> str:
        return "\n".join(self.parts)

    @property
    def words(self) -> int:
        return len(self.text.split())


@dataclass(frozen=True)
class SourcePaper:
    """As a prompt shows it, so the abstract may be cut short, or empty."""

    position: int
    title: str
    abstract: str
    paper_id: str = ""


@dataclass(frozen=True)
class Instance:
    """A target paper's sources, with its own idea as the hidden `gold` card. An imported one may have none."""

    instance_id: str
    sources: tuple[SourcePaper, ...]
    gold: Card | None
    target_id: str = ""
    split: str = "test"
    published: date | None = None
    domain: str | None = None


def card_form(cards: int, sources: int) -> tuple[Field, ...]:
    """The fields of a reply that holds so many cards, for an instance with so many sources."""
    return tuple(
        field
        for number in range(1, cards + 1)
        for field in (
            *(Field(f"{name}_{number}", f"{name.capitalize()} {number}", "sentences") for name in CARD_FIELDS),
            Field(f"sources_{number}", f"Sources {number}", "numbers", 1, sources),
        )
    )


def card_sampling(spec: ModelSpec, writing: CardWriting) -> Sampling:
    bounds = (writing.max_tokens, writing.sentences, writing.field_tokens, writing.cut_fields or None)
    return sampling_for(spec, Sampling(writing.temperature, writing.top_p, *bounds))


def cards_of(answer: Answer) -> list[Card]:
    """The cards of a reply that was parsed with `card_form`, in written order."""

    def card(number: int) -> Card:
        gap, claim, method = (answer.values[f"{name}_{number}"] for name in CARD_FIELDS)
        declared = answer.values[f"sources_{number}"]
        return Card(gap, claim, method, None if declared is None else tuple(declared))

    return [card(number) for number in range(1, sum(name.startswith("gap_") for name in answer.values) + 1)]


class CardPrompt:
    """Asks one model for `cards` cards in one reply. It is given only sources, so it cannot show the gold card."""

    def __init__(self, prompts: Prompts, spec: ModelSpec, cards: int) -> None:
        self._cards = cards
        self._prompt = Prompt("cards", prompts, spec, card_form(cards, 1))
        self.format = self._prompt.format

    def form(self, instance: Instance) -> tuple[Field, ...]:
        return card_form(self._cards, len(instance.sources))

    def showing(self, sources: tuple[SourcePaper, ...]) -> str:
        """Taking a source out changes nothing else: the others keep their numbers."""
        return self._prompt.render(cards=self._cards, papers=sources)
