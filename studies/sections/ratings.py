"""The `rating` section of the study file."""

from typing import Annotated

from pydantic import AfterValidator, Field

from ..errors import unknown
from ..section import Count, Section, Text, distinct
from .judging import BUILT_IN, Judging, Rubric

RANKING = "ranking"
SETS = "idea_sets"
Names = Annotated[tuple[Text, ...], AfterValidator(distinct), Field(min_length=1)]


def ratable(judging: Judging | None) -> dict[str, Rubric]:
    """The built-in metrics, which people can rate without a judge, and the study's own."""
    return BUILT_IN | {rubric.name: rubric for rubric in (judging.rubrics if judging else ())}


class Rating(Section):
    ideas: Count = Field(default=20, le=2000)
    """How many ideas are rated. All raters get the same ones."""
    sets: Count = Field(default=24, le=2000)
    """How many idea sets are marked. Generators and modes share their instances."""
    topics: Names | None = None
    """Where the ideas are drawn from. If unset, the attributed topics when `ranking` is a task, or else all."""
    tasks: Names | None = None
    """Any of the built-in metrics, the study's own, `ranking` and `idea_sets`. If unset, all that apply."""

    def require_fit(self, judging: Judging | None, has_idea_sets: bool, topics: tuple[str, ...] | None) -> None:
        """`topics` is None where imported ideas bring topics of their own."""
        tasks = dict.fromkeys([*ratable(judging), RANKING, *[SETS] * has_idea_sets])
        if SETS in (self.tasks or ()) and SETS not in tasks:
            raise ValueError(f"rating.tasks: {SETS} needs the section of that name; add it, or leave the task out")
        if strays := [task for task in self.tasks or () if task not in tasks]:
            raise ValueError(f"rating.tasks: {unknown(strays[0], tasks)}")
        if topics is not None and (strays := [topic for topic in self.topics or () if topic not in topics]):
            raise ValueError(f"rating.topics: {unknown(strays[0], topics)}")
