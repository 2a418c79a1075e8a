"""`ideatrace run`."""

from collections.abc import Sequence

import dagster as dg
import duckdb

from ...report.page import caveats, findings, nothing_usable
from ...stages.running.refreshing import follows, take_new_state
from ...stages.running.study_run import StudyRun
from ...stages.training.study_models import require_trained
from ...studies.errors import IdeatraceError
from ...warehouse.home import Home
from ...warehouse.subjects import STAGES
from ..definitions import JOB
from ..executing import execute
from ..progress import watching
from ..running import running, settle_upgrade
from ..study_files import locate, open_to_run
from ..terminal import show, tell


def run_study(
    home: Home,
    wanted: str | None,
    until: str | None,
    refresh_corpus: bool = False,
    with_findings: bool = True,
    yes: bool = False,
) -> None:
    path = locate(home, wanted)
    study = open_to_run(home, path)
    settle_upgrade(home, study, path, yes)
    if until is None or STAGES.index(until) >= STAGES.index("cards"):
        require_trained(study)
    summary: list[str] = []
    empty: list[str] = []
    again = "run the same command"

    def summarise(warehouse: duckdb.DuckDBPyConnection) -> None:
        summary.extend(f"- {finding.text}" for finding in findings(warehouse, study.name))
        summary.extend(f"Note: {caveat}" for caveat in caveats(warehouse, study.name))
        empty.extend(nothing_usable(warehouse, study.name))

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
    for line in summary if with_findings else ():
        show(line)
    show(f"Warehouse: {home.warehouse}\nReport: {home.report(study.name)}")
    if troubles:
        raise IdeatraceError("\n".join([*troubles, f"The finished calls are kept: {again} to go on."]))
    if empty:
        raise IdeatraceError("\n".join(empty))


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
    failure = execute(run, JOB, tables)
    standings = run.standings()
    troubles = [
        f"{name}: {standing.reason}"
        for name in tables
        if (standing := standings[name]).state == "failed" or (standing.build and standing.build.problems)
    ]
    if failure and not troubles:
        raise IdeatraceError(failure)
    return troubles
