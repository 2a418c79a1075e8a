"""Makes a plain function the recipe of a declared table."""

import inspect
from collections.abc import Callable
from typing import Any

from ..studies.schema import Study
from ..warehouse.declaration import Table
from ..warehouse.recipe import SERVICES, Recipe


def table_asset(
    table: Table, plan: Callable[..., Any] | None = None, data_version: Callable[[Study], str] | None = None
) -> Callable[[Callable[..., Any]], Recipe]:
    """The function's parameters name its input tables, beside `study`, `calls`, `notes`, `corpus` and `answers`."""

    def declare(make: Callable[..., Any]) -> Recipe:
        inputs = tuple(name for name in inspect.signature(make).parameters if name not in SERVICES)
        return Recipe(table, make, inputs, plan, data_version)

    return declare
