"""One study's rows in the published warehouse, to read or to amend without its working file or its lock."""

import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from ...studies.errors import IdeatraceError
from ..declaration import Table, literal
from ..freshness import Build
from ..home import Home
from ..recipe import Recipe
from ..storage import duckdb_files
from ..working_file import DATABASE, WorkingFile, ensure_exists
from .warehouse import drafting


class PublishedStudy:
    """`working` is a scratch file in which the study's published tables can be seen."""

    def __init__(self, working: WorkingFile) -> None:
        self.working, self._execute = working, working.connection.execute
        query = "select table_name, state, digest, complete from published.stages where study = ?"
        stages = self._execute(query, [working.study]).fetchall()
        self.states: dict[str, str] = {name: state for name, state, _, _ in stages}
        self.built = {name for name, _, digest, _ in stages if digest}
        self.complete = {name for name, _, _, complete in stages if complete}

    def outdated_subjects(self) -> dict[str, bool]:
        """Whether each may be joined to the tables that it was made from."""
        query = "select subject, joinable from published.outdated_subjects where study = ?"
        return dict(self._execute(query, [self.working.study]).fetchall())

    def expose(self, tables: Collection[Table]) -> None:
        for table in tables:
            rows = f"from published.{table.name} where study = {literal(self.working.study)}"
            self._execute(f"create view {table.name} as {rows}")

    def put(self, recipe: Recipe, build: Build, reason: str, complete: bool) -> None:
        """Publish the table that `working` now holds; or none of it, if it failed."""
        name, study = recipe.name, self.working.study
        self._execute(f"delete from published.{name} where study = ?", [study])
        for table in ("stages", "notes"):
            self._execute(f"delete from published.{table} where study = ? and table_name = ?", [study, name])
        self.built.discard(name)
        self.complete.discard(name)
        state = "failed", build.failure, False, 0, None, None
        if not build.failure:
            self.built.add(name)
            self.complete |= {name} if complete else set()
            self._execute(f"insert into published.{name} by name from {DATABASE}.main.{name}")
            for note in dict.fromkeys(build.notes):
                self._execute("insert into published.notes values (?, ?, ?)", [study, name, note])
            state = "fresh", reason, complete, build.rows, build.built_at.replace(tzinfo=None), build.digest
        columns = "study, table_name, subject, stage, state, reason, complete, rows, built_at, digest"
        values = [study, name, recipe.table.subject, recipe.table.stage, *state]
        self._execute(f"insert into published.stages ({columns}) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)


@contextmanager
def reading(home: Home, study: str) -> Iterator[PublishedStudy]:
    if not home.warehouse.exists():
        raise IdeatraceError(f"there is no warehouse at {home.warehouse}; run the study first, or set IDEATRACE_HOME")
    with _scratch(home, study) as working:
        try:
            working.connection.execute(f"attach {literal(str(home.warehouse))} as published (read_only)")
        except duckdb.IOException as error:
            raise IdeatraceError(f"cannot read {home.warehouse}: {error}") from None
        duckdb_files.check_format(working.connection, home.warehouse, "published")
        yield PublishedStudy(working)


@contextmanager
def amending(home: Home, study: str) -> Iterator[PublishedStudy]:
    """As in publishing, a changed copy takes the warehouse's place."""
    with _scratch(home, study) as working, drafting(home, working.connection):
        yield PublishedStudy(working)


@contextmanager
def _scratch(home: Home, study: str) -> Iterator[WorkingFile]:
    with tempfile.TemporaryDirectory() as folder:
        ensure_exists(scratch := Path(folder) / f"{DATABASE}.duckdb")
        with duckdb.connect(scratch, config=duckdb_files.OFFLINE) as connection:
            yield WorkingFile(connection, scratch, study, home.ledger)
