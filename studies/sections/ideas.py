"""The `ideas`, `imports`, `shortlist` and `comparisons` sections of the study file."""

from collections.abc import Collection, Sequence
from typing import Annotated, Self

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

from ..errors import unknown
from ..model_spec import ModelSpec, OpenModel
from ..section import Count, File, Section, Text

_Generators = Annotated[
    tuple[Text, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value), Field(min_length=1)
]
COMPONENTS = ("motivation", "core_idea", "approach", "validation")
# The only component of an imported text.
RESPONSE = "response"


class Shortlist(Section):
    ideas: Count = Field(default=10, le=1000)
    """How many distinct ideas are listed for each topic."""
    duplicate_similarity: float = Field(default=0.85, gt=0, le=1)
    """An idea is dropped if its cosine to an earlier one reaches this, or if it has the same title."""


class Comparison(Section):
    # YAML reads a bare year as a number.
    name: Annotated[Text, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
    """The comparison's name in the tables and the report."""
    before: _Generators
    """The generators that a change is measured from, each by its `label`, or else its `model`."""
    after: _Generators
    """The generators that it is measured to. The two lists are paired by position."""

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

    def require_known(self, generators: Sequence[ModelSpec], imported: Collection[str]) -> None:
        known = [*(generator.title for generator in generators), *sorted(imported)]
        for side, names in (("before", self.before), ("after", self.after)):
            for name in names:
                if name not in known:
                    labels = " or ".join(f'"{spec.title}"' for spec in generators if spec.model == name)
                    advice = f'"{name}" goes by its label, {labels}' if labels else unknown(name, known)
                    raise ValueError(f'comparisons: "{self.name}": {side}: {advice}')


IDEA_FIELDS = ("title", *COMPONENTS)


class Ideas(Section):
    per_set: Count = Field(default=5, le=1000)
    """Ideas in each group, each a call of its own. The strategy `none` gets `retrieval.sets` such groups too."""
    temperature: float = Field(default=1.0, ge=0, le=2)
    """The sampling temperature."""
    top_p: float | None = Field(default=None, gt=0, le=1)
    """The share of probability that tokens are sampled from. If unset, the provider's."""
    max_tokens: Count = 3600
    """The cap on a reply. For a served model that includes its thinking."""
    sentences: Count = 3
    """The most sentences in each field of an `hf` model's idea."""
    field_tokens: Count = 200
    """The most tokens in each field of an `hf` model's idea."""
    attempts: Count = Field(default=3, le=10)
    """Replies that are asked for before an idea is left as truncated, refused or malformed."""


class Import(Section):
    file: File
    """A JSON Lines file of ideas or responses, each with its sources."""
    weights: OpenModel | None = None
    """The open `hf` model that wrote them, if one did. It then attributes them as itself, not as a proxy."""
