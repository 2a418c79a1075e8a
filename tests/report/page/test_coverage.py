import json

import duckdb
import pytest

from ideatrace.report.page import nothing_usable


def said(table, statuses, split="test", state="fresh"):
    warehouse = duckdb.connect()
    warehouse.execute("create table stages as select 's' as study, ? as table_name, ? as state", [table, state])
    warehouse.execute(
        "create table studies as select 's' as study, ? as settings", [json.dumps({"idea_sets": {"cards": 3}})]
    )
    warehouse.execute(
        f"create table {table} as select 's' as study, unnest(?::varchar[]) as status, ? as split", [statuses, split]
    )
    return " ".join(nothing_usable(warehouse, "s"))


@pytest.mark.parametrize("table", ["ideas", "focal_papers", "suggestions", "instances", "cards"])
def test_a_built_table_without_a_usable_row_gives_its_causes(table):
    assert f"is usable: the table {table} has 1 malformed and 2 refused." in said(
        table, ["refused", "malformed", "refused"]
    )
    assert said(table, ["refused", "ok"]) == said(table, [], state="stale") == ""


def test_instances_must_exist_and_cards_need_a_test_instance():
    assert said("instances", []).startswith("There is no instance")
    assert said("instances", ["ok"], "train").startswith("Cards need a test instance")
    assert "instances.labeller" in said("instances", ["short_abstract"])
