"""The `judging` and `calibration` sections of the study file."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

from ..errors import unknown
from ..model_spec import Model, Models, ModelSpec, able_to_judge, distinct_models
from ..section import Count, Day, File, Section, Text, distinct, one_of, scale_within
from .corpus import Corpus

Metric = Literal["quality", "local_novelty", "global_novelty"]
# Those of a study that names none.
METRICS: tuple[Metric, ...] = ("quality", "local_novelty")
Against = Literal["nothing", "papers", "prior_work"]
Place = Literal["corpus", "library", "semantic_scholar", "openalex", "web"]
HIGHEST_SCORE = 100


@dataclass(frozen=True)
class Rubric:
    """A metric as it is judged. With `parts`, those are scored and it is their mean. No `per_cell` is every idea."""

    name: str
    label: str
    low: int
    high: int
    parts: tuple[str, ...] = ()
    against: Against = "nothing"
    judges: tuple[ModelSpec, ...] = ()
    per_cell: int | None = None
    template: Path | None = None

    @property
    def baseline_strategy(self) -> str:
        """`none` has no papers to be judged against."""
        return "semantic" if self.against == "papers" else "none"


BUILT_IN: dict[str, Rubric] = {
    rubric.name: rubric
    for rubric in (
        Rubric("quality", "Quality", 1, 10, ("validity", "feasibility", "significance", "clarity")),
        Rubric("local_novelty", "Local novelty", 1, 5, against="papers"),
        Rubric("global_novelty", "Global novelty", 1, 5, against="prior_work", per_cell=1),
    )
}
# One verdict also has a row for each of these.
DIMENSIONS = tuple(part for rubric in BUILT_IN.values() for part in rubric.parts)
# Keys of a judge's reply, and one that the parser reads as another.
_TAKEN = (*BUILT_IN["quality"].parts, "novelty", "rationale", "validation_plan")


def _count_or_all(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("must be a whole number from 1, or `all`") from None


SampleSize = Annotated[Count | Literal["all"], WrapValidator(_count_or_all)]


class MetricSettings(Section):
    name: str
    """`quality`, `local_novelty`, `global_novelty`, or a name for a metric of your own: up to 40 of a-z and 0-9, with
    `_` between words, and no key of a built-in reply, such as `clarity`, `novelty` or `rationale`."""
    label: Annotated[Text, Field(max_length=80)] | None = None
    """What the report calls the metric. A change repeats no call."""
    judges: Annotated[Models, Field(min_length=1)] | None = None
    """Its own judges, in place of `judging.judges`."""
    per_cell: SampleSize | None = None
    """How many ideas of each cell are judged on it. This wins over `judging.per_cell`."""
    rubric: File | None = None
    """For your own metric, the Jinja file that asks for a score. It gets the values of `prompts.local_novelty`."""
    scale: Annotated[tuple[int, int], scale_within("score", 0, HIGHEST_SCORE)] | None = None
    """For your own metric, the lowest and the highest score, within 0 and 100, such as `[1, 7]`."""
    against: Annotated[Against, one_of(*get_args(Against))] | None = None
    """For your own metric, which `papers` the judge sees: the idea's own, prior work, or, if unset, `nothing`."""

    @model_validator(mode="after")
    def _built_in_or_whole(self) -> Self:
        name = self.name
        if name in BUILT_IN:
            if self.rubric or self.scale or self.against:
                raise ValueError(f"{name} is built in; give yours another name, or reword it with `prompts.{name}`")
        elif not (self.rubric or self.scale):
            raise ValueError(f"{unknown(name, BUILT_IN)} (a metric of your own needs a `rubric` and a `scale`)")
        elif not (self.rubric and self.scale):
            raise ValueError(f"{name} needs both a `rubric` file and a `scale`, such as [1, 7]")
        elif name in _TAKEN:
            raise ValueError(f'"{name}" is a field of the built-in replies; choose another name, such as my_{name}')
        elif len(name) > 40 or not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name):
            raise ValueError("its `name` must be up to 40 of a-z and 0-9, with _ between words; a `label` is free")
        return self

    @property
    def defined(self) -> Rubric:
        if self.scale is None:
            return BUILT_IN[self.name]
        against, label = self.against or "nothing", self.name.replace("_", " ").capitalize()
        per_cell = 1 if against == "prior_work" else None
        return Rubric(self.name, label, *self.scale, against=against, per_cell=per_cell, template=self.rubric)


def _distinct_names(entries: tuple[MetricSettings, ...]) -> tuple[MetricSettings, ...]:
    distinct(tuple(entry.name for entry in entries))
    distinct(tuple(entry.label or entry.defined.label for entry in entries))
    return entries


class PriorSearch(Section):
    model_config = ConfigDict(serialize_by_alias=True)

    place: Annotated[Place, one_of(*get_args(Place))] = Field(default="corpus", alias="in")
    """The collection that is searched. Global novelty is novelty within it."""
    before: Day | None = None
    """Only the works that are certain to be earlier than this day count."""
    queries: Count = Field(default=3, le=10)
    """The most queries for one idea."""
    hits: Count = Field(default=10, le=50)
    """The most works that a judge sees."""
    model: Model | None = None
    """Writes the queries, which otherwise come from the idea's words. `web` needs an `openai` one, to search."""

    @property
    def is_local(self) -> bool:
        return self.place in ("corpus", "library")

    @model_validator(mode="after")
    def _web_has_a_tool(self) -> Self:
        if self.place == "web" and not (self.model and self.model.provider.searches_web):
            raise ValueError("`in: web` needs a `model` with a web search tool: an openai/ one")
        if self.place == "web" and self.model and self.model.reasoning_terms.keys() - {"reasoning_effort"}:
            raise ValueError("`in: web` can pass `reasoning` on only in OpenAI's way; set `reasoning_api: openai`")
        return self


class Judging(Section):
    model_config = ConfigDict(serialize_by_alias=True)

    entries: Annotated[
        tuple[Annotated[MetricSettings, BeforeValidator(lambda v: {"name": v} if isinstance(v, str) else v)], ...],
        AfterValidator(_distinct_names),
    ] = Field(default=tuple(MetricSettings(name=name) for name in METRICS), min_length=1, alias="metrics")
    """What the ideas are scored on. An entry may be just the name of a built-in metric."""
    judges: Models = Field(default=(), validate_default=True)
    """The judges of every metric that names none of its own. Required unless all of them do."""
    per_cell: dict[str, SampleSize] = Field(default_factory=dict)
    """By metric, how many ideas of each cell are judged. Otherwise all are, or 1 if it is against prior work."""
    search: Annotated[PriorSearch, BeforeValidator(lambda v: {"in": v} if isinstance(v, str) else v)] = PriorSearch()
    """Where prior work is looked for. `search: openalex` is short for `search: {in: openalex}`."""
    max_tokens: Count = 3600
    """The cap on a judge's reply. A judge's own wins."""
    attempts: Count = Field(default=3, le=10)
    """Tries at a verdict that is malformed, truncated or refused."""

    @property
    def metrics(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.entries)

    @property
    def rubrics(self) -> tuple[Rubric, ...]:
        def resolved(entry: MetricSettings) -> Rubric:
            rubric = entry.defined
            size = entry.per_cell or self.per_cell.get(entry.name) or rubric.per_cell
            own = {"label": entry.label or rubric.label, "judges": entry.judges or self.judges}
            return replace(rubric, **own, per_cell=None if size == "all" else size)

        return tuple(map(resolved, self.entries))

    @property
    def searches(self) -> bool:
        return any(rubric.against == "prior_work" for rubric in self.rubrics)

    @property
    def all_judges(self) -> tuple[ModelSpec, ...]:
        """The judges of any metric, each once."""
        return _once([judge for rubric in self.rubrics for judge in rubric.judges])

    @property
    def models(self) -> tuple[ModelSpec, ...]:
        """Every model that judging calls, but for the study's embedder."""
        return _once([*self.all_judges, *([self.search.model] if self.searches and self.search.model else [])])

    @field_validator("judges")
    @classmethod
    def _every_metric_has_one(cls, judges: tuple[ModelSpec, ...], info: ValidationInfo) -> tuple[ModelSpec, ...]:
        if not judges and any(entry.judges is None for entry in info.data.get("entries", ())):
            raise ValueError("required, with one judge or more, unless every metric names its own")
        return judges

    @field_validator("per_cell")
    @classmethod
    def _of_known_metrics(cls, sizes: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        known = dict.fromkeys([*BUILT_IN, *(entry.name for entry in info.data.get("entries", ()))])
        if "entries" in info.data and (strays := [name for name in sizes if name not in known]):
            raise ValueError(unknown(strays[0], known))
        return sizes

    @model_validator(mode="after")
    def _one_model_a_name(self) -> Self:
        distinct_models(tuple(map(able_to_judge, self.all_judges)))
        return self

    def require_fit(self, corpus: Corpus | None, embedder: ModelSpec | None) -> None:
        if not self.searches:
            if any(getattr(self.search, name) != getattr(PriorSearch(), name) for name in self.search.model_fields_set):
                raise ValueError("judging.search: no metric is judged against prior work; add global_novelty")
        elif self.search.place == "corpus" and corpus is None:
            raise ValueError("judging.search: there is no corpus to search; add one, or set `in` to another place")
        elif self.search.is_local and embedder is None:
            raise ValueError(f"embedder: needed to search the {self.search.place} for prior work")


def _once(models: list[ModelSpec]) -> tuple[ModelSpec, ...]:
    return tuple(model for place, model in enumerate(models) if model not in models[:place])


# Labels of novelty that come without papers. No built-in metric can be asked of those.
UNAIDED = Rubric("unaided_novelty", "Unaided novelty", 1, 5)


class LabelledFile(Section):
    file: File
    """The labelled ideas, as Parquet, JSON Lines, a JSON array, CSV or TSV."""
    name: Annotated[Text, Field(max_length=80)] | None = None
    """Its `dataset` in the tables. If unset, the file's name."""
    metric: Text | None = None
    """The only metric to judge, which is also what a `label` column means. If unset, all that are labelled."""
    scale: Annotated[tuple[int, int], scale_within("label", -100, 100)] | None = None
    """The lowest and the highest label, onto which scores are stretched linearly. If unset, the metric's scale."""
    sample: Count | None = None
    """How many of this file's items are judged, in place of `calibration.sample`."""
    papers: Count | None = None
    """Shows the judge only this many of an item's papers, from the first. If unset, all."""
    novel_from: Count = 3
    """The lowest rounded score that counts as novel, where the labels are just `novel` and `not novel`."""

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
    """The labelled files. An entry may be just the path."""
    judges: Models = ()
    """The judges to test. If none are named, each metric's under `judging`."""
    sample: Count | None = None
    """How many items of each file are judged; if unset, all. A larger sample holds every smaller one."""
    max_tokens: Count | None = None
    """The cap on a judge's reply. If unset, as in `judging`."""
    attempts: Annotated[Count, Field(le=10)] | None = None
    """Tries at a verdict that is malformed, truncated or refused. If unset, as in `judging`."""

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

    def require_fit(self, judging: Judging | None) -> None:
        if not self.judges and judging is None:
            raise ValueError("calibration.judges: name one judge or more, as the study has no `judging` section")
        metrics = self.rubrics(judging)
        for entry in self.files:
            if entry.metric and entry.metric not in metrics:
                raise ValueError(f"calibration.files: {entry.title}: metric: {unknown(entry.metric, metrics)}")
        others = judging.all_judges if judging else ()
        for judge in self.judges:
            # Tables are joined by a judge's name.
            if any(judge.title == other.title and judge != other for other in others):
                raise ValueError(
                    f'calibration.judges: "{judge.title}" has other settings under `judging`; give it the same, '
                    "or a `label` of its own"
                )
