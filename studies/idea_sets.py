"""The `idea_sets` section of the study file: who writes cards for the test instances, and who judges them."""

from typing import TYPE_CHECKING, Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from .corpus import Listed
from .model_spec import Models, ModelSpec, OpenModel, able_to_judge
from .section import Count, File, Section, distinct, one_of

if TYPE_CHECKING:
    from .schema import Study

Mode = Literal["set", "sampled"]
Measure = Literal["impact", "distance", "grounding", "taxonomy", "matched_length", "attribution"]
Share = Annotated[float, Field(ge=0, le=1)]


class CardWriting(Section):
    """How cards are sampled. `sentences`, `field_tokens` and `cut_fields` bound each field of an hf model's card."""

    temperature: float = Field(default=1.0, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: Count = 8000
    sentences: Count = 3
    field_tokens: Count = 200
    cut_fields: bool = False
    attempts: Count = Field(default=3, le=10)


class IdeaSets(CardWriting):
    generators: Annotated[Models, Listed] = Field(min_length=1)
    modes: Annotated[tuple[Annotated[Mode, one_of(*get_args(Mode))], ...], Listed, AfterValidator(distinct)] = Field(
        default=get_args(Mode), min_length=1
    )
    cards: Count = Field(default=3, ge=2, le=10)
    judges: Annotated[Models, Listed] = ()
    measures: Annotated[
        tuple[Annotated[Measure, one_of(*get_args(Measure))], ...], Listed, AfterValidator(distinct)
    ] = get_args(Measure)
    proxy: OpenModel | None = None
    gamma: Share = 0.9
    yield_quality: Share = 0.5
    yield_distance: Share = 0.5
    rated_pairs: File | None = None

    @property
    def models(self) -> tuple[ModelSpec, ...]:
        return (*self.generators, *self.judges)

    def asks(self, measure: Measure) -> bool:
        """Whether the judges give this measure. Attribution needs none."""
        return measure in self.measures and (measure == "attribution" or bool(self.judges))

    def require_fit(self, study: "Study") -> None:
        if study.instances is None:
            raise ValueError("instances: idea_sets needs them; add the section")
        if "matched_length" in self.measures and "impact" not in self.measures:
            raise ValueError("idea_sets.measures: matched_length judges impact again; add impact")
        for judge in self.judges:
            try:
                able_to_judge(judge)
            except ValueError as error:
                raise ValueError(f"idea_sets.judges: {error}") from None
