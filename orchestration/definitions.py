"""The Dagster definitions that the UI loads."""

from pathlib import Path

import dagster as dg

from ..assets.dagster_assets import file_specs
from ..warehouse.home import Home
from .automation import follow_sensor, refresh_job, refresh_schedule, study_sensor
from .launched_runs import Launcher
from .study_jobs import study_job, training_job


def build_definitions(home: Home, folder: Path) -> dg.Definitions:
    """`folder` is where the sensor looks for study files."""
    launcher, refresh = Launcher(home, folder), refresh_job(home)
    return dg.Definitions(
        assets=[*file_specs(), launcher.tables()],
        asset_checks=[launcher.file_check()],
        jobs=[study_job(launcher.run), training_job(launcher.train), refresh],
        schedules=[refresh_schedule(home, refresh)],
        sensors=[study_sensor(home, folder), follow_sensor(home)],
        executor=dg.in_process_executor,
    )


@dg.definitions
def definitions() -> dg.Definitions:
    return build_definitions(Home.from_environment(), Path.cwd())
