from types import SimpleNamespace

import polars as pl
import pytest

from fakes.study_tables import all_tables
from ideatrace.stages.running.usable_rows import nothing_usable
from ideatrace.warehouse.rows import FrameRows


def said(table, statuses, split="test"):
    rows = pl.DataFrame({"status": statuses}, {"status": pl.String}).with_columns(split=pl.lit(split))
    rows = rows.with_columns(generator=pl.lit("g"))
    return nothing_usable(SimpleNamespace(idea_sets=True), all_tables()[table], FrameRows(table, lambda: rows))


@pytest.mark.parametrize("table", ["ideas", "focal_papers", "suggestions", "instances", "cards"])
def test_a_built_table_without_a_usable_row_gives_its_causes(table):
    assert f"is usable: the table {table} has 1 malformed, 2 refused." in said(
        table, ["refused", "malformed", "refused"]
    )
    assert said(table, ["refused", "ok"]) is None


def test_instances_must_exist_and_cards_need_a_test_instance():
    assert said("instances", []).startswith("There is no instance")
    assert said("instances", ["ok"], "train").startswith("Cards need a test instance")
    assert "instances.labeller" in said("instances", ["short_abstract"])
