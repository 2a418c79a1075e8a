"""The gold card of each target from the corpus: written by the labeller, or else cut from the abstract."""

from collections.abc import Container, Sequence
from dataclasses import replace

from ...models.asking import PLANNED, ask, sampling_for
from ...models.calls import Calls
from ...models.cards import CARD_FIELDS, Card
from ...models.interface import Field, Request
from ...models.prompts import Prompt, usual_sampling
from ...studies.instances import Instances
from ...studies.schema import Prompts
from .gold_sentences import card_from_abstract, card_from_summary, cut
from .instance_drafts import Draft, Paper

GOLD_FORM = tuple(Field(name, name.capitalize(), "sentences") for name in CARD_FIELDS)
ATTEMPTS = 3
_TYPICAL_WORDS = 40


def with_gold(
    settings: Instances, prompts: Prompts, calls: Calls, drafts: Sequence[Draft], summarised: Container[str]
) -> list[Draft]:
    """Each with its gold card, or with the status that says why it has none. A dry run gives stand-ins.

    `summarised` are the papers that have a summary in the place of an abstract.
    """
    labeller, words = settings.labeller, settings.gold_words
    if labeller is None:
        cards = (_from_text(draft.target, words, draft.target.paper_id in summarised) for draft in drafts)
        return [
            replace(draft, gold=card, status="ok" if card else "short_abstract")
            for draft, card in zip(drafts, cards, strict=True)
        ]
    prompt = Prompt("gold", prompts, labeller, GOLD_FORM)
    sampling = sampling_for(labeller, usual_sampling("gold", prompts, labeller))
    texts = (prompt.render(title=d.target.title, abstract=d.target.abstract, words=words) for d in drafts)
    outcomes = ask(calls, labeller, [Request(text, GOLD_FORM, sampling) for text in texts], ATTEMPTS)
    written = []
    for draft, outcome in zip(drafts, outcomes, strict=True):
        if outcome.answer:
            gap, claim, method = (cut(outcome.answer.values[name], words) for name in CARD_FIELDS)
        elif outcome.status == PLANNED:
            filler = " word" * ((words or _TYPICAL_WORDS) - 1)
            gap, claim, method = (f"{name}:{draft.instance_id}{filler}" for name in CARD_FIELDS)
        else:
            written.append(replace(draft, status=outcome.status))
            continue
        written.append(replace(draft, gold=Card(gap, claim, method)))
    return written


def _from_text(paper: Paper, words: int | None, summarised: bool) -> Card | None:
    card = card_from_abstract(paper.abstract, words)
    return card_from_summary(paper.title, paper.abstract, words) if card is None and summarised else card
