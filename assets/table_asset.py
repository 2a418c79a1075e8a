"""Declares a table as an asset: a recipe for storage, and from it a Dagster asset with its checks."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import dagster as dg

from ..stages.study_run import SERVICES, StudyRun
from ..studies.schema import Study
from ..warehouse.declaration import Table
from ..warehouse.recipe import ANALYSIS, Recipe
from ..warehouse.rows import Rows

STUDIES = dg.DynamicPartitionsDefinition(name="study")


def table_asset(
    table: Table,
    stage: str = ANALYSIS,
    settings: tuple[str, ...] = (),
    wanted: Callable[[Study], bool] | None = None,
) -> Callable[[Callable[..., Any]], Recipe]:
    """The function's parameters name its input tables, beside `study`, `calls`, `notes` and `corpus`."""

    def declare(make: Callable[..., Any]) -> Recipe:
        parameters = inspect.signature(make).parameters
        inputs = tuple(name for name in parameters if name not in SERVICES)
        return Recipe(table, make, inputs, stage, settings, wanted)

    return declare


@cache
def dagster_asset(recipe: Recipe) -> dg.AssetsDefinition:
    table = recipe.table
    columns = [
        dg.TableColumn(column.name, column.type, column.description, dg.TableColumnConstraints(column.nullable))
        for column in table.columns
    ]
    is_sql = isinstance(recipe.make, str)
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        checks = [
            dg.AssetCheckSpec(
                c.name, asset=table.name, description=c.description, blocking=True, partitions_def=STUDIES
            )
            for c in table.checks
        ]

    @dg.asset(
        name=table.name,
        description=f"{table.description}\n\n```sql\n{recipe.make}\n```" if is_sql else table.description,
        group_name=recipe.stage,
        kinds={"duckdb", "sql" if is_sql else "python"},
        metadata={"dagster/column_schema": dg.TableSchema(columns), "dagster/table_name": table.name},
        ins={name: dg.AssetIn() for name in recipe.inputs},
        partitions_def=STUDIES,
        check_specs=checks,
        required_resource_keys={"io_manager"},
    )
    def materialize(context: dg.AssetExecutionContext, **inputs: Rows) -> Iterator[Any]:
        run: StudyRun = context.resources.io_manager.run
        yield dg.Output(run.make(recipe, inputs))
        build = run.working.builds[table.name]
        for problem in build.problems:
            context.log.warning(problem)
        for name, offenders in build.offenders.items():
            yield dg.AssetCheckResult(check_name=name, passed=not offenders, metadata={"offending_rows": offenders})

    return materialize
