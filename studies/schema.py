"""The study file. Omitted numbers are the retrieval paper's."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from .arms import Arms
from .compute import Compute
from .errors import unknown
from .functions import Function
from .model_spec import Model, Models, ModelSpec, distinct_models
from .pins import Pins
from .section import File, Section, Topics, distinct, pins_of
from .sections.attribution import Attribution
from .sections.audit import CitationAudit
from .sections.comparisons import Comparison, Names
from .sections.corpus import Corpus
from .sections.idea_sets import Execution, IdeaSets, Instances
from .sections.ideas import Ideas, Import, Shortlist
from .sections.judging import Calibration, Judging
from .sections.literature import Retrieval
from .sections.ratings import Rating
from .sections.training import Training
from .services import Services

MOST_IDEAS = 2_000_000
LONGEST_NAME = 80
NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]*$"


class Prompts(Section):
    """Template files that replace the packaged ones. It takes the study's pins to wherever a call is worded."""

    idea: File | None = None
    """Asks for an idea. Values: `topic`; `papers`; `literature`, false for the strategy `none`; and `cites`, true if
    the generator reports its sources while it writes."""
    entities: File | None = None
    """Asks for the entities of a `text`. Other values: `kind` (paper or topic) and `limit`, the most to name."""
    quality: File | None = None
    """Asks a judge for quality. Values: `whole_idea`, `idea`, `topic`, and the scale's `low` and `high`."""
    local_novelty: File | None = None
    """Asks a judge for local novelty. Values: those of `quality`, and the idea's `papers`."""
    global_novelty: File | None = None
    """Asks a judge for global novelty. Values: those of `quality`, and the prior work as `papers`."""
    queries: File | None = None
    """Asks for up to `limit` queries that find prior work. Other values: `idea`, `topic`, `hits` and `before`."""
    sources: File | None = None
    """Asks a generator which papers its finished idea drew on. Values: `topic`, `idea` and `papers`."""
    suggestions: File | None = None
    """Asks for a paper's references. Values: `title`, `authors`, `abstract`, `introduction` and `numbers`."""
    suggestions_again: File | None = None
    """Asks again. It also gets `not_found`, each with `number`, `title`, `authors`, `year` and `venue`."""
    roles: File | None = None
    """Asks why a `target` cites a `source`, each with `title` and `abstract`. It also gets the citing `sentences`."""
    gold: File | None = None
    """Asks for a target's gold card. Values: its `title` and `abstract`, and `words`, the most in a field."""
    cards: File | None = None
    """Asks for cards, which name their sources by position. Values: `cards` (how many to write) and `papers`."""
    impact: File | None = None
    """Asks which of the cards `first` and `second` would have more impact. The answer is 1 or 2."""
    distance: File | None = None
    """Asks how alike the cards `first` and `second` are, from 1 (unrelated) to 5 (the same)."""
    grounding: File | None = None
    """Asks whether a `card` rests on the `papers` that it declares. The answer is 0 or 1."""
    taxonomy: File | None = None
    """Asks for a `card`'s kind of opportunity and of method, each from 1 to 7 in the packaged prompt's order."""
    execution: File | None = None
    """The coding agent's task, which must ask for `verdict.json`. Values: `card`, `papers` and `seconds`."""

    _pins: Pins = PrivateAttr(default_factory=Pins)

    @property
    def pins(self) -> Pins:
        return self._pins

    @model_validator(mode="after")
    def _keep_pins(self, info: ValidationInfo) -> Self:
        self._pins = pins_of(info)
        return self


class Study(Section):
    name: str = Field(pattern=NAME, max_length=LONGEST_NAME)
    """The study's name in every table. It may hold letters, digits, `.`, `_` and `-`."""
    seed: int = Field(default=0, ge=0, lt=2**63, strict=True)
    """Fixes what is drawn at random: the literature sets, the models' samples, and which ideas are judged."""
    # Before the generators, which may name the folders that it will write.
    training: Training | None = None
    """What `ideatrace train` makes. Its settings for writing cards, such as `temperature`, are the teacher's."""
    corpus: Corpus | None = None
    """The papers that literature sets and instances are drawn from, and the citations among them."""
    topics: Topics = ()
    """What the ideas are about, each in a few words. An effect needs three topics to get an interval."""
    embedder: Annotated[Model | None, BeforeValidator(lambda value: None if value == "none" else value)] = ModelSpec(
        model="hf/sentence-transformers/all-MiniLM-L6-v2"
    )
    """Embeds papers, topics and ideas. A study that retrieves nothing may say `none`, and then has no diversity."""
    other_embedders: Models = ()
    """They embed the ideas too, so that every diversity figure is checked under each. They retrieve nothing."""
    arms: Arms = ()
    """Prompts, set sizes or temperatures to compare. Every generator writes under each arm."""
    generators: Models = ()
    """The models that write ideas."""
    imports: tuple[Annotated[Import, BeforeValidator(lambda v: {"file": v} if isinstance(v, str) else v)], ...] = ()
    """Files of ideas made elsewhere, which are analysed beside the study's own. An entry may be just the path."""
    retrieval: Retrieval = Retrieval()
    """How the papers that a generator is shown are chosen."""
    ideas: Ideas = Ideas()
    """How ideas are written. A generator's own `temperature`, `top_p` or `max_tokens` wins over these."""
    attribution: Attribution | None = None
    """Measures which papers each idea drew on. `attribution: {}` turns it on with its defaults."""
    judging: Judging | None = None
    """Has models score the ideas for quality, for novelty, or on a metric of your own."""
    shortlist: Shortlist | None = None
    """Lists each topic's first distinct ideas with their papers, at the top of the report."""
    calibration: Calibration | None = None
    """Tests judges against files of ideas that people have labelled."""
    citation_audit: CitationAudit | None = None
    """Asks models for the references of a paper's introduction, and checks whether those exist."""
    instances: Instances | None = None
    """Target papers with their sources, for `idea_sets` and `training`."""
    idea_sets: IdeaSets | None = None
    """Has generators write a set of cards for each test instance, and measures how good and how varied it is."""
    execution: Execution | None = None
    """Has a coding agent test each card's claim. It runs model-written code with your rights, in no sandbox."""
    rating: Rating = Rating()
    """What people are asked in `ideatrace rate`. A change here needs no run."""
    comparisons: tuple[Comparison, ...] = ()
    """Strategies, generators or arms to test against each other, such as your own against a published one."""
    prompts: Prompts = Field(default_factory=dict, validate_default=True)  # pyright: ignore[reportAssignmentType]
    """Jinja files of your own, which replace the packaged prompts."""
    services: Services = Services()
    """The addresses, timeouts and keys of arXiv, Semantic Scholar and OpenAlex."""
    compute: Compute | None = None
    """A Ray cluster for the `hf` and `vllm` models. Without it they run in this process."""
    budget: float | None = Field(default=None, ge=0, strict=True)
    """The most that the study pays to served models over all its runs. Each then needs a known price or a `price`."""
    pilot: SkipJsonSchema[int | None] = None
    """The ideas of a pilot. `run --limit` sets it, and no file may."""

    @property
    def draws_literature(self) -> bool:
        return bool(self.topics and self.retrieval.with_literature)

    @property
    def functions(self) -> list[Function]:
        """The user's code that a run of the study calls."""
        return [one.code for one in (*self.retrieval.own, *self.generators) if one.code]

    @property
    def set_sizes(self) -> list[int]:
        """The papers in a set, under any of the arms."""
        return sorted({arm.papers or self.retrieval.papers for arm in self.arms} or {self.retrieval.papers})

    def set_size(self, generator: ModelSpec) -> int:
        return (generator.arm and generator.arm.papers) or self.retrieval.papers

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

    def comparable(self, written: Iterable[tuple[str, str]] = ()) -> Names:
        """What a comparison may name, with the generator and the strategy of each imported idea."""
        judges = self.judging.all_judges if self.judging else ()
        instruments = {one.title: "a judge" for one in judges} | {one.title: "an embedder" for one in self.embedders}
        return Names.of([one.model_dump() for one in self.generators], self.retrieval.names, written, instruments)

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

    @field_validator("generators")
    @classmethod
    def _under_each_arm(cls, generators: tuple[ModelSpec, ...], info: ValidationInfo) -> tuple[ModelSpec, ...]:
        """Published settings already have them so."""
        if not (arms := info.data.get("arms")) or any(generator.arm for generator in generators):
            return generators
        return tuple(generator.under(arm) for generator in generators for arm in arms)

    def _require_temperatures_hold(self) -> None:
        inherited = dict.fromkeys(map(id, self.generators), self.ideas.temperature)
        if self.citation_audit:
            inherited |= dict.fromkeys(map(id, self.citation_audit.models), self.citation_audit.temperature)
        if self.idea_sets:
            inherited |= dict.fromkeys(map(id, self.idea_sets.generators), self.idea_sets.temperature)
        for model in self.named_models:
            asked = inherited.get(id(model), 0) if model.temperature is None else model.temperature
            if asked > (highest := model.provider.highest_temperature):
                raise ValueError(f"temperature: {model.title} takes at most {highest:g}, and is given {asked:g}")

    def _require_arms_differ(self) -> None:
        if not self.arms:
            return
        if len(self.arms) < 2 or not self.generators:
            raise ValueError("arms: need `generators`, and two arms or more; a bare name keeps the study's settings")
        try:
            distinct(tuple(arm.name for arm in self.arms))
        except ValueError as error:
            raise ValueError(f"arms: {error}") from None
        seen: dict[object, ModelSpec] = {}
        for one in self.generators:
            arm = required(one.arm)
            if arm.temperature is not None and (one.fixed_sampling or "temperature" in (one.extra_body or ())):
                raise ValueError(f'arms: "{arm.name}" sets a temperature, which {one.title_without_arm} is not sent')
            temperature = self.ideas.temperature if one.temperature is None else one.temperature
            size = self.set_size(one) if self.draws_literature else None
            first = seen.setdefault((one.title_without_arm, arm.prompt or self.prompts.idea, size, temperature), one)
            if first is not one:
                raise ValueError(f'arms: "{required(first.arm).name}" and "{arm.name}" would make the same calls')
        try:
            distinct(tuple(one.title for one in self.generators))
        except ValueError as error:
            raise ValueError(f"arms: {error}; change that generator's `label`") from None

    def _require_subjects_fit(self) -> None:
        if self.judging:
            self.judging.require_fit(self.corpus, self.embedder)
        if self.calibration:
            self.calibration.require_fit(self.judging)
        if self.citation_audit:
            self.citation_audit.require_fit(self.corpus)
        self.rating.require_fit(self.judging, self.idea_sets is not None, None if self.imports else self.topics)
        if self.attribution and self.attribution.listed_only and not self.shortlist:
            raise ValueError("attribution.listed_only: needs a `shortlist`")
        if self.shortlist and not (self.generators and self.draws_literature):
            raise ValueError("shortlist: needs `generators`, and a strategy that shows them papers")
        for comparison in self.comparisons:
            if [other.name for other in self.comparisons].count(comparison.name) > 1:
                raise ValueError(f'comparisons: two are named "{comparison.name}"; rename one')
            if not self.has_ideas:
                raise ValueError("generators: comparisons need ideas; add generators or leave the section out")
            # An import's generators are known only once its file is read.
            if not self.imports:
                comparison.kind_among(self.comparable())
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
            if embedder.may_be_int8:
                raise ValueError(f"embedder: int8 is for language models; remove it from {embedder.title}")
            if embedder.batch:
                raise ValueError(
                    f"embedder: `batch` is for models that write or judge; remove it from {embedder.title}"
                )
        try:
            distinct_models(self.embedders)
        except ValueError as error:
            raise ValueError(f"other_embedders: {error}") from None
        self._require_arms_differ()
        self._require_subjects_fit()
        self._require_temperatures_hold()
        for model in self.named_models:
            if model.function and model not in self.generators:
                raise ValueError(f"function: only the models under `generators` take one, and not {model.title}")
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
