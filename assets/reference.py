"""The table reference in the docs, written from the declarations."""

from ..warehouse.declaration import Table
from ..warehouse.subjects import ANALYSIS, STAGES
from ..warehouse.tables.runs import RUN_TABLES
from .graph import recipes

_INTRODUCTION = """# Tables

Every table is in schema `main` of `warehouse.duckdb`, exists even when empty, and starts with a `study` column, \
which is part of its key. A type marked `?` may be null. `make docs` writes this page from the declarations."""


def table_reference() -> str:
    parts = [_INTRODUCTION]
    for stage in (*STAGES, ANALYSIS):
        parts += [f"## {stage.capitalize()}", *(_entry(r.table) for r in recipes() if r.table.stage == stage)]
    return "\n\n".join([*parts, "## Runs", *map(_entry, RUN_TABLES)])


def _entry(table: Table) -> str:
    key = f" Key: {', '.join(f'`{name}`' for name in table.key)}." if table.key else ""
    checks = "".join(f" Checked: {rule.description}" for rule in table.rules)
    rows = [
        f"| `{c.name}` | {c.type}{'?' * c.nullable} | {c.description.replace('|', '&#124;')} |"
        for c in table.own_columns
    ]
    heading = [f"### `{table.name}`", "", table.description + key + checks, ""]
    return "\n".join([*heading, "| Column | Type | Meaning |", "|---|---|---|", *rows])


if __name__ == "__main__":
    print(table_reference())
