"""Ideas put to a coding agent."""

import polars as pl

from ..models.calls import Calls
from ..stages.idea_sets.execution import execute_cards
from ..studies.schema import Study
from ..warehouse.tables.execution import EXECUTIONS
from .table_asset import table_asset


@table_asset(EXECUTIONS, "execution", ("seed", "execution", "prompts"), lambda study: study.execution is not None)
def executions(
    study: Study, calls: Calls, instances: pl.DataFrame, instance_sources: pl.DataFrame, cards: pl.DataFrame
) -> pl.DataFrame:
    return execute_cards(study, calls, instances, instance_sources, cards)


RECIPES = (executions,)
