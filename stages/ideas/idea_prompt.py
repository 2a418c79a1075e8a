"""The prompt that asks a generator for an idea."""

from collections.abc import Sequence
from copy import copy
from typing import Self

from ...models.interface import Field
from ...models.prompts import Prompt, pinned_text, singles_out_literature
from ...models.replies.idea_form import FORMS, citing_form, notes_field
from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from ...studies.sections.ideas import TEMPLATES
from ...studies.sections.literature import Mark
from ..literature import ShownPaper, set_number


def idea_kind(papers: Sequence[ShownPaper]) -> str:
    return "with literature" if papers else "without literature"


class IdeaPrompt:
    """The same for every strategy, but for the papers. `guided_idea` adds a researcher's notes and marks to it."""

    def __init__(self, study: Study, generator: ModelSpec) -> None:
        self._study, self._cites, form = study, "during" in generator.reports_sources, study.ideas.form
        name = TEMPLATES[form]
        self._none_cites = self._cites and not singles_out_literature(pinned_text(name, study.prompts))
        file = (generator.arm and generator.arm.prompt) or study.prompts.idea
        self._plain = Prompt(name, study.prompts, generator, FORMS[form], file)
        self._citing = (
            Prompt(name, study.prompts, generator, citing_form(1, form), file) if self._cites else self._plain
        )
        self._guided = Prompt("guided_idea", study.prompts, generator, ())
        self._marks: Sequence[Mark] = ()
        self._lead = (
            (notes_field(notes),) if (notes := study.ideas.context) and generator.provider.writes_fields else ()
        )
        self.format = self._plain.format

    def for_set(self, set_id: str) -> Self:
        """With the marks that the set follows."""
        own = copy(self)
        own._marks = self._study.retrieval.marks_for(set_number(set_id))
        return own

    def form(self, papers: Sequence[ShownPaper]) -> tuple[Field, ...]:
        cites = self._cites if papers else self._none_cites
        last = max((paper.position for paper in papers), default=self._study.retrieval.papers)
        form = self._study.ideas.form
        return (*self._lead, *(citing_form(last, form) if cites else FORMS[form]))

    def showing(
        self, topic: str, papers: Sequence[ShownPaper], literature: bool = True, instructions: str | None = None
    ) -> str:
        """Taking a paper out changes nothing else, even if it is the last: the others keep their labels."""
        cites = self._cites if literature else self._none_cites
        prompt = self._citing if cites else self._plain
        text = prompt.render(topic=topic, literature=literature, papers=papers, cites=cites)
        if (context := self._study.ideas.context) or self._marks:
            liked, unliked = ([mark for mark in self._marks if mark.liked == one] for one in (True, False))
            text = self._guided.render(request=text, context=context, liked=liked, unliked=unliked, format=self.format)
        return f"{text}\n\n{instructions}" if instructions else text
