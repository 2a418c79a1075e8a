"""The `comparisons` section of the study file."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from .errors import unknown
from .section import Section, Text

if TYPE_CHECKING:
    from .schema import Study

_Generators = Annotated[
    tuple[Text, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value), Field(min_length=1)
]


class Comparison(Section):
    """Two lists of generators, by the names that the tables give them, paired by position."""

    # YAML reads a bare year as a number.
    name: Annotated[Text, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
    before: _Generators
    after: _Generators

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(zip(self.before, self.after, strict=True))

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.before) != len(self.after):
            raise ValueError(
                f"`before` has {len(self.before)} and `after` has {len(self.after)}; "
                "generators are paired by position, so list as many in each"
            )
        for place, (before, after) in enumerate(self.pairs):
            if before == after:
                raise ValueError(f'"{before}" is paired with itself; give each setting of a model its own `label`')
            if (before, after) in self.pairs[:place]:
                raise ValueError(f'"{before}" is paired with "{after}" twice; keep one')
        return self

    def require_fit(self, study: "Study") -> None:
        if [comparison.name for comparison in study.comparisons].count(self.name) > 1:
            raise ValueError(f'comparisons: two are named "{self.name}"; rename one')
        if not study.has_ideas:
            raise ValueError("generators: comparisons need ideas; add generators or leave the section out")
        # An import's generators are known only once its file is read.
        if not study.imports:
            self.require_known(study, ())

    def require_known(self, study: "Study", imported: Collection[str]) -> None:
        known = [*(generator.title for generator in study.generators), *sorted(imported)]
        for side, names in (("before", self.before), ("after", self.after)):
            for name in names:
                if name not in known:
                    labels = " or ".join(f'"{spec.title}"' for spec in study.generators if spec.model == name)
                    advice = f'"{name}" goes by its label, {labels}' if labels else unknown(name, known)
                    raise ValueError(f'comparisons: "{self.name}": {side}: {advice}')
