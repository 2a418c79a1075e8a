"""The Dagster definitions that the UI loads and the command line runs."""

from pathlib import Path

import dagster as dg

from ..assets.dagster_assets import dagster_asset
from ..assets.graph import recipes
from ..stages.running.study_run import StudyRun
from ..warehouse.home import Home
from .io_manager import TableIOManager, io_manager_for
from .jobs import follow_sensor, refresh_job, refresh_schedule, study_sensor, training_job
from .terminal import tell

JOB = "study"


def build_definitions(home: Home, folder: Path, run: StudyRun | None = None) -> dg.Definitions:
    """`folder` is where the sensor looks for study files. With `run`, the caller locks and publishes the study."""
    study = dg.define_asset_job(JOB, description="Every table of one study, from its corpus to its statistics.")
    refresh = refresh_job(home)
    return dg.Definitions(
        assets=[dagster_asset(recipe) for recipe in recipes()],
        jobs=[study, refresh, training_job(tell if run else None)],
        schedules=[refresh_schedule(home, refresh)],
        sensors=[study_sensor(home, folder), follow_sensor(home, JOB)],
        resources={"io_manager": TableIOManager(run) if run else io_manager_for(home)},
        # Steps share the study's lock, its connection and its loaded model.
        executor=dg.in_process_executor,
    )


@dg.definitions
def definitions() -> dg.Definitions:
    return build_definitions(Home.from_environment(), Path.cwd())
