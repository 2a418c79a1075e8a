"""The `retrieval` section of the study file."""

from collections.abc import Collection
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from ..errors import unknown
from ..functions import Function
from ..model_spec import Model, ModelSpec
from ..section import Count, File, Label, Listed, Section, Text, distinct

PUBLISHED_STRATEGIES = ("none", "semantic", "most_cited", "entity_cocitation", "core_references", "chain")


class Steering(Section):
    """Sets are filled by worth. A paper's worth falls by its cosine to the nearest idea, or paper, that is avoided."""

    relevance: float = Field(default=0.25, ge=0, le=100)
    """The weight of a paper's cosine to the topic. Raise it to stay nearer the topic."""
    cohesion: float = Field(default=-1.0, ge=-10, le=10)
    """The weight of its mean cosine to the rest of its set. Above 0 a set keeps to one subject; below 0 it mixes."""
    keep: float = Field(default=0.25, ge=0, le=1)
    """The largest share of a set that stays for the next round, of the papers that led no part of an idea."""
    aim: bool = False
    """Rotates the papers farthest from the ideas into the positions that have led most; otherwise by one position."""


class Mark(Section):
    """A reader's verdict on an idea. It leaves the earlier sets, and so their calls, as they were."""

    from_set: Count
    """The first set that follows it."""
    liked: bool
    """Whether later ideas are to go on from this one, or to keep away from it."""
    idea: Text
    """The idea in brief, as the generator is told it."""
    problem: Text | None = None
    """The problem that it addresses. An `hf` model is told only this, and only of a liked idea."""
    papers: Annotated[tuple[str, ...], Listed] = ()
    """The ids of the papers nearest to it. The strategy `subtopics` moves towards them, or away."""
    listed: Count | None = None
    """How long the shortlist was. Later places go only to ideas from `from_set` on."""


class OwnStrategy(Section):
    name: Label
    """The strategy's name in the tables and the report."""
    function: Text | None = None
    """A function that chooses one set, as `file.py:name` or `package.module:name`. It is run."""
    files: Annotated[tuple[File, ...], Listed] = ()
    """Data files that the `function` reads. An edit of one makes its sets stale, and an export holds them."""
    file: File | None = None
    """In place of a function, a table of sets made elsewhere, with `topic`, `set`, `position` and `paper_id`."""

    _code: Function | None = None

    @property
    def code(self) -> Function | None:
        """Where its `function` is."""
        return self._code

    @model_validator(mode="after")
    def _has_one_source(self, info: ValidationInfo) -> Self:
        if self.name in ("none", "imported", *_built_in(info)):
            raise ValueError(f'"{self.name}" is the name of a built-in strategy; choose another')
        if (self.function is None) == (self.file is None) or (self.files and self.file):
            raise ValueError("give either a `function`, with any `files` that it reads, or a `file` of sets")
        if self.function and self._code is None:
            self._code = Function.named(self.function, info)
        return self


def _built_in(info: ValidationInfo) -> Collection[str]:
    """The registry is a layer above, so whoever opens the file passes its names."""
    return (info.context or {}).get("strategies") or ()


def _strategy(entry: Any, info: ValidationInfo) -> str | OwnStrategy:
    if isinstance(entry, dict | OwnStrategy):
        return OwnStrategy.model_validate(entry, context=info.context)
    if not isinstance(entry, str):
        raise ValueError("must be a strategy's name, or a mapping with a `name` and a `function` or a `file`")
    if (known := _built_in(info)) and entry.strip() not in known:
        raise ValueError(unknown(entry, known))
    return entry


def _names(entries: tuple[str | OwnStrategy, ...]) -> tuple[str, ...]:
    return tuple(entry if isinstance(entry, str) else entry.name for entry in entries)


def _distinct_names(entries: tuple[str | OwnStrategy, ...]) -> tuple[str | OwnStrategy, ...]:
    distinct(_names(entries))
    return entries


def _local_reranker(spec: ModelSpec | None) -> ModelSpec | None:
    if spec and not spec.provider.opens_weights:
        raise ValueError(f'must be a cross-encoder that runs here: name an hf/ model, not "{spec.model}"')
    if spec and spec.dtype == "int8":
        raise ValueError("int8 is for language models; remove `dtype`")
    return spec


class Retrieval(Section):
    strategies: Annotated[
        tuple[Annotated[str | OwnStrategy, BeforeValidator(_strategy)], ...], AfterValidator(_distinct_names)
    ] = Field(default=PUBLISHED_STRATEGIES, min_length=1)
    """The ways of choosing papers that the study compares: built-in ones by name, and your own."""
    sets: Count = Field(default=10, le=1000)
    """Literature sets for each topic and strategy."""
    papers: Count = Field(default=8, le=100)
    """Papers in a set."""
    limit_to_pools: bool = False
    """Uses only papers that are in some topic's pool. Adding a topic can then change the other topics' sets."""
    without_abstracts: bool = False
    """Lets papers without an abstract take part. They are embedded and shown by their titles."""
    least_similarity: float | None = Field(default=None, ge=-1, le=1)
    """The lowest cosine to its topic that a paper in a pool may have."""
    reranker: Annotated[Model | None, AfterValidator(_local_reranker)] = None
    """A cross-encoder, such as `hf/cross-encoder/ms-marco-MiniLM-L6-v2`. Pools hold only papers that it passes."""
    reranked: Count = Field(default=60, le=10_000)
    """How many of a topic's most similar papers the `reranker` scores. No other paper joins the pool."""
    least_score: float = -1.0
    """The lowest score of the `reranker`, as a logit, that counts as on topic. The default suits that model."""
    score_margin: float = Field(default=5.0, ge=0)
    """A paper also counts as off topic if its score is more than this below the topic's best."""
    steering: Annotated[Steering, BeforeValidator(lambda value: {} if value is None else value)] = Steering()
    """How `spread`, `guided` and `guided_similarity` choose their papers."""
    marks: tuple[Mark, ...] = ()
    """The ideas that a reader liked or did not, as `ideate --like` and `--unlike` write them."""
    pool: Count | None = None
    """How many of the papers most similar to a topic make its pool. Left out: 2,000, or fewer on a small corpus."""
    candidates: Count | None = None
    """Papers that `semantic`, `most_cited`, `subtopics` and steering choose from. Left out: 100, or fewer."""
    clusters: Count | None = None
    """Clusters that `entity_cocitation` samples from. Left out: 100, or fewer on a small corpus."""
    anchors: Annotated[Count, Field(ge=2)] | None = None
    """The most similar papers from which `chain` draws its two anchors. Left out: 50, or fewer on a small corpus."""
    entity_matches: Count | None = None
    """The most papers that `entity_cocitation` matches by entities. Left out: 500, or fewer on a small corpus."""
    entities: Annotated[Model | None, BeforeValidator(lambda value: None if value == "keyphrases" else value)] = None
    """A model that names the entities of each paper and topic. Left out, or `keyphrases`: statistics, with no call."""
    topic_entities: Count = 5
    """The most entities kept for a topic."""
    paper_entities: Count = 12
    """The most entities kept for a paper."""
    nearest: Count = 5
    """`entity_cocitation` starts from the entities of the topic and of so many of its most similar papers."""
    entity_expansion: int = Field(default=10, ge=0)
    """How many related entities it adds to those, the rarest first."""
    entity_cooccurrence: Count = 7
    """An entity is related if it shares at least so many papers with one of the starting entities."""
    shared_citers: Count = 2
    """Two papers count as co-cited if at least so many papers cite both."""
    cluster_similarity: float = Field(default=0.8, gt=0, le=1)
    """The cosine at which two papers join one cluster. The default is the paper's, for text-embedding-3-large."""

    @property
    def names(self) -> tuple[str, ...]:
        """Those of all strategies."""
        return _names(self.strategies)

    @property
    def own(self) -> tuple[OwnStrategy, ...]:
        return tuple(entry for entry in self.strategies if isinstance(entry, OwnStrategy))

    @property
    def with_literature(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name != "none")

    def marks_for(self, number: int) -> tuple[Mark, ...]:
        """Those that this set follows. A later mark of an idea replaces an earlier one."""
        return tuple({mark.idea: mark for mark in self.marks if mark.from_set <= number}.values())

    def of_size(self, papers: int) -> Self:
        return self.model_copy(update={"papers": papers})
