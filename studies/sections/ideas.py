"""The `ideas`, `imports` and `shortlist` sections of the study file."""

from typing import Annotated, Literal

from pydantic import Field

from ..model_spec import OpenModel
from ..section import Count, File, Section, Text, one_of

COMPONENTS = ("motivation", "core_idea", "approach", "validation")
# The only component of an imported text.
RESPONSE = "response"
# In characters: what the default model of `ideate` can read beside its papers.
LONGEST_CONTEXT = 20_000
Form = Literal["standard", "testable"]
TEMPLATES: dict[Form, str] = {"standard": "idea", "testable": "testable_idea"}


class Shortlist(Section):
    ideas: Count = Field(default=10, le=1000)
    """How many distinct ideas are listed for each topic."""
    duplicate_similarity: float = Field(default=0.85, gt=0, le=1)
    """An idea is dropped if its cosine to an earlier one reaches this, or if it has the same title."""
    screen: bool = False
    """Also drops an idea that restates a paper, says nothing specific, or claims a result that nobody has measured."""


IDEA_FIELDS = ("title", *COMPONENTS)


class Ideas(Section):
    form: Annotated[Form, one_of("standard", "testable")] = "standard"
    """What the four components hold. `testable` asks for a gap, a mechanism, a first experiment and the result that
    would refute the idea, and stores them as `motivation`, `core_idea`, `approach` and `validation`."""
    context: Annotated[Text, Field(max_length=LONGEST_CONTEXT)] | None = None
    """Your own notes, draft or constraints, which every prompt for an idea shows."""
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
