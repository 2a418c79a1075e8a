"""Runs a job for the command line, in this process and on the instance that the UI shows."""

import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from ..stages.running.study_run import StudyRun
from ..studies.errors import IdeatraceError
from .definitions import build_definitions
from .hangups import handling
from .instance import open_instance
from .io_manager import PARTITION_TAG

COMMAND_LINE = {"ideatrace/started_from": "command line"}


def execute(run: StudyRun, job: str, tables: Sequence[str] = ()) -> str | None:
    """Why the job failed, if it did. `tables` selects among its assets."""
    # Dagster leaves its own handler of SIGTERM behind.
    with open_instance(run.home) as instance, handling({signal.SIGTERM: signal.getsignal(signal.SIGTERM)}):
        # This process holds the study's lock, so any other unfinished run from a command line was killed.
        unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
        tags = COMMAND_LINE | {PARTITION_TAG: run.study.name}
        for killed in instance.get_runs(dg.RunsFilter(statuses=unfinished, tags=tags)):
            instance.report_run_failed(killed, "Its process was killed.")
        definition = build_definitions(run.home, Path.cwd(), run).resolve_job_def(job)
        result = definition.execute_in_process(
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            instance=instance,
            partition_key=run.study.name,
            asset_selection=[dg.AssetKey(name) for name in tables] or None,
            tags=COMMAND_LINE,
            raise_on_error=False,
        )
    errors = [*_errors(result)]
    if any(error.cls_name == dg.DagsterExecutionInterruptedError.__name__ for error in errors):
        raise KeyboardInterrupt
    if result.success:
        return None
    if not errors:
        return "the run failed; `ideatrace ui` shows its log"
    return errors[0].message.strip().removeprefix(f"{IdeatraceError.__module__}.{IdeatraceError.__name__}: ")


def _errors(result: dg.ExecuteInProcessResult) -> Iterator[Any]:
    """The cause of each failure that Dagster caught: our own message where there is one, and else the root."""
    for event in result.all_events:
        error = getattr(event.event_specific_data, "error", None)
        while error and error.cause and error.cls_name != IdeatraceError.__name__:
            error = error.cause
        if error:
            yield error
