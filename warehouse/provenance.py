"""What a model folder says of its training, so that any study can check for leakage and for a favoured judge."""

from datetime import date
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from ..studies.errors import IdeatraceError
from ..studies.model_spec import ModelSpec

FILE = "ideatrace-training.json"


class Provenance(BaseModel, frozen=True):
    """`reward_models` are names without a provider. They and the targets include those of a trained base."""

    format: Literal[1] = 1
    study: str
    base: str
    objective: str
    reward_models: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    target_titles: tuple[str, ...] = ()
    latest_target: date | None = None

    def write(self, folder: Path) -> None:
        (folder / FILE).write_text(self.model_dump_json(indent=1), encoding="utf-8")

    @classmethod
    def of(cls, spec: ModelSpec) -> Self | None:
        """That of the model's folder, or of a served model's `weights`."""
        folder = (spec.weights or spec).folder
        if folder is None or not (folder / FILE).is_file():
            return None
        try:
            return cls.model_validate_json((folder / FILE).read_bytes())
        except ValidationError as error:
            cause = error.errors()[0]["msg"]
            raise IdeatraceError(f"{folder / FILE}: damaged, or written by a newer ideatrace: {cause}") from None
