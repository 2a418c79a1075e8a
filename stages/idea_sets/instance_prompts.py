"""Tries a study's own templates for roles and gold cards on made-up values, before anything is paid for."""

from ...models.prompts import Prompt
from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from .gold_cards import GOLD_FORM
from .instance_drafts import Paper
from .roles import ROLE_FORM

_ANY_MODEL = ModelSpec(model="openai/any")


def check_instance_prompts(study: Study) -> None:
    texts = ("One", "Other")
    if file := study.prompts.gold:
        gold = Prompt("gold", study.prompts, _ANY_MODEL, GOLD_FORM)
        words = study.instances and study.instances.gold_words
        if len({gold.render(title="Title", abstract=text, words=words) for text in texts}) == 1:
            raise IdeatraceError(f"{file}: it does not show `abstract`, which the gold card is written from")
    if file := study.prompts.roles:
        roles = Prompt("roles", study.prompts, _ANY_MODEL, ROLE_FORM)
        one, other = (Paper(text, text, text, None) for text in texts)
        if len({roles.render(target=one, source=source, sentences=[]) for source in (one, other)}) == 1:
            raise IdeatraceError(f"{file}: it does not show `source`, the work whose role is asked for")
        citing = {roles.render(target=one, source=other, sentences=[text]) for text in texts}
        if study.instances and study.instances.contexts and len(citing) == 1:
            raise IdeatraceError(f"{file}: it does not show `sentences`, so instances.contexts would have no effect")
