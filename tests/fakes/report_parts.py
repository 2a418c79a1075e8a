"""Parts of a report, and warehouses that have to be migrated before they can have one."""

from fakes.study_tables import all_tables
from ideatrace.report.page.assembly import sections
from ideatrace.warehouse.publishing.migration import migrate, upgrade
from ideatrace.warehouse.tables.runs import RUN_TABLES


def blocks_of(view, *anchors):
    """Those that the page shows in these sections."""
    return [block for section in sections(view) if section.anchor in anchors for block in section.blocks]


def findings_of(view, *writers):
    return [finding for write in writers for finding in write(view)]


def with_every_table(warehouse, database="memory"):
    migrate(warehouse, database, [*all_tables().values(), *RUN_TABLES])
    return warehouse


def from_first_format(warehouse, without=(), then=""):
    """A warehouse in memory as format 1 had it, without some tables and after some statements, and then upgraded."""
    warehouse.execute("attach ':memory:' as published; copy from database memory to published; use published")
    warehouse.execute(f"create macro format_version() as 1; {then}")
    for table in without:
        warehouse.execute(f"drop table {table}; delete from stages where table_name = '{table}'")
    upgrade(warehouse, [*all_tables().values(), *RUN_TABLES])
    return warehouse
