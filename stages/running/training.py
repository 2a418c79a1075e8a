"""A study's training from end to end: its instances, its models, and then their curves."""

from collections.abc import Callable, Collection

from ...models.training.job import Reporter
from ...studies.errors import IdeatraceError
from ...warehouse.tables.idea_sets import INSTANCE_SOURCES, INSTANCES
from ...warehouse.tables.training import TRAINING_CURVES, TRAINING_WARNINGS
from ..training import TEACHER_STAGE, require_trainable, train_models
from .study_run import StudyRun


def train_study(run: StudyRun, say: Callable[[str], None], built: Callable[[str], None] = lambda table: None) -> None:
    """`built` is told of each table that is made. The curves are stored however training ends."""
    require_trainable(run.study)
    run.leave_empty()
    # The whole stage, with its checks for leakage.
    _build(run, {recipe.name for recipe in run.freshness.recipes if recipe.table.stage == "instances"}, built)
    instances, sources = (run.working.rows(table.name).whole() for table in (INSTANCES, INSTANCE_SOURCES))
    try:
        train_models(run.study, run.calls(TEACHER_STAGE), instances, sources, Reporter(say, run.progress("training")))
    finally:
        run.look_again()
        _build(run, {TRAINING_CURVES.name, TRAINING_WARNINGS.name}, built)


def _build(run: StudyRun, tables: Collection[str], built: Callable[[str], None]) -> None:
    """Bring the tables and all that they are made from up to date, or say why training cannot trust them."""
    needed = set(tables)
    for recipe in reversed(run.freshness.recipes):
        if recipe.name in needed and run.freshness.wanted[recipe.name]:
            needed.update(recipe.inputs)
    for recipe in run.freshness.recipes:
        if recipe.name not in needed or ((standing := run.standings()[recipe.name]).build and standing.complete):
            continue
        build = run.store(run.make(recipe, {name: run.input(name, recipe.name) for name in recipe.inputs}))
        if trouble := build.failure or " ".join(build.problems):
            raise IdeatraceError(f"Training needs {recipe.name}: {trouble}")
        built(recipe.name)
