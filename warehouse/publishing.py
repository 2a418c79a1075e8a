"""Publishing: a new warehouse.duckdb takes the old one's place whole, so that readers never block a run."""

import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import duckdb
import polars as pl
from filelock import FileLock

from ..studies.errors import IdeatraceError
from ..studies.schema import Study
from . import duckdb_files
from .declaration import Table, literal
from .freshness import Standing
from .home import Home
from .migration import migrate
from .recipe import Recipe
from .records import Records
from .tables.runs import MODEL_REVISIONS, NOTES, RUN_TABLES, STAGES, STUDIES
from .working_file import DATABASE, WorkingFile


def require_publishable(home: Home) -> None:
    """Refuse a warehouse of a newer format before a run spends anything."""
    # One that is absent, or that another program holds for writing, is checked when its copy is opened.
    with suppress(duckdb.IOException), duckdb.connect(config=duckdb_files.OFFLINE) as connection:
        connection.execute(f"attach {literal(str(home.warehouse))} as published (read_only)")
        duckdb_files.check_format(connection, home.warehouse, "published")


@contextmanager
def publish(
    home: Home,
    working: WorkingFile,
    study: Study,
    path: Path,
    recipes: Sequence[Recipe],
    standings: Mapping[str, Standing],
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Replace the study's rows with its fresh tables, and yield a read-only connection to the result."""
    with ExitStack() as stack:
        with FileLock(home.lock("publish")):
            draft = _copy_last(home)
            try:
                with _attached(working.connection, draft, home.warehouse):
                    migrate(working.connection, "published", [*(recipe.table for recipe in recipes), *RUN_TABLES])
                    _replace_changed(working, standings)
                    for table, rows in _describe(home, study, path, recipes, standings):
                        working.connection.register("described", pl.DataFrame(rows, table.schema, orient="row"))
                        _replace(working, table.name, f"select {literal(study.name)} as study, * from described")
                draft.chmod(0o444)
                # Opened before it has its public name, where another program could lock it first.
                published = stack.enter_context(duckdb_files.reading(draft))
                duckdb_files.replace_durably(draft, home.warehouse)
            finally:
                draft.unlink(missing_ok=True)
        yield published


def _copy_last(home: Home) -> Path:
    for leftover in home.internal.glob("publishing-*"):
        leftover.unlink()
    # DuckDB takes a path that this process has open for the same database, so no draft's name returns.
    draft = home.internal / f"publishing-{uuid.uuid4().hex}.duckdb"
    if home.warehouse.exists():
        shutil.copyfile(home.warehouse, draft)
    else:
        duckdb_files.create(draft)
    return draft


@contextmanager
def _attached(connection: duckdb.DuckDBPyConnection, draft: Path, original: Path) -> Iterator[None]:
    try:
        connection.execute(
            f"attach {literal(str(draft))} as published (storage_version '{duckdb_files.STORAGE_VERSION}')"
        )
    except duckdb.IOException:
        raise IdeatraceError(f"{original} is damaged; move it away and run each study to publish it again") from None
    try:
        duckdb_files.check_format(connection, original, "published")
        yield
        connection.execute("checkpoint published")
    finally:
        connection.execute("detach published")


def _replace_changed(working: WorkingFile, standings: Mapping[str, Standing]) -> None:
    query = "select table_name, digest from published.stages where study = ?"
    published = dict(working.connection.execute(query, [working.study]).fetchall())
    for name, standing in standings.items():
        if published.get(name) != (standing.build.digest if standing.build else None):
            _replace(working, name, f"from {DATABASE}.main.{name}" if standing.build else None)


def _replace(working: WorkingFile, table: str, source: str | None) -> None:
    working.connection.execute(f"delete from published.{table} where study = ?", [working.study])
    if source:
        with duckdb_files.sparing(working.connection, table, compress=True):
            working.connection.execute(f"insert into published.{table} by name ({source})")


def _describe(
    home: Home, study: Study, path: Path, recipes: Sequence[Recipe], standings: Mapping[str, Standing]
) -> list[tuple[Table, Sequence[tuple[object, ...]]]]:
    stages, notes = [], []
    for recipe in recipes:
        standing = standings[recipe.name]
        build = standing.build
        built = (build.rows, build.built_at.replace(tzinfo=None), build.digest) if build else (0, None, None)
        stages.append((recipe.name, recipe.stage, standing.state, standing.reason, standing.complete, *built))
        notes += [(recipe.name, note) for note in dict.fromkeys(build.notes if build else ())]
    now = datetime.now(UTC).replace(tzinfo=None)
    return [
        (STUDIES, [(str(path), study.model_dump_json(), version("ideatrace"), now)]),
        (STAGES, stages),
        (NOTES, notes),
        (MODEL_REVISIONS, Records(home.records).revisions(study.name)),
    ]
