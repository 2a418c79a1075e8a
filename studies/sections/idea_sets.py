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
    files: Annotated[tuple[File, ...], Listed, AfterValidator(distinct)] = ()
    """JSON Lines files of instances made elsewhere."""
    from_corpus: bool | None = None
    """Builds instances from the corpus. If unset, true unless there are `files`; set it to use both."""
    train: _Amount | None = None
    """The most training instances. If unset, all."""
    validation: _Amount | None = None
    """The most validation instances. If unset, all."""
    test: _Amount | None = None
    """The most test instances. If unset, all."""
    validation_from: Day | None = None
    """The first day of the validation split. If unset, that split gets about a tenth of the targets."""
    test_from: Day | None = None
    """The first day of the test split. If unset, that split gets about the latest tenth of the targets."""
    cutoff: LastDay | None = None
    """The end of the generators' training data, for which a month or a year will do. Every test target is later."""
    least_sources: Count = Field(default=3, le=MOST_SOURCES)
    """The fewest sources of an instance from the corpus."""
    most_sources: Count = Field(default=8, le=MOST_SOURCES)
    """The most sources of an instance from the corpus."""
    source_words: _Amount | None = None
    """The words of each abstract that a prompt shows. 0 shows only titles. If unset, all."""
    gold_words: Annotated[Count, Field(ge=3)] | None = None
    """The most words in each field of a gold card from the corpus. If unset, all."""
    labeller: Model | None = None
    """Labels the sources' roles and writes the gold cards. If unset, a gold card is sentences of the abstract."""
    roles: Annotated[tuple[Annotated[str, one_of(*ROLES)], ...], Listed, AfterValidator(distinct)] = ROLES[:4]
    """The roles that keep a source. There are also `baseline`, `dataset` and `background`. `[]` keeps all sources."""
    contexts: File | None = None
    """A file of the sentences that cite each source, which the labeller then reads in place of the abstracts."""
    candidates: Count = 30
    """The most references of one target that are labelled."""
    domains: Annotated[tuple[Text, ...], BeforeValidator(_rule_or_names), AfterValidator(distinct)] = ("category",)
    """A target's domain: `category`, `venue`, `none`, or a list of names, of which the embedder picks the nearest."""
    leak_words: Count = Field(default=8, le=50)
    """This many words in a row from a gold card count as a leak, if a prompt shows them."""
    drop_leaks: bool = False
    """Leaves out the instances that leak. Otherwise they fail the run."""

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
    temperature: float = Field(default=1.0, ge=0, le=2)
    """The temperature at which cards are sampled. A model's own wins."""
    top_p: float | None = Field(default=None, gt=0, le=1)
    """The share of probability that tokens are sampled from; if unset, the provider's. A model's own wins."""
    max_tokens: Count = 8000
    """The cap on a whole reply of cards. It does not apply to judges. A model's own wins."""
    sentences: Count = 3
    """The most sentences in each field of an `hf` model's card."""
    field_tokens: Count = 200
    """The most tokens in each field of an `hf` model's card."""
    cut_fields: bool = False
    """Cuts an `hf` model's field that has no whole sentence by `field_tokens`. Otherwise its reply fails."""
    attempts: Count = Field(default=3, le=10)
    """Tries at a reply that is malformed, truncated or refused."""


class IdeaSets(CardWriting):
    generators: Annotated[Models, Listed] = Field(min_length=1)
    """The models that write cards. List one twice, under two labels, to compare its settings."""
    modes: Annotated[tuple[Annotated[Mode, one_of(*get_args(Mode))], ...], Listed, AfterValidator(distinct)] = Field(
        default=get_args(Mode), min_length=1
    )
    """`set` asks for K differing cards in one reply. `sampled` asks K times for one card."""
    cards: int = Field(default=3, ge=2, le=10, strict=True)
    """K, the number of cards in a set."""
    judges: Annotated[Models, Listed] = ()
    """They judge the cards, with `attempts` tries and 3,600 tokens a reply unless they set `max_tokens`. Without any,
    only embeddings and attribution measure the cards."""
    measures: Annotated[
        tuple[Annotated[Measure, one_of(*get_args(Measure))], ...], Listed, AfterValidator(distinct)
    ] = get_args(Measure)
    """What is measured of the cards. All but `attribution` need a judge, and `matched_length` needs `impact`."""
    proxy: OpenModel | None = None
    """An `hf` model that attributes the cards of generators with closed weights."""
    gamma: Share = 0.9
    """In Creative Utility, each card weighs this much of the one taken before it. A change repeats no call."""
    yield_quality: Share = 0.5
    """The least quality of a card that counts towards a set's Yield. A change repeats no call."""
    yield_distance: Share = 0.5
    """The least distance between any two cards that count towards a set's Yield. A change repeats no call."""
    rated_pairs: File | None = None
    """A file of people's ratings of pairs of cards, against which the distances are checked."""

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
    command: Annotated[tuple[Argument, ...], Field(min_length=1), AfterValidator(_command)]
    """The agent's program and arguments, run without a shell. `{folder}` and `{task}` stand for its folder and its task
    file. The program is a name on your `PATH` or a path from the study file; give other files in full."""
    time_limit: Annotated[float, BeforeValidator(_not_yes)] = Field(default=3600.0, gt=0, le=WEEK)
    """The seconds that the agent gets for each card."""
    environment: Annotated[tuple[Variable, ...], Listed, AfterValidator(distinct)] = ()
    """The environment variables that the agent gets. It gets no others, not even `PATH` or `HOME`."""
    concurrency: Count = Field(default=1, le=64)
    """How many agents run at a time."""
    generators: Annotated[tuple[Text, ...], Listed, Field(min_length=1), AfterValidator(distinct)] | None = None
    """Whose cards are tested, each by its `label`, or else its `model`. If unset, all of `idea_sets.generators`."""
    modes: Annotated[tuple[Annotated[Mode, one_of(*get_args(Mode))], ...], Listed, AfterValidator(distinct)] = Field(
        default=get_args(Mode), min_length=1
    )
    """The modes whose cards are tested."""
    instances: Count = 10
    """How many test instances are drawn. All generators get the same, and a larger number keeps the earlier ones."""
    attempts: Count = Field(default=1, le=10)
    """Tries, within one `ideatrace run`, for a card on which the agent fails."""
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
