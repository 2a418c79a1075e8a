"""The `judging` section of the study file."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from .model_spec import Models, ModelSpec
from .section import Count, Section, distinct, one_of

Metric = Literal["quality", "local_novelty"]
METRICS: tuple[Metric, ...] = get_args(Metric)
KnownMetric = Annotated[Metric, one_of(*METRICS)]


class Judging(Section):
    judges: Models = Field(min_length=1)
    metrics: Annotated[tuple[KnownMetric, ...], AfterValidator(distinct)] = Field(default=METRICS, min_length=1)
    per_cell: dict[KnownMetric, Count] = Field(default_factory=dict)
    max_tokens: Count = 3600
    attempts: Count = Field(default=3, le=10)

    @property
    def models(self) -> tuple[ModelSpec, ...]:
        """Every model that judging calls."""
        return self.judges
