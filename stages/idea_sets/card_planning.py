"""The calls that cards and their measures would still make."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from ...models.asking import PLANNED, TOKENS_PER_SENTENCE
from ...models.calls import Calls
from ...models.cards import CARD_FIELDS, Instance, card_sampling
from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from .card_measures import judge_impact, label_cards, measure_distances, measure_grounding, measure_similarity
from .card_rows import usable_cards
from .card_writing import cards_per_reply, write_cards

# A field of a typical card in JSON; the reply's cap is mostly room for reasoning.
JSON_FIELD_TOKENS = 60


def plan_cards(study: Study, calls: Calls, instances: Sequence[Instance]) -> pl.DataFrame:
    """`calls` is a dry run's, and `instances` are those of the test split. Gives `cards`, some of them `planned`."""
    rows = write_cards(study, replace(calls, table="cards"), instances)
    cards = usable_cards(_with_placeholders(study, rows, calls.typical), instances)
    judge_impact(study, replace(calls, table="card_impact"), cards)
    measure_distances(study, replace(calls, table="card_distances"), cards)
    measure_similarity(study, replace(calls, table="card_similarity"), cards)
    measure_grounding(study, replace(calls, table="card_grounding"), cards)
    label_cards(study, replace(calls, table="card_labels"), cards, instances)
    return rows


def _with_placeholders(study: Study, cards: pl.DataFrame, typical: bool) -> pl.DataFrame:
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
