"""The `instances`, `idea_sets` and `execution` sections of the study file."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationInfo, model_validator

from ..errors import unknown
from ..model_spec import Model, Models, ModelSpec, OpenModel, able_to_judge
from ..section import Count, Day, File, LastDay, Listed, Section, Text, distinct, one_of
from .corpus import Corpus

Split = Literal["train", "validation", "test"]
# A labeller answers with a role's number, so this order is part of its calls.
ROLES = ("motivates", "exposes_gap", "foundation", "extends", "baseline", "dataset", "background")
DOMAIN_RULES = ("category", "venue", "none")
MOST_SOURCES = 100
_Amount = Annotated[int, Field(ge=0, strict=True)]
Mode = Literal["set", "sampled"]
Measure = Literal["impact", "distance", "grounding", "taxonomy", "matched_length", "attribution"]
Share = Annotated[float, Field(ge=0, le=1)]
PLACEHOLDER = re.compile(r"(?<!\$)\{([a-z_]+)\}")
WEEK = 7 * 24 * 3600
Argument = Annotated[str, StringConstraints(strip_whitespace=False)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
SPLITS: tuple[Split, ...] = get_args(Split)


def _rule_or_names(value: Any) -> Any:
    if isinstance(value, str) and value not in DOMAIN_RULES:
        raise ValueError(f"must be {', '.join(DOMAIN_RULES)}, or a list of two or more names")
    if isinstance(value, list | tuple) and len(value) < 2:
        raise ValueError("list two or more names to choose from")
    return (value,) if isinstance(value, str) else value


class Instances(Section):
    """`train`, `validation` and `test` cap each split; None takes all. None words are all words."""

    files: Annotated[tuple[File, ...], Listed, AfterValidator(distinct)] = ()
    from_corpus: bool | None = None
    train: _Amount | None = None
    validation: _Amount | None = None
    test: _Amount | None = None
    validation_from: Day | None = None
    test_from: Day | None = None
    cutoff: LastDay | None = None
    least_sources: Count = Field(default=3, le=MOST_SOURCES)
    most_sources: Count = Field(default=8, le=MOST_SOURCES)
    source_words: _Amount | None = None
    gold_words: Annotated[Count, Field(ge=3)] | None = None
    labeller: Model | None = None
    roles: Annotated[tuple[Annotated[str, one_of(*ROLES)], ...], Listed, AfterValidator(distinct)] = ROLES[:4]
    contexts: File | None = None
    candidates: Count = 30
    domains: Annotated[tuple[Text, ...], BeforeValidator(_rule_or_names), AfterValidator(distinct)] = ("category",)
    leak_words: Count = Field(default=8, ge=4, le=50)
    drop_leaks: bool = False

    @property
    def models(self) -> tuple[ModelSpec, ...]:
        return (self.labeller,) if self.labeller else ()

    @property
    def builds(self) -> bool:
        """Whether any come from the corpus."""
        return not self.files if self.from_corpus is None else self.from_corpus

    @property
    def labels_roles(self) -> bool:
        return bool(self.builds and self.labeller and self.roles)

    @property
    def domain_rule(self) -> str:
        """One of `DOMAIN_RULES`, or `nearest` for a list of names."""
        return self.domains[0] if len(self.domains) == 1 else "nearest"

    def cap(self, split: str) -> int | None:
        return getattr(self, split)

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.least_sources > self.most_sources:
            raise ValueError(f"least_sources is {self.least_sources}, above most_sources, {self.most_sources}")
        if self.validation_from and self.test_from and self.validation_from > self.test_from:
            raise ValueError(f"validation_from is {self.validation_from}, which is after test_from, {self.test_from}")
        if self.cutoff and self.test_from and self.test_from <= self.cutoff:
            raise ValueError(f"test_from is {self.test_from}; it must be after the cutoff, {self.cutoff}")
        if not (self.builds or self.files):
            raise ValueError("with `from_corpus: false` there are none; give `files`")
        if self.labeller and not self.builds:
            raise ValueError("a labeller works on instances from the corpus; remove it, or set `from_corpus: true`")
        if self.labeller is None and self.roles and self.roles != ROLES[:4]:
            raise ValueError("`roles` need a `labeller`")
        if self.contexts and not self.labels_roles:
            raise ValueError("`contexts` are read to label roles, which needs a `labeller` and `roles`")
        if self.labels_roles and self.candidates < self.most_sources:
            raise ValueError(f"candidates is {self.candidates}, below most_sources, {self.most_sources}; raise it")
        if self.labeller and self.roles:
            able_to_judge(self.labeller)
        return self

    def require_fit(self, corpus: Corpus | None, embedder: ModelSpec | None) -> None:
        if self.builds and corpus is None:
            raise ValueError("corpus: instances are built from its citations; add one, or give instances.files")
        if self.domain_rule == "nearest" and embedder is None:
            raise ValueError("embedder: needed to find the nearest of instances.domains")


class CardWriting(Section):
    """How cards are sampled. `sentences`, `field_tokens` and `cut_fields` bound each field of an hf model's card."""

    temperature: float = Field(default=1.0, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: Count = 8000
    sentences: Count = 3
    field_tokens: Count = 200
    cut_fields: bool = False
    attempts: Count = Field(default=3, le=10)


class IdeaSets(CardWriting):
    generators: Annotated[Models, Listed] = Field(min_length=1)
    modes: Annotated[tuple[Annotated[Mode, one_of(*get_args(Mode))], ...], Listed, AfterValidator(distinct)] = Field(
        default=get_args(Mode), min_length=1
    )
    cards: Count = Field(default=3, ge=2, le=10)
    judges: Annotated[Models, Listed] = ()
    measures: Annotated[
        tuple[Annotated[Measure, one_of(*get_args(Measure))], ...], Listed, AfterValidator(distinct)
    ] = get_args(Measure)
    proxy: OpenModel | None = None
    gamma: Share = 0.9
    yield_quality: Share = 0.5
    yield_distance: Share = 0.5
    rated_pairs: File | None = None

    @property
    def models(self) -> tuple[ModelSpec, ...]:
        return (*self.generators, *self.judges)

    def asks(self, measure: Measure) -> bool:
        """Whether the judges give this measure. Attribution needs none."""
        return measure in self.measures and (measure == "attribution" or bool(self.judges))

    def require_fit(self, instances: Instances | None) -> None:
        if instances is None:
            raise ValueError("instances: idea_sets needs them; add the section")
        if "matched_length" in self.measures and "impact" not in self.measures:
            raise ValueError("idea_sets.measures: matched_length judges impact again; add impact")
        for judge in self.judges:
            try:
                able_to_judge(judge)
            except ValueError as error:
                raise ValueError(f"idea_sets.judges: {error}") from None


def _command(arguments: tuple[str, ...]) -> tuple[str, ...]:
    if not arguments[0].strip() or PLACEHOLDER.search(arguments[0]):
        raise ValueError("must begin with the program's name or path")
    for argument in arguments:
        if "\0" in argument:
            raise ValueError("an argument cannot hold a null character")
        for name in PLACEHOLDER.findall(argument):
            if name not in ("folder", "task"):
                raise ValueError(f"{{{name}}} is no placeholder; there are only {{folder}} and {{task}}, both paths")
    return arguments


def _not_yes(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number of seconds")
    return value


class Execution(Section):
    """`time_limit` is in seconds, for each run. `generators` and `modes` are all of `idea_sets`' unless given."""

    command: Annotated[tuple[Argument, ...], Field(min_length=1), AfterValidator(_command)]
    time_limit: Annotated[float, BeforeValidator(_not_yes)] = Field(default=3600.0, gt=0, le=WEEK)
    environment: Annotated[tuple[Variable, ...], Listed, AfterValidator(distinct)] = ()
    concurrency: Count = Field(default=1, le=64)
    generators: Annotated[tuple[Text, ...], Listed, Field(min_length=1), AfterValidator(distinct)] | None = None
    modes: Annotated[tuple[Annotated[Mode, one_of(*get_args(Mode))], ...], Listed, AfterValidator(distinct)] = Field(
        default=get_args(Mode), min_length=1
    )
    instances: Count = 10
    attempts: Count = Field(default=1, le=10)
    # Kept apart from `command`, which is in the ledger's keys, so that a study can move and keep its results.
    _beside: Path = Path()

    @model_validator(mode="after")
    def _remember_folder(self, info: ValidationInfo) -> Self:
        self._beside = (info.context or {}).get("folder", Path.cwd())
        return self

    @property
    def program(self) -> str:
        """A name to look for on PATH, or a path. Links stay as they are, or a virtual environment would be lost."""
        named = self.command[0]
        return str(self._beside / Path(named).expanduser()) if "/" in named else named

    def require_fit(self, idea_sets: IdeaSets | None, corpus: Corpus | None) -> None:
        if idea_sets is None:
            raise ValueError("idea_sets: execution needs cards; add the section")
        if corpus and corpus.follow:
            raise ValueError(
                "execution: it runs model-written code, and `corpus.follow` would start it unasked; remove one of them"
            )
        titles = [generator.title for generator in idea_sets.generators]
        for name in self.generators or ():
            if name not in titles:
                raise ValueError(f"execution.generators: {unknown(name, titles)}")
        if "modes" in self.model_fields_set and (absent := set(self.modes) - set(idea_sets.modes)):
            raise ValueError(f"execution.modes: idea_sets.modes lacks {absent.pop()}, so there are no such cards")
