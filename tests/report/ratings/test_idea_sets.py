import json

import altair as alt
import duckdb
import polars as pl

from fakes.card_rows import card_rows
from fakes.rated_sets import mark_rows
from fakes.report_parts import findings_of, with_every_table
from fakes.study_tables import frame
from ideatrace.report.elements.study_view import StudyView
from ideatrace.report.elements.wording import SMALL_JUDGE
from ideatrace.report.ratings.idea_sets import agreement_blocks, agreement_findings, mean_blocks, mean_findings
from ideatrace.stages.ratings.set_agreement import compare_with_people
from ideatrace.stages.ratings.set_marks import mark_means

MEASURED = ("card_distances", "card_impact", "card_similarity", "rated_pair_distances")


def view_of(rows, marks, judge="hf/judge"):
    marks = frame("set_marks", marks)
    tables = {
        "studies": pl.DataFrame({"settings": [json.dumps({"idea_sets": {"judges": [{"model": judge}]}})]}),
        "set_marks": marks,
        "set_mark_means": mark_means(frame("cards", rows["cards"]), marks),
        "set_agreement": compare_with_people(marks, *(frame(name, rows.get(name, [])) for name in MEASURED)),
    }
    warehouse = duckdb.connect()
    for name, table in tables.items():
        warehouse.from_arrow(table.with_columns(study=pl.lit("trial"))).create(name)
    return StudyView(with_every_table(warehouse), "trial")


def blocks(view):
    return [*mean_blocks(view), *agreement_blocks(view)]


def findings(view):
    return findings_of(view, mean_findings, agreement_findings)


def test_the_section_gives_the_tables_numbers_and_warns_of_a_small_judge():
    rows = card_rows()
    view = view_of(rows, marks := mark_rows(rows["cards"]))
    said = {finding.heading: finding.text for finding in findings(view)}
    for row in view["set_mark_means"].filter(statistic="distinct_promising").to_dicts():
        interval = f"({row['low']:.2f} to {row['high']:.2f})"
        assert f"{interval} for {row['generator']} in mode {row['mode']}" in said["People on idea sets"]
    [row] = view["set_agreement"].filter(measure="distance", measured_by="hf/judge", statistic="auc").to_dicts()
    assert f"hf/judge (judged): AUC {row['value']:.2f} ({row['low']:.2f} to" in said["Distance against distinct cards"]
    shown = blocks(view)
    alt.LayerChart.from_dict(shown[1].figures[0].spec)
    assert "other sources" in shown[0].text and shown[-1].warning == SMALL_JUDGE
    assert blocks(view_of(rows, marks, "openai/judge"))[-1].warning is None


def test_without_marks_there_is_no_section_and_with_few_no_interval():
    rows = card_rows(instances=1, failures=0)
    assert blocks(view_of(rows, [])) == findings(view_of(rows, [])) == []
    marks = [row | {"is_current": True} for row in mark_rows(rows["cards"], ["ann"])[:3]]
    shown = blocks(view_of(rows, marks))
    cells = [line[2] for line in shown[0].grids[0].rows]
    assert sum("no interval" in cell for cell in cells) == 1 and sum("undefined" in cell for cell in cells) == 5
