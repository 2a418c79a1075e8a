"""A run's life: take the study's lock, open its stores, and publish whatever became of it."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
from dagster_duckdb import DuckDBResource
from filelock import FileLock, Timeout

from ..assets.graph import recipes
from ..report.page import write_report
from ..stages.comparing import check_comparisons
from ..stages.prompt_checks import check_prompts
from ..stages.study_run import StudyRun
from ..studies.schema import Study
from ..warehouse import duckdb_files, publishing
from ..warehouse.activity import Task
from ..warehouse.home import Home
from ..warehouse.ledger import Ledger
from ..warehouse.records import Records
from ..warehouse.working_file import WorkingFile, ensure_exists
from .new_ratings import publish_ratings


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
            records = Records(home.records)
            records.remember_prices(study)
            try:
                yield run
                if all(standing.state in ("fresh", "not asked for") for standing in run.standings().values()):
                    records.mark_finished(study.name)
            finally:
                run.providers.unload()
                run.activity.begin(Task(table="warehouse", doing="publishing, with the report"))
                with publishing.publish(home, run.working, study, path, recipes(), run.publishable()) as warehouse:
                    write_report(warehouse, study.name, home.report(study.name))
                    published(warehouse)
                if run.missed_ratings:
                    publish_ratings(home, study)
                run.activity.begin(None)
