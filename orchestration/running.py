"""A run's life: take the study's lock, ask for any calls that an upgrade has added, and publish what became of it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

import dagster as dg
import duckdb
from dagster_duckdb import DuckDBResource

from ..assets.graph import recipes
from ..report.page import write_report
from ..stages.running.study_run import StudyRun, spend_rows
from ..stages.running.upgrades import AddedCalls, added_calls, may_cost_more, note_run
from ..studies.errors import IdeatraceError, counted
from ..studies.schema import Study
from ..studies.shared_files import in_turn
from ..warehouse.activity import Task
from ..warehouse.home import Home
from ..warehouse.ledger import Ledger
from ..warehouse.publishing import warehouse as publishing
from ..warehouse.records.studies import Records
from ..warehouse.storage import duckdb_files
from ..warehouse.working_file import WorkingFile, ensure_exists
from .locks import study_lock
from .new_ratings import publish_ratings
from .terminal import agrees, tell

# Publishing copies the warehouse and the new tables. With more than this to copy, an interrupt does not wait for it.
QUICK_BYTES = 300_000_000
Consent = Literal["given", "ask", "none"]


@contextmanager
def running(
    home: Home,
    study: Study,
    path: Path,
    say: Callable[[str], None],
    watch: Callable[[Task | None], None] = lambda task: None,
    published: Callable[[duckdb.DuckDBPyConnection], None] = lambda connection: None,
) -> Iterator[StudyRun]:
    """On leaving, also after a failure, publishes the study, writes its report and calls `published`."""
    with _opened(home, study, path, say, "none") as (working, ledger):
        run = StudyRun(home, study, recipes(), working, ledger, watch)
        run.working.mark_begun()
        publishes = True
        try:
            yield run
            standings = run.standings().values()
            if all(standing.state in ("fresh", "not asked for") for standing in standings):
                run.working.mark_finished(time.time() if all(one.complete for one in standings) else None)
                Records(home.records).mark_finished(study.name)
        except (KeyboardInterrupt, dg.DagsterExecutionInterruptedError):
            files = (home.working_file(study.name), home.warehouse)
            publishes = sum(one.stat().st_size for one in files if one.exists()) < QUICK_BYTES
            if not publishes:
                say("The warehouse and the report stay as they were before this run.")
            raise
        finally:
            run.unload_models()
            if publishes:
                _publish(run, path, published)


def settle_upgrade(home: Home, study: Study, path: Path, yes: bool = False) -> None:
    """Asks for the calls that an upgrade has added, which `running` would refuse."""
    if may_cost_more(home, study, recipes()):
        with _opened(home, study, path.resolve(), tell, "given" if yes else "ask"):
            pass


@contextmanager
def _opened(
    home: Home, study: Study, path: Path, say: Callable[[str], None], consent: Consent
) -> Iterator[tuple[WorkingFile, Ledger]]:
    """Under the study's lock, and with consent to any calls that an upgrade has added."""
    with in_turn(study_lock(home, study.name), lambda: say(f"Waiting for another run of {study.name} to end."), 1):
        file = home.working_file(study.name)
        ensure_exists(file)
        database = DuckDBResource(database=str(file), connection_config=duckdb_files.OFFLINE)
        with database.get_connection() as connection, closing(connection), closing(Ledger(home.ledger)) as ledger:
            connection.execute("set enable_progress_bar = false")
            working = WorkingFile(connection, file, study.name)
            if may_cost_more(home, study, recipes()):
                _require_consent(study.name, path, added_calls(home, study, path, recipes(), working, ledger), consent)
            note_run(home, study)
            yield working, ledger


def _require_consent(name: str, path: Path, added: AddedCalls, consent: Consent) -> None:
    """Only a person at a terminal is asked."""
    if not (added.costs or added.unknown or added.agent_runs):
        return
    notice = f"ideatrace has changed since {name} last ran, and {_explained(added)}"
    if consent == "given":
        tell(notice)
        return
    if consent == "ask" and sys.stdin.isatty():
        tell(notice)
        if agrees("Go on?"):
            return
        notice = f"{name} was not run."
    raise IdeatraceError(
        f"{notice}\nNothing was paid for, and the published results stay as they are. "
        f"To agree: ideatrace run {path} --yes"
    )


def _explained(added: AddedCalls) -> str:
    if added.unknown:
        return f"it cannot tell whether that adds paid calls: {added.unknown}"
    lines = ["its results now need calls that it has not made before. CHANGELOG.md says what was corrected."]
    for one in added.costs:
        cost = "which has no `price`" if one.cost is None else f"for about {one.cost:,.4f}"
        lines.append(f"  {one.table}: {counted(one.calls, 'call')} to {one.model}, {cost}")
    if added.agent_runs:
        lines.append(f"  executions: {counted(added.agent_runs, 'failed run')} of the coding agent, at its own cost")
    if added.edited:
        lines.append("If you have edited the study file since, the calls for that are among them.")
    return "\n".join(lines)


def _publish(run: StudyRun, path: Path, published: Callable[[duckdb.DuckDBPyConnection], None]) -> None:
    home, study = run.home, run.study
    run.activity.begin(Task(table="warehouse", doing="publishing"))
    spend = spend_rows(study, run.ledger, recipes())
    with publishing.publish(home, run.working, study, path, recipes(), run.publishable(), spend) as warehouse:
        run.activity.begin(Task(table="report", doing="writing"))
        write_report(warehouse, study.name, home.report(study.name))
        published(warehouse)
    if run.missed_ratings:
        publish_ratings(home, study)
    run.activity.begin(None)
