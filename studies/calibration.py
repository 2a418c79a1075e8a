"""The `calibration` section of the study file."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from .errors import unknown
from .judging import BUILT_IN, Judging, Rubric
from .model_spec import Models, ModelSpec
from .section import Count, File, Section, Text, scale_within

if TYPE_CHECKING:
    from .schema import Study

# Labels of novelty that come without papers. No built-in metric can be asked of those.
UNAIDED = Rubric("unaided_novelty", "Unaided novelty", 1, 5)


class LabelledFile(Section):
    """`novel_from` is the lowest score that counts as "novel", where the labels are just that or "not novel"."""

    file: File
    name: Annotated[Text, Field(max_length=80)] | None = None
    metric: Text | None = None
    scale: Annotated[tuple[int, int], scale_within("label", -100, 100)] | None = None
    sample: Count | None = None
    papers: Count | None = None
    novel_from: Count = 3

    @property
    def title(self) -> str:
        return self.name or self.file.name


def _named_apart(files: tuple[LabelledFile, ...]) -> tuple[LabelledFile, ...]:
    titles = [entry.title for entry in files]
    if twice := [title for title in titles if titles.count(title) > 1]:
        raise ValueError(f'two are called "{twice[0]}"; give each a `name` of its own')
    return files


class Calibration(Section):
    files: Annotated[
        tuple[Annotated[LabelledFile, BeforeValidator(lambda v: {"file": v} if isinstance(v, str) else v)], ...],
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
        AfterValidator(_named_apart),
    ] = Field(min_length=1)
    judges: Models = ()
    sample: Count | None = None
    max_tokens: Count | None = None
    attempts: Annotated[Count, Field(le=10)] | None = None

    @property
    def models(self) -> tuple[ModelSpec, ...]:
        """Its own judges. Those that it takes from `judging` are listed there."""
        return self.judges

    def rubrics(self, judging: Judging | None) -> dict[str, Rubric]:
        """For each metric that a file may label, the rubric that gives it, with the judges to calibrate."""
        usual = (judging.judges or judging.all_judges) if judging else ()
        found: dict[str, Rubric] = {}
        for rubric in (*BUILT_IN.values(), UNAIDED, *(judging.rubrics if judging else ())):
            own = replace(rubric, judges=self.judges or rubric.judges or usual)
            found |= dict.fromkeys((rubric.name, *rubric.parts), own)
        return found

    def require_fit(self, study: "Study") -> None:
        if not self.judges and study.judging is None:
            raise ValueError("calibration.judges: name one judge or more, as the study has no `judging` section")
        metrics = self.rubrics(study.judging)
        for entry in self.files:
            if entry.metric and entry.metric not in metrics:
                raise ValueError(f"calibration.files: {entry.title}: metric: {unknown(entry.metric, metrics)}")
        others = study.judging.all_judges if study.judging else ()
        for judge in self.judges:
            # Tables are joined by a judge's name.
            if any(judge.title == other.title and judge != other for other in others):
                raise ValueError(
                    f'calibration.judges: "{judge.title}" has other settings under `judging`; give it the same, '
                    "or a `label` of its own"
                )
