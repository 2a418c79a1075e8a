"""A study's training from end to end: its instances, its models, and then their curves."""

from collections.abc import Callable, Collection

from ...models.training.job import Reporter
from ...studies.errors import IdeatraceError
from ...warehouse.recipe import Recipe, with_inputs
from ...warehouse.tables.idea_sets import INSTANCE_SOURCES, INSTANCES
from ...warehouse.tables.training import TRAINING_CURVES, TRAINING_WARNINGS
from ..training import TEACHER_STAGE, require_trainable, train_models
from .study_run import StudyRun


def train_study(
    run: StudyRun, say: Callable[[str], None], tried: Callable[[Recipe, BaseException | None], None]
) -> None:
    """`tried` is as in `StudyRun.build`. The curves are stored however training ends."""
    require_trainable(run.study)
    run.leave_empty()
    # The whole stage, with its checks for leakage.
    _build(run, {recipe.name for recipe in run.freshness.recipes if recipe.table.stage == "instances"}, tried)
    instances, sources = (run.working.rows(table.name).whole() for table in (INSTANCES, INSTANCE_SOURCES))
    try:
        train_models(run.study, run.calls(TEACHER_STAGE), instances, sources, Reporter(say, run.progress("training")))
    finally:
        run.look_again()
        _build(run, {TRAINING_CURVES.name, TRAINING_WARNINGS.name}, tried)


def _build(run: StudyRun, tables: Collection[str], tried: Callable[[Recipe, BaseException | None], None]) -> None:
    """Bring the tables and all that they are made from up to date, or say why training cannot trust them."""
    needed = with_inputs([recipe for recipe in run.freshness.recipes if run.freshness.wanted[recipe.name]], tables)

    def require_whole(recipe: Recipe, error: BaseException | None) -> None:
        tried(recipe, error)
        build = run.working.builds[recipe.name]
        if trouble := build.failure or " ".join(build.problems):
            raise IdeatraceError(f"Training needs {recipe.name}: {trouble}")

    run.build(run.freshness.due(run.working.builds, needed), require_whole)
