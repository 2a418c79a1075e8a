"""Tries a study's own templates on made-up values, so that a mistake shows before anything is paid for."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ...models.prompts import JSON_WRITER, Prompt
from ...models.replies.idea_form import IDEA_FORM
from ...studies.errors import IdeatraceError
from ...studies.schema import Study
from ...studies.sections.ideas import IDEA_FIELDS
from ...studies.sections.judging import BUILT_IN, METRICS, Rubric
from ..audit import Question, SuggestionPrompt
from ..idea_sets import check_card_prompts, check_instance_prompts
from ..ideas import IdeaPrompt
from ..judging import verdict_request
from ..literature import ShownPaper

_Idea = Mapping[Any, str | None]


def check_prompts(study: Study) -> None:
    size = study.retrieval.papers
    papers = [ShownPaper(position, f"Title {position}", f"Abstract {position}.") for position in range(1, size + 1)]
    if study.prompts.idea:
        prompt = IdeaPrompt(study, JSON_WRITER)
        prompt.showing("Topic", [], literature=False)
        full = prompt.showing("Topic", papers)
        if study.retrieval.with_literature and prompt.showing("Topic", papers[1:]) == full:
            raise IdeatraceError(
                f"{study.prompts.idea}: it does not show `papers`, so no strategy could have an effect"
            )
    if study.prompts.entities:
        prompt = Prompt("entities", study.prompts, JSON_WRITER, IDEA_FORM)
        if len({prompt.render(kind="paper", limit=1, text=text) for text in ("One", "Other")}) == 1:
            raise IdeatraceError(f"{study.prompts.entities}: it does not show `text`")
    if file := study.prompts.sources:
        sources = Prompt("sources", study.prompts, JSON_WRITER, IDEA_FORM)
        _require_idea(file, lambda idea: sources.render(topic="Topic", idea=idea, papers=papers))
    if study.judging and study.judging.search.model and (file := study.prompts.queries):
        queries = Prompt("queries", study.prompts, JSON_WRITER, IDEA_FORM)
        search = study.judging.search
        values = {"topic": "Topic", "limit": search.queries, "hits": search.hits, "before": search.before}
        _require_idea(file, lambda idea: queries.render(idea=idea, **values))
    others = [rubric for rubric in (study.judging.rubrics if study.judging else ()) if rubric.name not in METRICS]
    for rubric in (*(BUILT_IN[name] for name in METRICS), *others):
        if file := rubric.template or getattr(study.prompts, rubric.name):
            _check_rubric(study, rubric, file, papers)
    for again, file in ((False, study.prompts.suggestions), (True, study.prompts.suggestions_again)):
        if file:
            _check_suggestions(SuggestionPrompt(study, JSON_WRITER, again), file, again)
    check_instance_prompts(study)
    check_card_prompts(study)


def _check_suggestions(prompt: SuggestionPrompt, file: Path, again: bool) -> None:
    def showing(introduction: str, number: int) -> str:
        paper = {"title": "Title", "authors": ["Author"], "abstract": "Abstract.", "introduction": introduction}
        earlier = {"number": number, "title": "Title", "authors": ["Author"], "year": 2000, "venue": "Venue"}
        return prompt.showing(paper, Question("paper", 1, (number,), (earlier,) if again else ()))

    if showing("One", 1) == showing("Other", 1):
        raise IdeatraceError(f"{file}: it does not show `introduction`, where the citations stand")
    if showing("One", 1) == showing("One", 2):
        raise IdeatraceError(f"{file}: it does not show `numbers`, so a model could not tell which citations to answer")


def _check_rubric(study: Study, rubric: Rubric, file: Path, papers: list[ShownPaper]) -> None:
    def showing(idea: _Idea, papers: list[ShownPaper] = papers) -> str:
        return verdict_request(study.prompts, JSON_WRITER, rubric, "Topic", idea, papers, 1).prompt

    _require_idea(file, showing)
    # A reworded quality or local novelty may do without what follows, as studies have been run so.
    if rubric.name in METRICS:
        return
    fields = dict.fromkeys(IDEA_FIELDS, "One")
    if study.generators and showing(fields) == showing(dict.fromkeys(IDEA_FIELDS, "Other")):
        raise IdeatraceError(f"{file}: it shows no field of a generated idea; use {{{{ whole_idea }}}}")
    if study.imports and showing({"text": "One"}) == showing({"text": "Other"}):
        raise IdeatraceError(
            f"{file}: it would not show an imported text, which has no fields; use {{{{ whole_idea }}}}"
        )
    if rubric.against != "nothing" and showing(fields) == showing(fields, []):
        raise IdeatraceError(f"{file}: it does not show `papers`, which {rubric.name} is judged against")


def _require_idea(file: Path, showing: Callable[[_Idea], str]) -> None:
    if len({showing(dict.fromkeys((*IDEA_FIELDS, "text"), text)) for text in ("One", "Other")}) == 1:
        raise IdeatraceError(f"{file}: it does not show `idea`, whose fields are {', '.join(IDEA_FIELDS)}")
