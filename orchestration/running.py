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
from ..stages.comparing import check_comparisons
from ..stages.prompt_checks import check_prompts
from ..stages.spending import spend_rows
from ..stages.study_run import StudyRun
from ..studies.errors import IdeatraceError
from ..studies.schema import Study
from ..warehouse import duckdb_files, publishing
from ..warehouse.activity import Task
from ..warehouse.home import Home
from ..warehouse.ledger import Ledger
from ..warehouse.records import Records
from ..warehouse.working_file import WorkingFile, ensure_exists
from .new_ratings import publish_ratings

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
    if path.resolve() == home.imported_study(study.name).resolve():
        raise IdeatraceError(
            f"{study.name} was imported, and a run would replace its tables; copy {path} and give it another name"
        )
    check_prompts(study)
    check_comparisons(study)
    lock = study_lock(home, study.name)
    try:
        held = lock.acquire(timeout=1)
    except Timeout:
        say(f"Waiting for another run of {study.name} to end.")
        held = lock.acquire()
    with held:
        file = home.working_file(study.name)
        ensure_exists(file)
        publishing.require_publishable(home)
        database = DuckDBResource(database=str(file), connection_config=duckdb_files.OFFLINE)
        with database.get_connection() as connection, closing(connection), closing(Ledger(home.ledger)) as ledger:
            connection.execute("set enable_progress_bar = false")
            run = StudyRun(home, study, recipes(), WorkingFile(connection, file, study.name), ledger, watch)
            run.working.mark_begun()
            publishes = True
            try:
                yield run
                standings = run.standings().values()
                if all(standing.state in ("fresh", "not asked for") for standing in standings):
                    run.working.mark_finished(time.time() if all(one.complete for one in standings) else None)
                    Records(home.records).mark_finished(study.name)
            except (KeyboardInterrupt, dg.DagsterExecutionInterruptedError):
                publishes = sum(one.stat().st_size for one in (file, home.warehouse) if one.exists()) < QUICK_BYTES
                if not publishes:
                    say("The warehouse and the report stay as they were before this run.")
                raise
            finally:
                run.providers.unload()
                if publishes:
                    _publish(run, path, published)


def _publish(run: StudyRun, path: Path, published: Callable[[duckdb.DuckDBPyConnection], None]) -> None:
    home, study = run.home, run.study
    run.activity.begin(Task(table="warehouse", doing="publishing"))
    spend = spend_rows(home, study, run.ledger, recipes())
    with publishing.publish(home, run.working, study, path, recipes(), run.publishable(), spend) as warehouse:
        run.activity.begin(Task(table="report", doing="writing"))
        write_report(warehouse, study.name, home.report(study.name))
        published(warehouse)
    if run.missed_ratings:
        publish_ratings(home, study)
    run.activity.begin(None)
