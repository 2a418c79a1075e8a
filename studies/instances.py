"""The `instances` section of the study file."""

from typing import Annotated

from .corpus import Listed
from .model_spec import Model, ModelSpec
from .section import File, Section


class Instances(Section):
    files: Annotated[tuple[File, ...], Listed] = ()
    labeller: Model | None = None

    @property
    def models(self) -> tuple[ModelSpec, ...]:
        return (self.labeller,) if self.labeller else ()
