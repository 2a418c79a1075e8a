"""Dagster's jobs beside a study's own, and what starts runs unasked: the daily schedule and the sensors."""

from collections.abc import Callable
from pathlib import Path

import dagster as dg

from ..assets.dagster_assets import STUDIES
from ..sources.library.shared import last_updates
from ..stages.running.refreshing import follows, scheduled
from ..stages.running.training import train_study
from ..studies.errors import IdeatraceError
from ..studies.loading import declared_name
from ..warehouse.home import Home
from ..warehouse.records.studies import Records
from .io_manager import CORPUS_TAG
from .library import live_studies, refresh_for_all
from .progress import library_lines
from .study_files import open_study, starter_file

TRAIN = "train"


def training_job(say: Callable[[str], None] | None = None) -> dg.JobDefinition:
    """No schedule or sensor starts it. `say` also gets what goes to the run's log."""

    @dg.op(required_resource_keys={"io_manager"}, out=dg.Out(dg.Nothing))
    def train_models(context: dg.OpExecutionContext) -> None:
        def log(words: str) -> None:
            (context.log.warning if words.startswith("Warning") else context.log.info)(words)
            if say:
                say(words)

        def built(table: str) -> None:
            context.log_event(dg.AssetMaterialization(table, partition=context.partition_key))

        train_study(context.resources.io_manager.run, log, built)

    @dg.job(
        name=TRAIN,
        description="SFT, then GRPO, as the study's `training` section says. It goes on from the last checkpoint.",
        partitions_def=STUDIES,
    )
    def train() -> None:
        train_models()

    return train


def refresh_job(home: Home) -> dg.JobDefinition:
    @dg.op
    def fetch_new_papers_and_counts(context: dg.OpExecutionContext) -> None:
        try:
            refresh_for_all(home, library_lines(context.log.info), context.log.info)
        except IdeatraceError as error:
            raise dg.Failure(str(error)) from None

    @dg.job(
        description="Fetches new papers and counts into the shared library. It changes no study.",
        # The tables' IO manager would ask for a study to lock.
        resource_defs={"io_manager": dg.mem_io_manager},
    )
    def refresh_library() -> None:
        fetch_new_papers_and_counts()

    return refresh_library


def refresh_schedule(home: Home, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    # After arXiv's nightly announcement, and long before its resumption tokens expire at midnight.
    @dg.schedule(
        cron_schedule="0 6 * * *",
        execution_timezone="UTC",
        job=job,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Updates the library for every study that has run and takes from a service.",
    )
    def daily_refresh() -> dg.RunRequest | dg.SkipReason:
        return dg.RunRequest() if any(live_studies(home)) else dg.SkipReason("No study takes from a service.")

    return daily_refresh


def follow_sensor(home: Home, job: str) -> dg.SensorDefinition:
    @dg.sensor(
        job_name=job,
        minimum_interval_seconds=60,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="After each update of the library, runs the studies with `corpus.follow`, within their budgets.",
    )
    def follow_library() -> list[dg.RunRequest] | dg.SkipReason:
        updates = last_updates(home)
        requests = [
            dg.RunRequest(f"{study.name}/{at}", partition_key=study.name, tags={CORPUS_TAG: "follow"})
            for study in live_studies(home)
            if follows(home, study) and (at := updates.get(scheduled(study.name)))
        ]
        return requests or dg.SkipReason("No study that follows the library has an update to take.")

    return follow_library


def study_sensor(home: Home, folder: Path) -> dg.SensorDefinition:
    @dg.sensor(
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description=f"Adds a partition for the starter and for each study file in {folder}. It starts no run.",
    )
    def register_studies(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        refused = []
        files = [path for path in sorted([*folder.glob("*.yaml"), *folder.glob("*.yml")]) if declared_name(path)]
        for path in (starter_file(home), *files):
            try:
                open_study(home, path)
            except IdeatraceError as error:
                refused.append(str(error))
        present = context.instance.get_dynamic_partitions(str(STUDIES.name))
        new = [name for name in Records(home.records).studies() if name not in present]
        return dg.SensorResult(
            dynamic_partitions_requests=[STUDIES.build_add_request(new)] if new else [],
            skip_reason="\n".join(refused) or (None if new else "Every study file is registered."),
        )

    return register_studies
