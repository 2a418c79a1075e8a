"""A run's life: take the study's lock, open its stores, and publish whatever became of it."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import dagster as dg
import duckdb
from dagster_duckdb import DuckDBResource
from filelock import FileLock, Timeout

from ..assets.graph import recipes
from ..report.page import write_report
from ..stages.running.study_run import StudyRun, spend_rows
from ..stages.running.upgrades import added_calls, may_cost_more, note_run
from ..studies.schema import Study
from ..warehouse.activity import Task
from ..warehouse.home import Home
from ..warehouse.ledger import Ledger
from ..warehouse.publishing import warehouse as publishing
from ..warehouse.records.studies import Records
from ..warehouse.storage import duckdb_files
from ..warehouse.working_file import WorkingFile, ensure_exists
from .consent import Consent, require_consent
from .new_ratings import publish_ratings
from .terminal import tell

# Publishing copies the warehouse and the new tables. With more than this to copy, an interrupt does not wait for it.
QUICK_BYTES = 300_000_000


def study_lock(home: Home, name: str) -> FileLock:
    """An OS lock, which a killed process gives up at once; a Dagster pool would keep its slot."""
    return FileLock(home.lock(f"study-{name}"), thread_local=False)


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
    lock = study_lock(home, study.name)
    try:
        held = lock.acquire(timeout=1)
    except Timeout:
        say(f"Waiting for another run of {study.name} to end.")
        held = lock.acquire()
    with held:
        file = home.working_file(study.name)
        ensure_exists(file)
        database = DuckDBResource(database=str(file), connection_config=duckdb_files.OFFLINE)
        with database.get_connection() as connection, closing(connection), closing(Ledger(home.ledger)) as ledger:
            connection.execute("set enable_progress_bar = false")
            working = WorkingFile(connection, file, study.name)
            if may_cost_more(home, study, recipes()):
                require_consent(study.name, path, added_calls(home, study, path, recipes(), working, ledger), consent)
            note_run(home, study)
            yield working, ledger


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
