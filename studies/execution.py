"""The `execution` section of the study file: the coding agent that tests cards, and its limits."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationInfo, model_validator

from .corpus import Listed
from .errors import unknown
from .idea_sets import Mode
from .section import Count, Section, Text, distinct, one_of

if TYPE_CHECKING:
    from .schema import Study

PLACEHOLDER = re.compile(r"(?<!\$)\{([a-z_]+)\}")
WEEK = 7 * 24 * 3600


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


Argument = Annotated[str, StringConstraints(strip_whitespace=False)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class Execution(Section):
    """`time_limit` is in seconds, for each run. `generators` and `modes` are all of `idea_sets`' unless given."""

    command: Annotated[tuple[Argument, ...], Field(min_length=1), AfterValidator(_command)]
    time_limit: Annotated[float, BeforeValidator(_not_yes)] = Field(default=3600.0, gt=0, le=WEEK)
    environment: Annotated[tuple[Variable, ...], Listed, AfterValidator(distinct)] = ()
    concurrency: Count = Field(default=1, le=64)
    generators: Annotated[tuple[Text, ...], Listed, Field(min_length=1), AfterValidator(distinct)] | None = None
    modes: Annotated[tuple[Annotated[Mode, one_of(*get_args(Mode))], ...], Listed, AfterValidator(distinct)] = Field(
        default=get_args(Mode), min_length=1
    )
    instances: Count = 10
    attempts: Count = Field(default=1, le=10)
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

    def require_fit(self, study: "Study") -> None:
        if study.idea_sets is None:
            raise ValueError("idea_sets: execution needs cards; add the section")
        if study.corpus and study.corpus.follow:
            raise ValueError(
                "execution: it runs model-written code, and `corpus.follow` would start it unasked; remove one of them"
            )
        titles = [generator.title for generator in study.idea_sets.generators]
        for name in self.generators or ():
            if name not in titles:
                raise ValueError(f"execution.generators: {unknown(name, titles)}")
        if "modes" in self.model_fields_set and (absent := set(self.modes) - set(study.idea_sets.modes)):
            raise ValueError(f"execution.modes: idea_sets.modes lacks {absent.pop()}, so there are no such cards")
