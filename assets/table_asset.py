"""Makes a plain function the recipe of a declared table."""

from collections.abc import Callable
from typing import Any

from ..studies.schema import Study
from ..warehouse.declaration import Table
from ..warehouse.recipe import Recipe, inputs_of


def table_asset(
    table: Table, plan: Callable[..., Any] | None = None, data_version: Callable[[Study], str] | None = None
) -> Callable[[Callable[..., Any]], Recipe]:
    """The function's parameters name its input tables, beside `study`, `calls`, `notes`, `corpus` and `answers`."""
    return lambda make: Recipe(table, make, inputs_of(make), plan, data_version)
