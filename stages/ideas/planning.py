"""Stand-ins for the ideas that a plan's calls would write, so that the later calls on them count."""

import polars as pl

from ...models.asking import PLANNED, TOKENS_PER_SENTENCE
from ...models.calls import Calls
from ...models.tokens import unwritten
from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from ...studies.sections.ideas import COMPONENTS, IDEA_FIELDS
from .generation import idea_sampling

# A field of a served model's typical idea; its cap is mostly room for reasoning.
SERVED_FIELD_TOKENS = 100
_ID_TOKENS = 7


def with_stand_ins(study: Study, calls: Calls, ideas: pl.DataFrame) -> pl.DataFrame:
    """Each idea that is still to come gets a text of its own."""
    planned = pl.col("status") == PLANNED

    def text(name: str) -> pl.Expr:
        fillers = {one.title: unwritten(_field_tokens(study, one, name, calls.typical)) for one in study.generators}
        filler = pl.concat_str(
            pl.col("idea_id").str.head(12), pl.lit(str(IDEA_FIELDS.index(name))), pl.col("generator").replace(fillers)
        )
        return pl.when(planned).then(filler).otherwise(name).alias(name)

    return ideas.with_columns(map(text, IDEA_FIELDS)).with_columns(
        reply=pl.when(planned).then(pl.concat_str(IDEA_FIELDS)).otherwise("reply"),
        status=pl.col("status").replace(PLANNED, "ok"),
    )


def _field_tokens(study: Study, generator: ModelSpec, name: str, typical: bool) -> int:
    """Beside the id that makes it distinct."""
    sampling = idea_sampling(study, generator)
    cap = sampling.max_tokens or 0
    title = min(TOKENS_PER_SENTENCE, cap // len(IDEA_FIELDS))
    tokens = title if name == "title" else (cap - title) // len(COMPONENTS)
    if typical:
        tokens = min(tokens, sampling.sentences * TOKENS_PER_SENTENCE if sampling.sentences else SERVED_FIELD_TOKENS)
    return min(tokens, sampling.field_tokens or tokens) - _ID_TOKENS
