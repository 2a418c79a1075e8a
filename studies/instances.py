"""The `instances` section of the study file."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from .corpus import Listed
from .model_spec import Model, ModelSpec, able_to_judge
from .section import Count, Day, File, LastDay, Section, Text, distinct, one_of

if TYPE_CHECKING:
    from .schema import Study

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)
# A labeller answers with a role's number, so this order is part of its calls.
ROLES = ("motivates", "exposes_gap", "foundation", "extends", "baseline", "dataset", "background")
DOMAIN_RULES = ("category", "venue", "none")
MOST_SOURCES = 100

_Amount = Annotated[int, Field(ge=0, strict=True)]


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

    def require_fit(self, study: "Study") -> None:
        if self.builds and study.corpus is None:
            raise ValueError("corpus: instances are built from its citations; add one, or give instances.files")
        if self.domain_rule == "nearest" and study.embedder is None:
            raise ValueError("embedder: needed to find the nearest of instances.domains")
