"""The whole graph: every recipe in a module of this package, and one for each SQL model."""

from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from pkgutil import iter_modules

from ..warehouse.recipe import Recipe
from ..warehouse.sql_models import load_models


@cache
def recipes() -> tuple[Recipe, ...]:
    """Every table's recipe, after those of its inputs."""
    package = import_module(__name__.rpartition(".")[0])
    # Dagster takes seconds to import, and a plan does not need it.
    names = [module.name for module in iter_modules(package.__path__) if module.name != "dagster_assets"]
    modules = (import_module(f"{package.__name__}.{name}") for name in names)
    found = {one.name: one for module in modules for one in vars(module).values() if isinstance(one, Recipe)}
    found |= {recipe.name: recipe for recipe in load_models(recipe.table for recipe in found.values())}
    order = TopologicalSorter({name: recipe.inputs for name, recipe in found.items()}).static_order()
    return tuple(found[name] for name in order)
