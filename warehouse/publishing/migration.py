"""Brings the warehouse's tables in line with their declarations and with this format. No row or column is lost."""

import json
from collections.abc import Iterator, Sequence

import duckdb

from ..declaration import Table, identifier, literal
from ..records.studies import format_1_pins
from ..storage.formats import FORMAT

# By column: its type, and whether it takes nulls.
_Stored = dict[str, tuple[str, bool]]


def upgrade(connection: duckdb.DuckDBPyConnection, tables: Sequence[Table]) -> None:
    """Of the database `published`, which must be a draft. `tables` are all that are declared."""
    migrate(connection, "published", tables)
    first = "select study from published.studies where published.format_version() = 1"
    for (study,) in connection.execute(first).fetchall():
        from_format_1(connection, study)
    connection.execute(f"create or replace macro published.format_version() as {FORMAT}")


def from_format_1(connection: duckdb.DuckDBPyConnection, study: str) -> None:
    """Format 1's intervals and tests were too sure, and its settings lack the prompts. Its rows stay as they are."""
    connection.execute(
        "update published.stages set state = 'outdated', reason = ? where study = ? and state = 'fresh'",
        ["an earlier release made these tables; run the study again", study],
    )
    [(stored,)] = connection.execute("select settings from published.studies where study = ?", [study]).fetchall()
    settings = json.dumps(json.loads(stored) | format_1_pins().model_dump(), ensure_ascii=False, separators=(",", ":"))
    connection.execute("update published.studies set settings = ? where study = ?", [settings, study])


def migrate(connection: duckdb.DuckDBPyConnection, database: str, tables: Sequence[Table]) -> None:
    query = "select table_name, column_name, data_type, is_nullable from duckdb_columns() where database_name = ?"
    stored: dict[str, _Stored] = {}
    for table, column, type_, nullable in connection.execute(query, [database]).fetchall():
        stored.setdefault(table, {})[column] = (type_, nullable)
    if statements := [change for table in tables for change in _changes(table, database, stored.get(table.name))]:
        connection.execute(";\n".join(["begin", *statements, "commit"]))


def _changes(table: Table, database: str, stored: _Stored | None) -> Iterator[str]:
    """A new column is null for a study until that study runs again, and an old one for studies that run later."""
    if stored is None:
        yield table.ddl(database)
        return
    name = f"{identifier(database)}.main.{table.name}"
    for column in table.columns:
        if column.name not in stored:
            yield f"alter table {name} add column {identifier(column.name)} {column.type}"
            yield f"comment on column {name}.{identifier(column.name)} is {literal(column.description)}"
        elif stored[column.name][0] != column.type:
            yield f"alter table {name} alter column {identifier(column.name)} type {column.type}"
    required = {column.name for column in table.columns if not column.nullable}
    for column, (_, nullable) in stored.items():
        if not nullable and column not in required:
            yield f"alter table {name} alter column {identifier(column)} drop not null"
