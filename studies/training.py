"""The `training` section of the study file."""

from .model_spec import ModelSpec
from .section import Section


class Training(Section):
    @property
    def models(self) -> tuple[ModelSpec, ...]:
        return ()
