"""Publishing: a new warehouse.duckdb takes the old one's place whole, so that readers never block a run."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
from filelock import FileLock

from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from ...studies.pins import Pins
from ...studies.schema import Study
from ..declaration import Table, identifier, literal
from ..fingerprints import package_versions
from ..freshness import Standing
from ..home import Home
from ..recipe import Recipe
from ..records.studies import Records
from ..storage import duckdb_files
from ..storage.formats import FORMAT
from ..tables.runs import MODEL_REVISIONS, NOTES, RUN_TABLES, SPEND, STAGES, STUDIES
from ..working_file import DATABASE, WorkingFile
from .migration import upgrade


def require_publishable(home: Home) -> int:
    """The warehouse's format. A newer one is refused, before a run spends anything."""
    # One that is absent, or that another program holds for writing, is checked when its copy is opened.
    with suppress(duckdb.IOException), duckdb.connect(config=duckdb_files.OFFLINE) as connection:
        connection.execute(f"attach {literal(str(home.warehouse))} as published (read_only)")
        return duckdb_files.check_format(connection, home.warehouse, "published")
    return FORMAT


def upgrade_warehouse(home: Home, recipes: Callable[[], Sequence[Recipe]]) -> None:
    """For a command that reads tables which an earlier format lacks. A current warehouse is not copied or locked."""
    if require_publishable(home) < FORMAT:
        with drafting(home) as connection:
            upgrade(connection, [*(recipe.table for recipe in recipes()), *RUN_TABLES])


@contextmanager
def publish(
    home: Home,
    working: WorkingFile,
    study: Study,
    path: Path,
    recipes: Sequence[Recipe],
    standings: Mapping[str, Standing],
    spend: Iterable[tuple[object, ...]] = (),
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Replace the study's rows with its fresh tables, and yield a read-only connection to the result."""
    with ExitStack() as stack:
        readers: list[duckdb.DuckDBPyConnection] = []

        def open_reader(draft: Path) -> None:
            # Before it has its public name, where another program could lock it first.
            readers.append(stack.enter_context(duckdb_files.reading(draft)))

        with drafting(home, working.connection, finished=open_reader):
            upgrade(working.connection, [*(recipe.table for recipe in recipes), *RUN_TABLES])
            _replace_changed(working, standings)
            for table, rows in [*_describe(home, study, path, recipes, standings), (SPEND, list(spend))]:
                working.connection.register("described", pl.DataFrame(rows, table.schema, orient="row"))
                _replace(working, table.name, f"select {literal(study.name)} as study, * from described")
        yield readers[0]


@contextmanager
def drafting(
    home: Home,
    connection: duckdb.DuckDBPyConnection | None = None,
    copied: bool = True,
    finished: Callable[[Path], None] = lambda draft: None,
) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database `published` on this connection or a new one, which then takes the warehouse's place.

    It begins as the warehouse's copy, or empty. `finished` is given its file just before the change.
    """
    with (
        FileLock(home.lock("publish")),
        duckdb_files.replacing_database(home.warehouse, home.internal / "publishing") as draft,
    ):
        shutil.copyfile(home.warehouse, draft) if copied and home.warehouse.exists() else duckdb_files.create(draft)
        with ExitStack() as stack:
            if connection is None:
                connection = stack.enter_context(duckdb.connect(config=duckdb_files.OFFLINE))
                connection.execute(f"set temp_directory = {literal(f'{draft}.tmp')}; set enable_progress_bar = false")
            options = f"storage_version '{duckdb_files.STORAGE_VERSION}'"
            try:
                connection.execute(f"attach {literal(str(draft))} as published ({options})")
            except duckdb.IOException:
                advice = "move it away and run each study to publish it again"
                raise IdeatraceError(f"{home.warehouse} is damaged; {advice}") from None
            stack.callback(connection.execute, "detach published")
            duckdb_files.check_format(connection, home.warehouse, "published")
            yield connection
            connection.execute("checkpoint published")
        draft.chmod(0o444)
        finished(draft)


def withdraw(home: Home, study: str) -> None:
    """The others' rows go to a new file, since DuckDB gives back no space and would leave the deleted rows in it."""
    with drafting(home, copied=False) as connection:
        connection.execute(f"attach {literal(str(home.warehouse))} as last (read_only)")
        duckdb_files.check_format(connection, home.warehouse, "last")
        connection.execute("drop macro published.format_version; copy from database last to published (schema)")
        query = "select table_name from duckdb_tables() where database_name = 'last' and schema_name = 'main'"
        of_studies = duckdb_files.study_tables(connection, "last")
        for (name,) in connection.execute(query).fetchall():
            others = f"where study is distinct from {literal(study)}" * (name in of_studies)
            with duckdb_files.sparing(connection, name, compress=True):
                connection.execute(f"insert into published.{identifier(name)} from last.{identifier(name)} {others}")


def _replace_changed(working: WorkingFile, standings: Mapping[str, Standing]) -> None:
    query = "select table_name, digest from published.stages where study = ?"
    published = dict(working.connection.execute(query, [working.study]).fetchall())
    for name, standing in standings.items():
        if published.get(name) != (standing.build.digest if standing.build else None):
            _replace(working, name, f"from {DATABASE}.main.{name}" if standing.build and standing.build.rows else None)


def _replace(working: WorkingFile, table: str, source: str | None) -> None:
    working.connection.execute(f"delete from published.{table} where study = ?", [working.study])
    if source:
        with duckdb_files.sparing(working.connection, table, compress=True):
            working.connection.execute(f"insert into published.{table} by name ({source})")


def _settings(home: Home, study: Study) -> str:
    """As they were used: with each local model's precision, and with all that the study has pinned."""
    records = Records(home.records)
    dtypes, pins = records.dtypes(study.name), records.pins(study.name) or Pins()

    def with_dtype(section: dict[str, Any]) -> dict[str, Any]:
        is_model = section.keys() == ModelSpec.model_fields.keys()
        return section | {"dtype": section["dtype"] or dtypes.get(section["model"])} if is_model else section

    settings = json.loads(study.model_dump_json(), object_hook=with_dtype)
    pinned = pins.model_dump() | {"dtypes": dtypes, "own_templates": _own_templates(study)}
    return json.dumps(settings | pinned, ensure_ascii=False, separators=(",", ":"))


def _own_templates(study: Study) -> dict[str, str]:
    """The text of each of the user's templates, by its path."""
    rubrics = study.judging.rubrics if study.judging else ()
    files = [*(file for _, file in study.prompts), *(rubric.template for rubric in rubrics)]
    return {str(file): file.read_text("utf-8-sig", "replace") for file in files if file and file.is_file()}


def _describe(
    home: Home, study: Study, path: Path, recipes: Sequence[Recipe], standings: Mapping[str, Standing]
) -> list[tuple[Table, Sequence[tuple[object, ...]]]]:
    stages, notes = [], []
    for recipe in recipes:
        standing = standings[recipe.name]
        build = standing.build
        built = (build.rows, build.built_at.replace(tzinfo=None), build.digest) if build else (0, None, None)
        stages.append((recipe.name, recipe.table.stage, standing.state, standing.reason, standing.complete, *built))
        notes += [(recipe.name, note) for note in dict.fromkeys(build.notes if build else ())]
    now = datetime.now(UTC).replace(tzinfo=None)
    return [
        (STUDIES, [(str(path), _settings(home, study), version("ideatrace"), now, json.dumps(package_versions()))]),
        (STAGES, stages),
        (NOTES, notes),
        (MODEL_REVISIONS, Records(home.records).revisions(study.name)),
    ]
