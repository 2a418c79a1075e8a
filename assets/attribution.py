"""The attribution stage."""

from collections.abc import Iterator

import polars as pl

from ..models.calls import Calls
from ..stages.attribution import attribute_ideas, token_rows
from ..studies.schema import Study
from ..warehouse.tables.ideas import ATTRIBUTED_IDEAS, TOKEN_ATTRIBUTIONS
from .table_asset import table_asset

_SETTINGS = ("seed", "topics", "generators", "ideas", "attribution", "prompts")


@table_asset(ATTRIBUTED_IDEAS, "attribution", _SETTINGS, lambda study: study.attribution is not None)
def attributed_ideas(
    study: Study, calls: Calls, papers: pl.DataFrame, literature_sets: pl.DataFrame, ideas: pl.DataFrame
) -> pl.DataFrame:
    return attribute_ideas(study, calls, papers, literature_sets, ideas)


@table_asset(TOKEN_ATTRIBUTIONS, "attribution")
def token_attributions(calls: Calls, ideas: pl.DataFrame, attributed_ideas: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return token_rows(calls, ideas, attributed_ideas)


RECIPES = (attributed_ideas, token_attributions)
