"""The `attribution` section of the study file."""

from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from ..model_spec import OpenModel
from ..section import Count, Section, Text, Topics

TITLE = "Wool Prices and Bridge Tolls in a Late Medieval River Town"
ABSTRACT = (
    "Account rolls kept by the wardens of a stone bridge record every cart that crossed it during eighty years of the "
    "fifteenth century. We transcribe the surviving rolls and compare the tolls paid on wool with prices noted at the "
    "town's autumn fair. Traffic fell sharply after wet summers, when sheep rot thinned the upland flocks, and took "
    "about four seasons to recover. Merchants from the coast paid in silver, while local graziers often settled their "
    "debts in cheese, tallow or days of labour on the causeway. The wardens raised the toll twice, each time after a "
    "flood had carried away an arch. On both occasions carters turned to a ford three miles upstream, and the abbey "
    "that owned it built an inn there. Wills proved in the parish show that widows held a growing part of the trade. "
    "They lent sacks, rented out lofts and stood surety for their sons. Fullers and dyers gathered along the lower "
    "bank, where complaints about fouled water fill the court books. By the end of the period finished cloth had "
    "overtaken raw fleece among the goods that left the town. The bridge chapel was rebuilt from the proceeds, and its "
    "carved bosses still show shears and teasels. Masons' marks link the work to a lodge active at two neighbouring "
    "churches. Receipts for lime, timber and ale allow the building seasons to be dated almost to the week. We argue "
    "that the upkeep of crossings bound town and countryside together more closely than charters suggest. An appendix "
    "lists the wardens, their trades and the years in which they served."
)


class Decoy(Section):
    title: Text = TITLE
    """The decoy's title; give `abstract` with it. The default is an invented paper on medieval wool tolls."""
    abstract: Text = ABSTRACT
    """Its abstract. It should be far from your topics, and no shorter than your papers'. The default has 265 words."""

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if len(self.model_fields_set) == 1:
            raise ValueError("give both `title` and `abstract`, or just true")
        return self


def _switched(value: Any) -> Any:
    return {} if value is True else None if value is False else value


class Attribution(Section):
    topics: Count | Annotated[Topics, Field(min_length=1)] | None = None
    """The topics whose ideas are attributed: their names, or the size of a seeded sample. If unset, all."""
    per_set: Annotated[Count, Field(le=1000)] | None = None
    """Ideas attributed in each group; if unset, `ideas.per_set`. Any beyond that are written for attribution alone."""
    listed_only: bool = False
    """Attributes only the ideas on the `shortlist`, and not those that were dropped or came too late for it."""
    proxy: OpenModel | None = None
    """An `hf` model that scores the ideas of generators with closed weights. Its scores are labelled as a proxy's."""
    shuffles: int = Field(default=0, ge=0, le=200, strict=True)
    """Scores each idea again under this many orders of its papers. A multiple of the set's size balances them."""
    shuffled_ideas: int = Field(default=0, ge=0, le=100, strict=True)
    """New ideas written from each of those orders, to show how a paper's position sways the writing."""
    decoy: Annotated[Decoy | None, BeforeValidator(_switched)] = None
    """Also scores an off-topic paper that the generator never saw, which shows how large a score can be by chance.
    `decoy: true` takes the default paper. It costs about one more attribution."""
    rescore: int = Field(default=20, ge=0, strict=True)
    """Ideas that each scorer below float32 scores again in float32, to count the leaders that change. 0 is none."""

    @model_validator(mode="after")
    def _orders_to_write_from(self) -> Self:
        if self.shuffled_ideas and not self.shuffles:
            raise ValueError("`shuffled_ideas` are written from each of `shuffles` orders; set that too")
        return self

    @field_validator("topics", mode="wrap")
    @classmethod
    def _count_or_names(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError("must be a number of topics, from 1, or a list of distinct topics") from None
