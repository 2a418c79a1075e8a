"""Each table's recipe as a Dagster asset, with its checks."""

import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any

import dagster as dg

from ..stages.running.study_run import StudyRun
from ..warehouse.recipe import Recipe
from ..warehouse.rows import Rows

STUDIES = dg.DynamicPartitionsDefinition(name="study")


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
        group_name=table.subject,
        tags={"tier": table.tier},
        code_version=recipe.code_version,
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
