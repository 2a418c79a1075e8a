"""A study's own DuckDB file: its tables, and what each was built from. Users never open it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
from tenacity import retry, retry_if_exception_message, stop_after_delay, wait_fixed

from ..sql import define_macros
from .declaration import Table, literal
from .freshness import Build, Fingerprint
from .rows import Rows
from .storage import duckdb_files
from .vectors import VectorRows, as_stored, holds_vectors, without_vectors

Content = str | pl.DataFrame | Iterable[pl.DataFrame]
DATABASE = "working"
_HELD = "Could not set lock"
_PART = 20_480
_ADDITIONS = """create table if not exists meta.uses (name varchar, key varchar);
create table if not exists meta.finished (complete_at double)"""


@dataclass(frozen=True)
class UsedKeys:
    """The ledger's keys behind a table. Unless its inputs are `whole`, it may again need those that it had before."""

    keys: Collection[str] = ()
    whole: bool = True


def ensure_exists(path: Path) -> None:
    """A damaged file gives way to an empty one, whose tables the run then builds from the ledger."""
    duckdb_files.allow_writing(path.parent)
    if not (path.exists() and is_whole(path)):
        duckdb_files.create(path, "create schema meta; create table meta.builds (name varchar, build varchar)")


@retry(
    retry=retry_if_exception_message(match=f".*{_HELD}"), stop=stop_after_delay(60), wait=wait_fixed(0.5), reraise=True
)
def connect(path: Path) -> duckdb.DuckDBPyConnection:
    """It waits a while for another program that holds the file."""
    ensure_exists(path)
    return duckdb.connect(path, config=duckdb_files.OFFLINE).execute("set enable_progress_bar = false")


def is_whole(path: Path) -> bool:
    """DuckDB checks a block only as it reads it, so every row is read."""
    try:
        with duckdb.connect(config=duckdb_files.OFFLINE) as connection:
            connection.execute(f"set enable_progress_bar = false; attach {literal(str(path))} as checked (read_only)")
            filled = "select schema_name, table_name from duckdb_tables() where estimated_size > 0"
            for schema, name in connection.execute(filled).fetchall():
                with duckdb_files.sparing(connection, name, compress=True):
                    connection.execute(f"select sum(hash(stored)) from checked.{schema}.{name} as stored").fetchall()
    except (duckdb.OutOfMemoryException, duckdb.InterruptException):
        raise
    except duckdb.Error as error:
        # A file that another program holds is whole, and the run waits for it.
        return _HELD in str(error)
    return True


def conform(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """The frame in the table's column order and types. Only a change of width is cast."""
    if set(frame.columns) != set(table.schema):
        raise ValueError(f"{table.name} needs the columns {list(table.schema)}, not {frame.columns}")
    for name, declared in table.schema.items():
        found = frame.schema[name]
        same_kind = (found.is_integer() and declared.is_integer()) or (found.is_float() and declared.is_float())
        if not (found in (declared, pl.Null) or same_kind):
            raise ValueError(f"{table.name}.{name} must be {declared}, not {found}")
    return frame.select(pl.col(name).cast(declared) for name, declared in table.schema.items())


def _stream(frame: pl.DataFrame) -> pa.RecordBatchReader:
    """Arrow copies the text, and DuckDB keeps what was registered until the commit. A stream lets go of each part."""
    parts = (batch for part in frame.iter_slices(_PART) for batch in part.to_arrow().to_batches())
    return pa.RecordBatchReader.from_batches(frame.clear().to_arrow().schema, parts)


class WorkingFile:
    def __init__(self, connection: duckdb.DuckDBPyConnection, path: Path, study: str, ledger: Path) -> None:
        duckdb_files.check_format(connection, path)
        self.connection = connection
        self.study, self._ledger = study, ledger
        connection.execute(_ADDITIONS)
        define_macros(connection)
        stored = connection.execute("select name, build from meta.builds").fetchall()
        self.builds = {name: Build.model_validate_json(build) for name, build in stored}

    def rows(self, table: str) -> Rows:
        return self.vectors(table) if duckdb_files.is_of_vectors(table) else Rows(self.connection, table)

    def vectors(self, table: str) -> VectorRows:
        return VectorRows(self.connection, table, self._ledger)

    def replace(
        self,
        table: Table,
        content: Content,
        fingerprint: Fingerprint,
        problems: list[str],
        notes: list[str],
        uses: UsedKeys | None = None,
    ) -> Build:
        """Store, check and record a table in one transaction. Lazy content may still add problems and notes."""
        if holds_vectors(table) and not isinstance(content, str):
            frames = [content] if isinstance(content, pl.DataFrame) else content
            table, content = as_stored(table), (without_vectors(frame) for frame in frames if len(frame))
        with duckdb_files.sparing(self.connection, table.name, compress=False), self._transaction():
            self.connection.execute(table.ddl(DATABASE, comments=False))
            self._insert(table, content)
            summary = f"select count(*), coalesce(sum(hash(stored)), 0) from {table.name} as stored"
            [(rows, total)] = self.connection.execute(summary).fetchall()
            # An omitted stage's inputs need not exist, and an empty table breaks no rule.
            offenders = {check.name: self._count(check.offenders) if rows else 0 for check in table.checks}
            broken = [
                f"check {check.name} failed on {offenders[check.name]:,} rows: {check.description}"
                for check in table.checks
                if offenders[check.name]
            ]
            build = Build(
                fingerprint=fingerprint,
                built_at=datetime.now(UTC),
                digest=f"{rows}-{total:x}",
                rows=rows,
                failure=" ".join(broken) or None,
                offenders=offenders,
                problems=tuple(problems),
                notes=tuple(notes),
            )
            self._record({table.name: build})
            if uses:
                self._note(table.name, uses.keys, anew=uses.whole and not (problems or broken))
        self.builds[table.name] = build
        return build

    def empty(self, tables: Sequence[tuple[Table, Fingerprint]]) -> None:
        """As `replace` with no rows, for many tables in one transaction."""
        if not tables:
            return
        now = datetime.now(UTC)
        builds = {table.name: Build(fingerprint=made, built_at=now, digest="0-0") for table, made in tables}
        with self._transaction():
            self.connection.execute(";".join(as_stored(table).ddl(DATABASE, comments=False) for table, _ in tables))
            self._record(builds)
            self.connection.execute("delete from meta.uses where list_contains(?::varchar[], name)", [list(builds)])
        self.builds |= builds

    def forget(self, table: str) -> None:
        del self.builds[table]
        self.connection.execute("delete from meta.builds where name = ?", [table])

    def mark_failed(self, table: str, fingerprint: Fingerprint, failure: str) -> None:
        self.builds[table] = Build(fingerprint=fingerprint, built_at=datetime.now(UTC), failure=failure)
        with self._transaction():
            self._record({table: self.builds[table]})

    def mark_begun(self) -> None:
        """A run that stops midway may need results whose keys no table has recorded."""
        self.connection.execute("delete from meta.finished")

    def mark_finished(self, complete_at: float | None) -> None:
        """Every table has been built, so its keys are known. With a time, no call is outstanding either."""
        self.connection.execute("insert into meta.finished values (?)", [complete_at or 0])

    def complete_at(self) -> float | None:
        """When the last run ended, in seconds since 1970; 0 with calls outstanding, and None if it stopped midway."""
        [(at,)] = self.connection.execute("select max(complete_at) from meta.finished").fetchall()
        return at

    def used_keys(self, table: str | None = None) -> list[str]:
        query = "select distinct key from meta.uses where name = coalesce(?, name)"
        return [key for (key,) in self.connection.execute(query, [table]).fetchall()]

    def _note(self, table: str, keys: Collection[str], anew: bool) -> None:
        if anew:
            self.connection.execute("delete from meta.uses where name = ?", [table])
        if keys:
            self.connection.register("used", _stream(pl.DataFrame({"key": list(keys)})))
            known = "select key from meta.uses where name = $1"
            self.connection.execute(
                f"insert into meta.uses select $1, key from used where key not in ({known})", [table]
            )
            self.connection.unregister("used")

    def _insert(self, table: Table, content: Content) -> None:
        if isinstance(content, str):
            self.connection.execute(f"insert into {table.name} by name ({content}\n)")
            return
        for frame in [content] if isinstance(content, pl.DataFrame) else content:
            self.connection.register("batch", _stream(conform(table, frame)))
            self.connection.execute(f"insert into {table.name} by name select ? as study, * from batch", [self.study])
            self.connection.unregister("batch")

    def _count(self, query: str) -> int:
        [(count,)] = self.connection.execute(f"select count(*) from ({query}\n)").fetchall()
        return count

    def _record(self, builds: Mapping[str, Build]) -> None:
        names, texts = list(builds), [build.model_dump_json() for build in builds.values()]
        self.connection.execute("delete from meta.builds where list_contains(?::varchar[], name)", [names])
        self.connection.execute(
            "insert into meta.builds select unnest(?::varchar[]), unnest(?::varchar[])", [names, texts]
        )

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self.connection.begin()
        try:
            yield
        except BaseException:
            self.connection.rollback()
            raise
        self.connection.commit()
