"""The study file. Omitted numbers are the retrieval paper's."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from .decoy import ABSTRACT, TITLE
from .calibration import Calibration
from .citation_audit import CitationAudit
from .comparisons import Comparison
from .compute import Compute
from .corpus import Corpus
from .errors import unknown
from .execution import Execution
from .idea_sets import IdeaSets
from .instances import Instances
from .judging import Judging
from .model_spec import Model, Models, ModelSpec, OpenModel, distinct_models
from .pins import Pins
from .rating import Rating
from .section import Count, File, Section, Text, distinct, one_of, pins_of
from .services import Services
from .shortlist import Shortlist
from .steering import Steering
from .training import Training

Published = Literal["none", "semantic", "most_cited", "entity_cocitation", "core_references", "chain"]
Strategy = Literal[Published, "spread", "guided_similarity", "guided"]
# The retrieval paper's, which a study gets unless it names others.
STRATEGIES: tuple[Strategy, ...] = get_args(Published)
ALL_STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
GUIDED = "guided"
# Their sets follow from one generator's ideas.
STEERED: tuple[Strategy, ...] = ("guided_similarity", GUIDED)

COMPONENTS = ("motivation", "core_idea", "approach", "validation")
# The only component of an imported text.
RESPONSE = "response"
IDEA_FIELDS = ("title", *COMPONENTS)
MOST_IDEAS = 2_000_000
NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]*$"


Topics = Annotated[tuple[Annotated[Text, Field(max_length=500)], ...], AfterValidator(distinct)]


class Retrieval(Section):
    strategies: Annotated[tuple[Annotated[Strategy, one_of(*ALL_STRATEGIES)], ...], AfterValidator(distinct)] = Field(
        default=STRATEGIES, min_length=1
    )
    sets: Count = Field(default=10, le=1000)
    papers: Count = Field(default=8, le=100)
    limit_to_pools: bool = False
    without_abstracts: bool = False
    least_similarity: float | None = Field(default=None, ge=-1, le=1)
    steering: Annotated[Steering, BeforeValidator(lambda value: {} if value is None else value)] = Steering()

    # None is the paper's count, shrunk on a small corpus; a given count is used as it is.
    pool: Count | None = None
    candidates: Count | None = None
    clusters: Count | None = None
    anchors: Annotated[Count, Field(ge=2)] | None = None
    entity_matches: Count | None = None

    # None takes statistical keyphrases.
    entities: Annotated[Model | None, BeforeValidator(lambda value: None if value == "keyphrases" else value)] = None
    topic_entities: Count = 5
    paper_entities: Count = 12
    nearest: Count = 5
    entity_expansion: int = Field(default=10, ge=0)
    entity_cooccurrence: Count = 7
    shared_citers: Count = 2
    cluster_similarity: float = Field(default=0.8, gt=0, le=1)

    @property
    def with_literature(self) -> tuple[Strategy, ...]:
        return tuple(strategy for strategy in self.strategies if strategy != "none")

    @property
    def steered(self) -> tuple[Strategy, ...]:
        return tuple(strategy for strategy in self.strategies if strategy in STEERED)

    @property
    def shared(self) -> tuple[Strategy, ...]:
        """Those whose sets are drawn up front, for all generators."""
        return tuple(strategy for strategy in self.with_literature if strategy not in STEERED)

    @model_validator(mode="after")
    def _room_for_two_chains(self) -> Self:
        if "chain" in self.strategies and self.papers < 2:
            raise ValueError("the chain strategy needs `papers` of 2 or more")
        return self


class Ideas(Section):
    per_set: Count = Field(default=5, le=1000)
    temperature: float = Field(default=1.0, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: Count = 3600
    sentences: Count = 3
    field_tokens: Count = 200
    attempts: Count = Field(default=3, le=10)


class Import(Section):
    """A file of ideas made elsewhere. `weights` names the open model that wrote them, if one did."""

    file: File
    weights: OpenModel | None = None


class Decoy(Section):
    title: Text = TITLE
    abstract: Text = ABSTRACT

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if len(self.model_fields_set) == 1:
            raise ValueError("give both `title` and `abstract`, or just true")
        return self


def _switched(value: Any) -> Any:
    return {} if value is True else None if value is False else value


class Attribution(Section):
    topics: Count | Annotated[Topics, Field(min_length=1)] | None = None
    per_set: Annotated[Count, Field(le=1000)] | None = None
    proxy: OpenModel | None = None
    shuffles: int = Field(default=0, ge=0, le=200, strict=True)
    shuffled_ideas: int = Field(default=0, ge=0, le=100, strict=True)
    decoy: Annotated[Decoy | None, BeforeValidator(_switched)] = None
    rescore: int = Field(default=20, ge=0, strict=True)

    @model_validator(mode="after")
    def _orders_to_write_from(self) -> Self:
        if self.shuffled_ideas and not self.shuffles:
            raise ValueError("`shuffled_ideas` are written from each of `shuffles` orders; set that too")
        return self

    @field_validator("topics", mode="wrap")
    @classmethod
    def _count_or_names(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError("must be a number of topics, from 1, or a list of distinct topics") from None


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
    def served_models(self) -> list[ModelSpec]:
        """The models whose calls may cost money."""
        embedders = self.embedders if self.draws_literature or self.has_ideas or self.instances else ()
        judges = (
            model
            for section in (
                self.judging,
                self.calibration,
                self.citation_audit,
                self.instances,
                self.idea_sets,
                self.training,
            )
            if section
            for model in section.models
        )
        models = [*embedders, *self.generators, self.retrieval.entities, *judges]
        return [model for model in models if model and model.is_served]

    @field_validator(
        *("retrieval", "ideas", "attribution", "judging", "shortlist", "instances", "rating", "prompts", "services"),
        mode="before",
    )
    @classmethod
    def _bare_heading_is_a_section(cls, value: Any) -> Any:
        return {} if value is None else value

    def _require_known_costs(self) -> None:
        limit = "budget" if self.budget is not None else "corpus.budget" if self.corpus and self.corpus.follow else None
        if limit and (free := [model for model in self.served_models if model.price is None]):
            raise ValueError(f"{limit}: cannot be kept without a `price` for {free[0].title}; a free one's is {{}}")
        if limit and self.judging and self.judging.search.place == "web":
            raise ValueError(f"{limit}: cannot be kept with a web search, whose fee no `price` covers")

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        if self.draws_literature and self.corpus is None:
            raise ValueError("corpus: needed to retrieve literature; add one, or set retrieval.strategies to [none]")
        self._require_known_costs()
        if self.generators and not self.topics:
            raise ValueError("topics: the generators need at least one topic")
        if self.retrieval.steered and not self.generators:
            raise ValueError(f"generators: {self.retrieval.steered[0]} follows a generator's ideas, so it needs one")
        closed = [generator.title for generator in self.generators if generator.open_weights is None]
        if GUIDED in self.retrieval.strategies and closed and not (self.attribution and self.attribution.proxy):
            raise ValueError(
                f"retrieval.strategies: guided needs attribution, and {closed[0]} has no open weights; "
                "name its `weights` or an `attribution.proxy`, or use guided_similarity"
            )
        for section in ("attribution", "judging"):
            if getattr(self, section) is not None and not self.has_ideas:
                raise ValueError(f"generators: {section} needs ideas; add a generator or leave the section out")
        if self.draws_literature and self.embedder is None:
            raise ValueError("embedder: needed to retrieve literature")
        if self.other_embedders and self.embedder is None:
            raise ValueError("other_embedders: they stand beside the `embedder`; name one of them as that")
        for embedder in self.embedders:
            if embedder.provider == "vllm":
                raise ValueError(f"embedder: vllm only writes and judges; name it as hf/{embedder.name}")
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
        sections = (self.judging, self.calibration, self.citation_audit, self.rating, self.shortlist, *self.comparisons)
        for section in filter(None, (*sections, self.instances, self.idea_sets, self.training, self.execution)):
            section.require_fit(self)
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
