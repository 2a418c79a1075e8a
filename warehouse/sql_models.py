"""The SQL models: one SELECT per `<subject>/<table>.sql`, declared by its header comment.

    -- One row per ...                       the table's description
    -- key: idea_id, scorer                  its key, without `study`
    -- tier: result                          `detail` if it is left out
    -- part: bias                            the branch of its subject, if any
    -- may be empty: decoy_attributions      inputs that a study need not ask for
    -- share: Its part ...; null if ...      one line per column that is not in the glossary
    -- check shares_sum_to_one: The ...      a blocking check,
    --   from attributions where ...         and the query for the rows that break it

An indented line continues the line above. A column may hold nulls only if its description says when.
A view is written in the same way, as `<subject>/views/<view>.sql`.
"""

import pickle
import re
from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import takewhile
from pathlib import Path
from typing import cast, get_args

import duckdb

from ..sql import FOLDER, MACROS, define_macros
from ..studies.errors import IdeatraceError, unknown
from .declaration import GLOSSARY, Check, Column, Table, Tier, identifier
from .fingerprints import file_hash
from .ledger import digest
from .recipe import Recipe
from .user_cache import cached


@dataclass(frozen=True)
class _File:
    path: Path
    description: str
    key: tuple[str, ...]
    docs: dict[str, str]
    rules: tuple[Check, ...]
    query: str
    inputs: tuple[str, ...]
    optional: tuple[str, ...]
    tier: Tier
    part: str | None


def load_models(tables: Iterable[Table], folder: Path = FOLDER) -> list[Recipe]:
    """Every model, after the models that it reads. `tables` are all those that Python builds."""
    return _load(tables, folder.glob("*/*.sql"))


def load_views(tables: Iterable[Table]) -> list[Recipe]:
    """`tables` are all those of the warehouse."""
    return _load(tables, FOLDER.glob("*/views/*.sql"))


def _load(tables: Iterable[Table], paths: Iterable[Path]) -> list[Recipe]:
    declared, paths = {table.name: table for table in tables}, sorted(paths)
    code = (MACROS, *(Path(__file__).with_stem(name) for name in ("sql_models", "declaration", "recipe", "subjects")))
    files = [(path.parts[-3:], file_hash(path)) for path in (*paths, *code)]
    key = digest(duckdb.__version__, files, [table.ddl("", comments=False) for table in declared.values()])
    return pickle.loads(cached(f"sql-{key[:24]}", lambda: pickle.dumps(_models(declared, paths))))


def _models(declared: dict[str, Table], paths: Iterable[Path]) -> list[Recipe]:
    files: dict[str, _File] = {}
    for path in paths:
        if path.stem in declared or path.stem in files:
            raise _mistake(path, f"another table is already called {path.stem}")
        files[path.stem] = _read(path)

    models = []
    settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False, "threads": 1}
    with duckdb.connect(config={**settings}) as connection:
        define_macros(connection)
        for name in declared.keys() & {name for file in files.values() for name in file.inputs}:
            _create(connection, declared[name])
        for file in _in_dependency_order(files, declared):
            table = _describe(connection, file)
            _create(connection, table)
            models.append(Recipe(table, file.query, file.inputs))
    return models


def tables_read(query: str) -> tuple[str, ...]:
    """The scope walk sees a table that a CTE shadows; the plain walk sees the clauses that scopes skip."""
    # The models are mostly read from the cache, which need not wait for these.
    from sqlglot import ParseError, TokenError, exp, parse_one
    from sqlglot.optimizer.scope import traverse_scope

    try:
        tree = parse_one(query, dialect="duckdb")
    except (ParseError, TokenError) as error:
        raise ValueError(error) from None
    scoped = {
        source.name
        for scope in traverse_scope(tree)
        for source in scope.sources.values()
        if isinstance(source, exp.Table)
    }
    plain = {table.name for table in tree.find_all(exp.Table)} - {cte.alias for cte in tree.find_all(exp.CTE)}
    return tuple(sorted((scoped | plain) - {""}))


def _mistake(path: Path, problem: str) -> IdeatraceError:
    return IdeatraceError(f"{path.parent.name}/{path.name}: {problem}")


def _read(path: Path) -> _File:
    lines = path.read_text(encoding="utf-8").splitlines()
    header = list(takewhile(lambda line: line.startswith("--"), lines))
    entries: list[list[str]] = []
    for line in header:
        if line.startswith("--  ") and entries:
            entries[-1].append(line[2:].strip())
        else:
            entries.append([line[2:].strip()])
    if not entries or not entries[0][0].startswith("One row per "):
        raise _mistake(path, 'the header must begin with "-- One row per ..."')

    docs: dict[str, str] = {}
    rules = []
    for first, *rest in entries[1:]:
        match = re.fullmatch(r"(check )?(may be empty|\w+): (.+)", first)
        if not match or match[2] in docs or (match[1] and not rest):
            raise _mistake(path, f'"{first}" is not a new "name: text", nor a check with its query below')
        if match[1]:
            rules.append(Check(match[2], match[3], "\n".join(rest)))
        else:
            docs[match[2]] = " ".join([match[3], *rest])
    if "key" not in docs:
        raise _mistake(path, 'the header needs a line "-- key: column, ..."')
    key = tuple(name.strip() for name in docs.pop("key").split(","))

    query = "\n".join(lines[len(header) :]).strip().removesuffix(";")
    try:
        inputs = tables_read(query)
    except ValueError as error:
        raise _mistake(path, str(error)) from None
    optional = tuple(re.findall(r"\w+", docs.pop("may be empty", "")))
    if unread := [name for name in optional if name not in inputs]:
        raise _mistake(path, f"may be empty: {unknown(unread[0], inputs)}")
    if (tier := docs.pop("tier", "detail")) not in get_args(Tier):
        raise _mistake(path, f"tier: {unknown(tier, get_args(Tier))}")
    part = docs.pop("part", None)
    return _File(path, " ".join(entries[0]), key, docs, tuple(rules), query, inputs, optional, cast(Tier, tier), part)


def _in_dependency_order(files: dict[str, _File], declared: dict[str, Table]) -> list[_File]:
    for file in files.values():
        for name in file.inputs:
            if name not in files and name not in declared:
                raise _mistake(file.path, f"table: {unknown(name, [*files, *declared])}")
    try:
        order = list(TopologicalSorter({name: file.inputs for name, file in files.items()}).static_order())
    except CycleError as error:
        cycle = error.args[1]
        raise _mistake(files[cycle[0]].path, f"depends on itself: {' -> '.join(cycle)}") from None
    return [files[name] for name in order if name in files]


def _create(connection: duckdb.DuckDBPyConnection, table: Table) -> None:
    columns = ", ".join(f"{identifier(column.name)} {column.type}" for column in table.columns)
    connection.execute(f"create table {table.name} ({columns})")


def _describe(connection: duckdb.DuckDBPyConnection, file: _File) -> Table:
    try:
        described = connection.execute(f"describe {file.query}").fetchall()
    except duckdb.Error as error:
        raise _mistake(file.path, str(error)) from None
    if described[0][0] != "study":
        raise _mistake(file.path, "the first column must be study")
    types: dict[str, str] = {row[0]: row[1] for row in described[1:]}
    for name in (*file.key, *file.docs):
        if name not in types:
            raise _mistake(file.path, f"the header names a column that the query lacks: {unknown(name, types)}")

    columns = []
    for name, type_ in types.items():
        if name in file.docs:
            nullable = bool(re.search(r"\bnull\b", file.docs[name], re.IGNORECASE))
            columns.append(Column(name, type_, file.docs[name], nullable))
        elif name not in GLOSSARY:
            raise _mistake(file.path, f'describe the column in the header: "-- {name}: ..."')
        elif GLOSSARY[name].type != type_:
            raise _mistake(file.path, f"{name} is {type_}; cast it to {GLOSSARY[name].type}, as in other tables")
        else:
            columns.append(GLOSSARY[name])

    subject = next(folder.name for folder in file.path.parents if folder.name != "views")
    declared = {"subject": subject, "part": file.part, "tier": file.tier, "optional": file.optional}
    table = Table(file.path.stem, file.description, tuple(columns), file.key, file.rules, **declared)
    try:
        _ = table.schema
    except KeyError as error:
        raise _mistake(file.path, f"tables cannot hold the type {error.args[0]}; cast the column") from None
    return table
