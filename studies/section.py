"""What every section of a study file has in common."""

import re
from calendar import monthrange
from collections import Counter
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator
from pydantic_core import PydanticCustomError

from .errors import unknown

if TYPE_CHECKING:
    from .schema import Study


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_settings(cls, value: Any) -> Any:
        names = [field.alias or name for name, field in cls.model_fields.items()]
        for key in value if isinstance(value, dict) else ():
            if key not in names:
                raise PydanticCustomError("unknown_setting", "{advice}", {"advice": unknown(str(key), names)})
        return value

    def require_fit(self, study: "Study") -> None:
        """A top-level section raises ValueError here, naming its field, where the rest of the study cannot serve it."""


def one_of(*choices: str) -> BeforeValidator:
    def check(value: Any) -> Any:
        if value not in choices:
            raise ValueError(unknown(str(value), choices))
        return value

    return BeforeValidator(check)


def scale_within(noun: str, least: int, most: int) -> BeforeValidator:
    def check(value: Any) -> Any:
        whole = isinstance(value, list | tuple) and [type(end) for end in value] == [int, int]
        if not whole or not least <= value[0] < value[1] <= most:
            raise ValueError(f"must be the lowest and the highest {noun}, such as [1, 7], within {least} and {most}")
        return value

    return BeforeValidator(check)


def distinct(items: tuple[Any, ...]) -> tuple[Any, ...]:
    for item, count in Counter(items).items():
        if count > 1:
            raise ValueError(f'"{item}" is listed twice')
    return items


def beside_study(path: Path, info: ValidationInfo) -> Path:
    """A path as the study file means it: relative to that file's folder."""
    return ((info.context or {}).get("folder", Path.cwd()) / path.expanduser()).resolve()


def _existing_file(path: Path, info: ValidationInfo) -> Path:
    resolved = beside_study(path, info)
    if not resolved.is_file():
        raise ValueError(f"there is no file {resolved}")
    return resolved


def _whole_day(value: Any) -> Any:
    """pydantic would take a bare year for seconds since 1970."""
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)):
        raise ValueError(f'"{value}" is not a day; write it as 2026-07-23')
    return value


def _last_day(value: Any) -> Any:
    """A bare year or month counts as its last day, so that no warning of a late release is missed."""
    if found := re.fullmatch(r"([12]\d{3})(?:-(0[1-9]|1[0-2]))?", str(value)):
        year, month = int(found[1]), int(found[2] or 12)
        return f"{year}-{month:02}-{monthrange(year, month)[1]}"
    return value


Day = Annotated[date, BeforeValidator(_whole_day)]
LastDay = Annotated[Day, BeforeValidator(_last_day)]
File = Annotated[Path, AfterValidator(_existing_file)]
Text = Annotated[str, Field(min_length=1)]
# Strict, because YAML reads `yes` as true, which would otherwise count as 1.
Count = Annotated[int, Field(ge=1, strict=True)]
