"""The `rating` section of the study file."""

from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from .errors import unknown
from .judging import BUILT_IN, Judging, Rubric
from .section import Count, Section, Text, distinct

if TYPE_CHECKING:
    from .schema import Study

RANKING = "ranking"
SETS = "idea_sets"
Names = Annotated[tuple[Text, ...], AfterValidator(distinct), Field(min_length=1)]


def ratable(judging: Judging | None) -> dict[str, Rubric]:
    """The built-in metrics, which people can rate without a judge, and the study's own."""
    return BUILT_IN | {rubric.name: rubric for rubric in (judging.rubrics if judging else ())}


class Rating(Section):
    ideas: Count = Field(default=20, le=2000)
    sets: Count = Field(default=24, le=2000)
    topics: Names | None = None
    tasks: Names | None = None

    def require_fit(self, study: "Study") -> None:
        tasks = dict.fromkeys([*ratable(study.judging), RANKING, *[SETS] * bool(study.idea_sets)])
        if SETS in (self.tasks or ()) and SETS not in tasks:
            raise ValueError(f"rating.tasks: {SETS} needs the section of that name; add it, or leave the task out")
        if strays := [task for task in self.tasks or () if task not in tasks]:
            raise ValueError(f"rating.tasks: {unknown(strays[0], tasks)}")
        # Imported ideas bring topics of their own.
        if not study.imports and (strays := [topic for topic in self.topics or () if topic not in study.topics]):
            raise ValueError(f"rating.topics: {unknown(strays[0], study.topics)}")
