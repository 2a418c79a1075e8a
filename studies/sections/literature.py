"""The `retrieval` section of the study file."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from ..errors import unknown
from ..model_spec import Model
from ..section import Count, Section, distinct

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


def _registered(name: str, info: ValidationInfo) -> str:
    """The registry is a layer above, so whoever opens the file passes its names."""
    if (known := (info.context or {}).get("strategies")) and name not in known:
        raise ValueError(unknown(name, known))
    return name


class Retrieval(Section):
    strategies: Annotated[tuple[Annotated[str, AfterValidator(_registered)], ...], AfterValidator(distinct)] = Field(
        default=PUBLISHED_STRATEGIES, min_length=1
    )
    """The ways of choosing papers that the study compares."""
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
    steering: Annotated[Steering, BeforeValidator(lambda value: {} if value is None else value)] = Steering()
    """How `spread`, `guided` and `guided_similarity` choose their papers."""
    pool: Count | None = None
    """How many of the papers most similar to a topic make its pool. Left out: 2,000, or fewer on a small corpus."""
    candidates: Count | None = None
    """Papers that `semantic`, `most_cited` and steering choose from. Left out: 100, or fewer on a small corpus."""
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
    def with_literature(self) -> tuple[str, ...]:
        return tuple(strategy for strategy in self.strategies if strategy != "none")
