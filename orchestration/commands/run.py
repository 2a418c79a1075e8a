"""`ideatrace run`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import dagster as dg
import duckdb

from ...report.findings import caveats, findings
from ...stages.refreshing import follows, take_new_state
from ...stages.study_run import StudyRun
from ...studies.errors import IdeatraceError
from ...warehouse.home import Home
from ..definitions import JOB, build_definitions
from ..instance import open_instance
from ..io_manager import PARTITION_TAG
from ..progress import watching
from ..running import running
from ..study_files import locate, open_study
from ..terminal import show, tell

COMMAND_LINE = {"ideatrace/started_from": "command line"}


def run_study(home: Home, wanted: str | None, until: str | None, refresh_corpus: bool = False) -> None:
    path = locate(home, wanted)
    study = open_study(home, path)
    summary: list[str] = []
    again = "run the same command"

    def summarise(warehouse: duckdb.DuckDBPyConnection) -> None:
        summary.extend(f"- {finding.text}" for finding in findings(warehouse, study.name))
        summary.extend(f"Note: {caveat}" for caveat in caveats(warehouse, study.name))

    try:
        with watching() as watch, running(home, study, path.resolve(), tell, watch, summarise) as run:
            if refresh_corpus:
                take_new_state(run, within_budget=False)
                again = "run it without --refresh-corpus"
            troubles = [] if refresh_corpus or until else _follow(run)
            run.leave_empty()
            due = run.freshness.due(run.working.builds, until)
            troubles += _materialize(run, due) if due else []
    except (KeyboardInterrupt, dg.DagsterExecutionInterruptedError):
        tell(f"Stopped. The finished calls are kept: {again} to go on.")
        raise SystemExit(130) from None
    for line in summary:
        show(line)
    show(f"Warehouse: {home.warehouse}\nReport: {home.report(study.name)}")
    if troubles:
        raise IdeatraceError("\n".join([*troubles, f"The finished calls are kept: {again} to go on."]))


def _follow(run: StudyRun) -> list[str]:
    """Why a study that follows the library could not. The run then goes on with the corpus that it has."""
    if follows(run.home, run.study):
        try:
            take_new_state(run, within_budget=True)
        except IdeatraceError as error:
            return [str(error)]
    return []


def _materialize(run: StudyRun, tables: Sequence[str]) -> list[str]:
    """Run the assets, and return what kept any of them from being complete."""
    with open_instance(run.home) as instance:
        # This process holds the study's lock, so any other unfinished run from a command line was killed.
        unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
        tags = COMMAND_LINE | {PARTITION_TAG: run.study.name}
        for killed in instance.get_runs(dg.RunsFilter(statuses=unfinished, tags=tags)):
            instance.report_run_failed(killed, "Its process was killed.")
        job = build_definitions(run.home, Path.cwd(), run).resolve_job_def(JOB)
        result = job.execute_in_process(
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            instance=instance,
            partition_key=run.study.name,
            asset_selection=[dg.AssetKey(name) for name in tables],
            tags=COMMAND_LINE,
            raise_on_error=False,
        )
    errors = [*_errors(result)]
    if any(error.cls_name == dg.DagsterExecutionInterruptedError.__name__ for error in errors):
        raise KeyboardInterrupt
    standings = run.standings()
    troubles = [
        f"{name}: {standing.reason}"
        for name in tables
        if (standing := standings[name]).state == "failed" or (standing.build and standing.build.problems)
    ]
    if not result.success and not troubles:
        raise IdeatraceError(errors[0].message.strip() if errors else "the run failed; `ideatrace ui` shows its log")
    return troubles


def _errors(result: dg.ExecuteInProcessResult) -> Iterator[Any]:
    """The root cause of each failure that Dagster caught."""
    for event in result.all_events:
        error = getattr(event.event_specific_data, "error", None)
        while error and error.cause:
            error = error.cause
        if error:
            yield error
