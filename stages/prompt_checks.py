"""Tries a study's own templates on made-up values, so that a mistake shows before anything is paid for."""

from ..models.idea_form import IDEA_FORM
from ..models.prompts import Prompt
from ..studies.errors import IdeatraceError
from ..studies.model_spec import ModelSpec
from ..studies.schema import IDEA_FIELDS, METRICS, Study
from .generation import IdeaPrompt
from .shown_papers import ShownPaper

_ANY_MODEL = ModelSpec(model="openai/any")


def check_prompts(study: Study) -> None:
    size = study.retrieval.papers
    papers = [ShownPaper(position, f"Title {position}", f"Abstract {position}.") for position in range(1, size + 1)]
    if study.prompts.idea:
        prompt = IdeaPrompt(study, _ANY_MODEL)
        prompt.showing("Topic", [], literature=False)
        full = prompt.showing("Topic", papers)
        if study.retrieval.with_literature and prompt.showing("Topic", papers[1:]) == full:
            raise IdeatraceError(
                f"{study.prompts.idea}: it does not show `papers`, so no strategy could have an effect"
            )
    if study.prompts.entities:
        prompt = Prompt("entities", study.prompts, _ANY_MODEL, IDEA_FORM)
        if len({prompt.render(kind="paper", limit=1, text=text) for text in ("One", "Other")}) == 1:
            raise IdeatraceError(f"{study.prompts.entities}: it does not show `text`")
    for metric in (*METRICS, "sources"):
        if file := getattr(study.prompts, metric):
            prompt = Prompt(metric, study.prompts, _ANY_MODEL, IDEA_FORM)
            given = {"topic": "Topic"} | ({"papers": papers} if metric != "quality" else {})
            ideas = (dict.fromkeys((*IDEA_FIELDS, "text"), text) for text in ("One", "Other"))
            if len({prompt.render(idea=idea, **given) for idea in ideas}) == 1:
                raise IdeatraceError(f"{file}: it does not show `idea`, whose fields are {', '.join(IDEA_FIELDS)}")
