"""Parts of a report, and warehouses that have to be migrated before they can have one."""

from fakes.study_tables import all_tables
from ideatrace.report.page.assembly import SUBJECTS
from ideatrace.warehouse.publishing.migration import migrate, upgrade
from ideatrace.warehouse.tables.runs import RUN_TABLES


def blocks_of(view, *anchors):
    """Those of these sections, in this order, without making the others."""
    sections = [section for subject in SUBJECTS for section in subject.sections.values()]
    return [block for anchor in anchors for name, _, blocks in sections if name == anchor for block in blocks(view)]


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
