"""Tries a study's own templates for cards, their judges and their execution on made-up values."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...models.idea_sets.cards import Card, SourcePaper, card_form
from ...models.idea_sets.judges import DISTANCE_FORM, GROUNDING_FORM, IMPACT_FORM, TAXONOMY_FORM
from ...models.interface import Field
from ...models.prompts import JSON_WRITER, Prompt
from ...studies.errors import IdeatraceError
from ...studies.schema import Study
from ...studies.sections.idea_sets import Execution
from .execution.agent import TaskPrompt

_CARD = Card("Gap.", "Claim.", "Method.", (1,))
_SOURCE = SourcePaper(1, "Title", "Abstract.", "paper")
# For each value that a template must show, another that would then change it.
_OTHER_CARD = Card("Other gap.", "Other claim.", "Other method.", (1,))
_OTHER_PAPERS = (replace(_SOURCE, title="Other title", abstract="Other abstract."),)


def check_card_prompts(study: Study) -> None:
    def check(name: str, form: tuple[Field, ...], values: Mapping[str, Any], **others: Any) -> None:
        if file := getattr(study.prompts, name):
            prompt = Prompt(name, study.prompts, JSON_WRITER, form)
            for key, other in others.items():
                if prompt.render(**values) == prompt.render(**{**values, key: other}):
                    raise IdeatraceError(f"{file}: it does not show `{key}`")

    for cards in (1, 3):
        check("cards", card_form(cards, 1), {"cards": cards, "papers": (_SOURCE,)}, papers=_OTHER_PAPERS)
    if file := study.prompts.cards:
        prompt = Prompt("cards", study.prompts, JSON_WRITER, card_form(1, 1))
        if len({prompt.render(cards=1, papers=(replace(_SOURCE, position=at),)) for at in (1, 2)}) == 1:
            raise IdeatraceError(f"{file}: it does not show `paper.position`, by which a card names its sources")
    for name, form in (("impact", IMPACT_FORM), ("distance", DISTANCE_FORM)):
        check(name, form, {"first": _CARD, "second": _CARD}, first=_OTHER_CARD, second=_OTHER_CARD)
    check("grounding", GROUNDING_FORM, {"card": _CARD, "papers": (_SOURCE,)}, card=_OTHER_CARD, papers=_OTHER_PAPERS)
    check("taxonomy", TAXONOMY_FORM, {"card": _CARD}, card=_OTHER_CARD)
    if study.prompts.execution:
        TaskPrompt(study.prompts, study.execution or Execution(command=("agent",)))
