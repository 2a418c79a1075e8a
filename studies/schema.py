"""The study file. Omitted numbers are the retrieval paper's."""

from collections.abc import Iterator
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from .compute import Compute
from .errors import unknown
from .model_spec import Model, Models, ModelSpec, distinct_models
from .pins import Pins
from .section import File, Section, Topics, distinct, pins_of
from .sections.attribution import Attribution
from .sections.audit import CitationAudit
from .sections.corpus import Corpus
from .sections.idea_sets import Execution, IdeaSets, Instances
from .sections.ideas import Comparison, Ideas, Import, Shortlist
from .sections.judging import Calibration, Judging
from .sections.literature import Retrieval
from .sections.ratings import Rating
from .sections.training import Training
from .services import Services

MOST_IDEAS = 2_000_000
NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]*$"


class Prompts(Section):
    """Template files that replace the packaged ones. It takes the study's pins to wherever a call is worded."""

    idea: File | None = None
    entities: File | None = None
    quality: File | None = None
    local_novelty: File | None = None
    global_novelty: File | None = None
    queries: File | None = None
    sources: File | None = None
    suggestions: File | None = None
    suggestions_again: File | None = None
    roles: File | None = None
    gold: File | None = None
    cards: File | None = None
    impact: File | None = None
    distance: File | None = None
    grounding: File | None = None
    taxonomy: File | None = None
    execution: File | None = None

    _pins: Pins = PrivateAttr(default_factory=Pins)

    @property
    def pins(self) -> Pins:
        return self._pins

    @model_validator(mode="after")
    def _keep_pins(self, info: ValidationInfo) -> Self:
        self._pins = pins_of(info)
        return self


class Study(Section):
    name: str = Field(pattern=NAME, max_length=80)
    seed: int = Field(default=0, ge=0, lt=2**63, strict=True)
    # Before the generators, which may name the folders that it will write.
    training: Training | None = None
    corpus: Corpus | None = None
    topics: Topics = ()
    embedder: Annotated[Model | None, BeforeValidator(lambda value: None if value == "none" else value)] = ModelSpec(
        model="hf/sentence-transformers/all-MiniLM-L6-v2"
    )
    other_embedders: Models = ()
    generators: Models = ()
    imports: tuple[Annotated[Import, BeforeValidator(lambda v: {"file": v} if isinstance(v, str) else v)], ...] = ()
    retrieval: Retrieval = Retrieval()
    ideas: Ideas = Ideas()
    attribution: Attribution | None = None
    judging: Judging | None = None
    shortlist: Shortlist | None = None
    calibration: Calibration | None = None
    citation_audit: CitationAudit | None = None
    instances: Instances | None = None
    idea_sets: IdeaSets | None = None
    execution: Execution | None = None
    rating: Rating = Rating()
    comparisons: tuple[Comparison, ...] = ()
    prompts: Prompts = Field(default_factory=dict, validate_default=True)  # pyright: ignore[reportAssignmentType]
    services: Services = Services()
    compute: Compute | None = None
    budget: float | None = Field(default=None, ge=0, strict=True)

    @property
    def draws_literature(self) -> bool:
        return bool(self.topics and self.retrieval.with_literature)

    @property
    def has_ideas(self) -> bool:
        return bool(self.generators or self.imports)

    @property
    def embedders(self) -> tuple[ModelSpec, ...]:
        """Those that embed the ideas. Only the first retrieves."""
        return (self.embedder, *self.other_embedders) if self.embedder else ()

    @property
    def varied_instruments(self) -> list[str]:
        """`embedder` if it has several, and `judge` if it has several for one metric."""
        judges = max((len(rubric.judges) for rubric in self.judging.rubrics), default=0) if self.judging else 0
        return [kind for kind, count in (("embedder", len(self.embedders)), ("judge", judges)) if count > 1]

    @property
    def untrained(self) -> list[ModelSpec]:
        """The generators whose folders training has yet to write."""
        promised = self.training.folders.values() if self.training else ()
        generators = (*self.generators, *(self.idea_sets.generators if self.idea_sets else ()))
        return [one for one in generators if one.folder and one.folder in promised and not any(one.folder.glob("*"))]

    @property
    def named_models(self) -> list[ModelSpec]:
        """Every model that the file names, whether or not a table calls it."""
        return list(_models_in(self))

    @field_validator(
        *("retrieval", "ideas", "attribution", "judging", "shortlist", "instances", "rating", "prompts", "services"),
        mode="before",
    )
    @classmethod
    def _bare_heading_is_a_section(cls, value: Any) -> Any:
        return {} if value is None else value

    def _require_subjects_fit(self) -> None:
        if self.judging:
            self.judging.require_fit(self.corpus, self.embedder)
        if self.calibration:
            self.calibration.require_fit(self.judging)
        if self.citation_audit:
            self.citation_audit.require_fit(self.corpus)
        self.rating.require_fit(self.judging, self.idea_sets is not None, None if self.imports else self.topics)
        if self.shortlist and not (self.generators and self.draws_literature):
            raise ValueError("shortlist: needs `generators`, and a strategy that shows them papers")
        for comparison in self.comparisons:
            if [other.name for other in self.comparisons].count(comparison.name) > 1:
                raise ValueError(f'comparisons: two are named "{comparison.name}"; rename one')
            if not self.has_ideas:
                raise ValueError("generators: comparisons need ideas; add generators or leave the section out")
            # An import's generators are known only once its file is read.
            if not self.imports:
                comparison.require_known(self.generators, ())
        if self.instances:
            self.instances.require_fit(self.corpus, self.embedder)
        if self.idea_sets:
            self.idea_sets.require_fit(self.instances)
        if self.training:
            self.training.require_fit(self.instances, self.embedder)
        if self.execution:
            self.execution.require_fit(self.idea_sets, self.corpus)

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        if self.draws_literature and self.corpus is None:
            raise ValueError("corpus: needed to retrieve literature; add one, or set retrieval.strategies to [none]")
        if self.generators and not self.topics:
            raise ValueError("topics: the generators need at least one topic")
        for section in ("attribution", "judging"):
            if getattr(self, section) is not None and not self.has_ideas:
                raise ValueError(f"generators: {section} needs ideas; add a generator or leave the section out")
        if self.draws_literature and self.embedder is None:
            raise ValueError("embedder: needed to retrieve literature")
        if self.other_embedders and self.embedder is None:
            raise ValueError("other_embedders: they stand beside the `embedder`; name one of them as that")
        for embedder in self.embedders:
            if not embedder.provider.embeds:
                advice = "name another" if embedder.is_served else f"name it as hf/{embedder.name}"
                raise ValueError(f"embedder: {embedder.provider_name} only writes and judges; {advice}")
            if embedder.reasoning is not None:
                raise ValueError(f"embedder: {embedder.title} only embeds; remove its `reasoning`")
            if embedder.batch:
                raise ValueError(
                    f"embedder: `batch` is for models that write or judge; remove it from {embedder.title}"
                )
        try:
            distinct_models(self.embedders)
        except ValueError as error:
            raise ValueError(f"other_embedders: {error}") from None
        self._require_subjects_fit()
        if self.attribution is None and any("after" in generator.reports_sources for generator in self.generators):
            raise ValueError("attribution: sources are asked `after` only for attributed ideas; add the section")
        try:
            distinct(tuple(entry.file for entry in self.imports))
        except ValueError as error:
            raise ValueError(f"imports: {error}") from None
        if self.attribution and isinstance(self.attribution.topics, tuple):
            for topic in self.attribution.topics:
                if topic not in self.topics:
                    raise ValueError(f"attribution.topics: {unknown(topic, self.topics)}")
        per_set = max(self.ideas.per_set, (self.attribution and self.attribution.per_set) or 0)
        per_set += self.attribution.shuffles * self.attribution.shuffled_ideas if self.attribution else 0
        cells = len(self.generators) * len(self.topics) * len(self.retrieval.strategies)
        if (ideas := cells * self.retrieval.sets * per_set) > MOST_IDEAS:
            raise ValueError(f"the study asks for up to {ideas:,} ideas and the limit is {MOST_IDEAS:,}; split it")
        return self


def _models_in(value: object) -> Iterator[ModelSpec]:
    if isinstance(value, ModelSpec):
        yield value
    elif isinstance(value, Section):
        yield from _models_in(tuple(item for _, item in value))
    elif isinstance(value, tuple):
        yield from (model for item in value for model in _models_in(item))


Setting = TypeVar("Setting")


def required(setting: Setting | None) -> Setting:
    """A section or setting that the caller's table is never built without."""
    assert setting is not None
    return setting
