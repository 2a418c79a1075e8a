"""The `calibration` section of the study file."""

from .model_spec import Models, ModelSpec
from .section import Section


class Calibration(Section):
    judges: Models = ()

    @property
    def models(self) -> tuple[ModelSpec, ...]:
        return self.judges
