"""Stand-ins for the cards that a plan's calls would write, so that the later calls on them count."""

import polars as pl

from ....models.asking import PLANNED, TOKENS_PER_SENTENCE
from ....models.idea_sets.cards import CARD_FIELDS, card_sampling
from ....studies.model_spec import ModelSpec
from ....studies.schema import Study
from .writing import cards_per_reply

# A field of a typical card in JSON; the reply's cap is mostly room for reasoning.
JSON_FIELD_TOKENS = 60


def with_stand_ins(study: Study, cards: pl.DataFrame, typical: bool) -> pl.DataFrame:
    """Cards still to come get text, different for each even when cut, and declare one source."""
    section = study.idea_sets
    assert section
    planned = pl.col("status") == PLANNED

    def words(generator: ModelSpec, mode: str) -> str:
        sampling = card_sampling(generator, section)
        tokens = (sampling.max_tokens or 0) // (len(CARD_FIELDS) * cards_per_reply(study, mode))
        if typical:
            tokens = min(tokens, sampling.sentences * TOKENS_PER_SENTENCE if sampling.sentences else JSON_FIELD_TOKENS)
        return " word" * min(tokens, sampling.field_tokens or tokens)

    fillers = {f"{mode}/{one.title}": words(one, mode) for one in section.generators for mode in section.modes}
    filler = pl.concat_str("mode", "generator", separator="/").replace(fillers)
    return cards.with_columns(
        *(
            pl.when(planned).then(pl.concat_str("card_id", pl.lit(name), filler)).otherwise(name).alias(name)
            for name in CARD_FIELDS
        ),
        inspiration=pl.when(planned).then(pl.lit([1], cards.schema["inspiration"])).otherwise("inspiration"),
        status=pl.col("status").replace(PLANNED, "ok"),
    )
