"""How a recipe becomes a table: in a working file, or in memory."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import polars as pl

from ...models.calls import Calls
from ...studies.errors import IdeatraceError
from ...studies.schema import Study
from ...warehouse.freshness import Build, Fingerprint
from ...warehouse.recipe import SERVICES, Recipe, maker_of, wanted_tables
from ...warehouse.rows import FrameRows, Rows
from ...warehouse.working_file import Content, UsedKeys, WorkingFile


@dataclass(frozen=True)
class TableOutput:
    """A table's content on its way to storage. `used` are the ledger's keys behind it."""

    recipe: Recipe
    content: Content
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    used: set[str] = field(default_factory=set)

    def store(self, working: WorkingFile, fingerprint: Fingerprint, whole_inputs: bool = False) -> Build:
        used = UsedKeys(self.used, whole_inputs)
        return working.replace(self.recipe.table, self.content, fingerprint, self.problems, self.notes, used)


def make_table(
    recipe: Recipe, study: Study, inputs: Callable[[str], Rows], calls: Calls | None = None, **services: object
) -> TableOutput:
    """The one place where a recipe runs for a table that is stored. It sees only the settings that it declares."""
    if isinstance(recipe.make, str):
        return TableOutput(recipe, recipe.make)
    problems, notes = (calls.problems, calls.notes) if calls else ([], [])
    services |= {"study": _only(study, recipe.table.settings), "calls": calls, "notes": notes}
    return TableOutput(recipe, call_with(recipe.make, services, inputs), problems, notes)


def call_with(function: Callable[..., Any], services: Mapping[str, object], rows: Callable[[str], Rows]) -> Any:
    """Each parameter names a service or a table. A table is read whole, unless it is annotated as `Rows`."""

    def argument(name: str, annotation: object) -> object:
        if maker := maker_of(annotation):
            return call_with(maker, services, rows)
        return services[name] if name in SERVICES else rows(name) if annotation is Rows else rows(name).whole()

    parameters = inspect.signature(function).parameters.values()
    return function(**{one.name: argument(one.name, one.annotation) for one in parameters})


def _only(study: Study, sections: Sequence[str]) -> Study:
    """Reading a section that the fingerprint does not cover then fails, where it would leave stale rows fresh."""
    narrowed = study.model_copy()
    for name in set(Study.model_fields) - set(sections):
        object.__delattr__(narrowed, name)
    return narrowed


class MemoryTables:
    """A study's tables, each worked out when it is first read, unless `made` has it. A dry run takes their plans."""

    def __init__(self, recipes: Sequence[Recipe], study: Study, calls: Calls, **services: object) -> None:
        self.recipes = {recipe.name: recipe for recipe in recipes}
        self._wanted, self._calls, self._services = wanted_tables(recipes, study), calls, {"study": study, **services}
        self.made: dict[str, pl.DataFrame | Iterable[pl.DataFrame]] = {}

    def rows(self, name: str) -> pl.DataFrame:
        made = self._make(self.recipes[name])
        if not isinstance(made, pl.DataFrame):
            empty = pl.DataFrame(schema=self.recipes[name].table.schema)
            self.made[name] = made = pl.concat([empty, *made], how="diagonal_relaxed")
        return made

    def _make(self, recipe: Recipe) -> pl.DataFrame | Iterable[pl.DataFrame]:
        if recipe.name not in self.made:
            self.made[recipe.name] = self._run(recipe) if self._wanted[recipe.name] else []
        return self.made[recipe.name]

    def _run(self, recipe: Recipe) -> pl.DataFrame | Iterable[pl.DataFrame]:
        function = recipe.make if self._calls.estimates is None else recipe.plan or recipe.make
        if isinstance(function, str):
            raise IdeatraceError(f"a plan cannot work out the SQL model {recipe.name}; give its reader a `plan`")
        calls = replace(self._calls, table=recipe.name, notes=[])
        services = self._services | {"calls": calls, "notes": calls.notes}
        made = call_with(function, services, lambda name: FrameRows(name, partial(self.rows, name)))
        # A generator lists its calls only as it is read.
        return list(made) if inspect.isgeneratorfunction(function) else made
