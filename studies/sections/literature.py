"""The `retrieval` section of the study file."""

from typing import Annotated, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    model_validator,
)

from ..model_spec import Model
from ..section import Count, Section, distinct, one_of


class Steering(Section):
    """A paper is worth `relevance` times its cosine to the topic, plus `cohesion` times its mean cosine to the rest
    of its set, less its cosine to the nearest idea so far. `keep` is the largest share of a set that stays.
    """

    relevance: float = Field(default=0.25, ge=0, le=100)
    cohesion: float = Field(default=-1.0, ge=-10, le=10)
    keep: float = Field(default=0.25, ge=0, le=1)
    aim: bool = False


Published = Literal["none", "semantic", "most_cited", "entity_cocitation", "core_references", "chain"]
Strategy = Literal[Published, "spread", "guided_similarity", "guided"]
# The retrieval paper's, which a study gets unless it names others.
STRATEGIES: tuple[Strategy, ...] = get_args(Published)
ALL_STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
GUIDED = "guided"
# Their sets follow from one generator's ideas.
STEERED: tuple[Strategy, ...] = ("guided_similarity", GUIDED)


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
