"""What the report says of a citation audit."""

import json
from datetime import date

import altair as alt
import polars as pl
import pytest

from fakes.audit_rows import audit_rows
from fakes.browser import chromium, visit
from fakes.report_parts import blocks_of
from fakes.study_tables import Analysed, all_tables, models, publish
from ideatrace.report.audit.findings import amount, audit_findings, audit_methods
from ideatrace.report.audit.section import bias_blocks, rate_blocks
from ideatrace.report.elements.numbers import percent
from ideatrace.report.elements.study_view import StudyView
from ideatrace.report.page import write_report
from ideatrace.stages.audit.bias import estimate_gaps
from ideatrace.studies.schema import Study


def published(rows, rule="strict"):
    first = Analysed(rows)
    more = {
        "gap_intervals": estimate_gaps(first["gap_samples"].filter(pl.col("run").is_null())),
        "audit_models": [{"model": "hf/a", "cutoff": date(2023, 6, 1)}, {"model": "openai/b"}],
    }
    settings = Study(name="study").model_dump(mode="json") | {"citation_audit": {"rule": rule}}
    own = {*rows, *more, *(name for name, model in models().items() if model.table.subject == "audit")}
    others = [(name, "not asked for", "", True) for name in all_tables() if name not in own]
    return publish(Analysed(rows | more), states=others, settings=json.dumps(settings))


def said(view):
    return {finding.heading: finding for finding in audit_findings(view)}


@pytest.fixture(scope="module")
def warehouse():
    return published(audit_rows(models=("hf/a",)))


def test_the_headline_is_the_studys_rule_and_only_rule_paper_meets_the_published(warehouse):
    view = StudyView(warehouse, "study")
    rates = view["audit_rates"].filter(pl.col("run").is_null(), variant="vanilla", rate="exists", basis="all")
    strict, paper = (rates.filter(rule=rule).row(0, named=True) for rule in ("strict", "paper"))
    finding = said(view)["Suggested references: hf/a, vanilla"]
    assert strict["value"] != paper["value"]
    assert f"index for {percent(strict['value'])} (" in finding.text
    assert f"n = {strict['n']} slots" in finding.text
    assert f"exists: 65% (here {percent(paper['value'])})" in finding.published
    assert "Semantic Scholar" in finding.published
    assert "cut-off of 2023-06-01: 4 of 6" in said(view)["Training cut-offs"].text
    assert "6 papers (1 more could not be read)" in next(audit_methods(view))
    view.settings["citation_audit"]["rule"] = "paper"
    assert f"index for {percent(paper['value'])} (" in said(view)["Suggested references: hf/a, vanilla"].text


def test_every_chart_is_valid_and_is_drawn_in_a_browser(warehouse, tmp_path):
    anchors = ("audit-rates", "audit-bias")
    figures = [figure for block in blocks_of(StudyView(warehouse, "study"), *anchors) for figure in block.figures]
    assert len(figures) == 5
    for figure in figures:
        alt.Chart.from_dict(figure.spec)
    write_report(warehouse, "study", tmp_path / "report.html")
    with chromium() as browser:
        seen = visit(browser, (tmp_path / "report.html").as_uri())
        for anchor in anchors:
            seen.page.locator(f"#{anchor}").scroll_into_view_if_needed()
            seen.page.wait_for_selector(f"#{anchor} svg")
        assert not seen.problems


def test_a_small_index_without_counts_and_no_model_give_warnings_and_the_true_side():
    rows = audit_rows(papers=2, models=())
    rows["audit_works"] = [work | {"citation_count": None} for work in rows["audit_works"]]
    for check in rows["reference_checks"]:
        if (check.get("number") or 0) % 2:
            check |= {"verdict": "not_found", "work_id": None}
    view = StudyView(published(rows), "study")
    text = said(view)["The index's ceiling"].text
    assert all(part in text for part in ("has only", "no citation counts", "fewer than 3 focal papers"))
    drawn = next(bias_blocks(view)).figures[0]
    assert {row[2] for variant in drawn.variants for row in variant.rows} == {"True"}


def test_a_model_that_never_replied_has_no_rate_and_not_a_rate_of_zero():
    rows = audit_rows(papers=3, models=("hf/a",), variants=("vanilla",))
    rows["suggestions"] = [row | {"status": "unavailable"} for row in rows["suggestions"]]
    rows["reference_checks"] = [row for row in rows["reference_checks"] if row["kind"] != "suggested"]
    view = StudyView(published(rows), "study")
    assert said(view)["Suggested references: hf/a, vanilla"].text == (
        f"No rate: n = 0 slots in 0 papers; left out: {len(rows['suggestions'])} in failed calls."
    )
    assert not rate_blocks(view)[0].figures


@pytest.mark.parametrize(
    ("low", "high", "q", "answer"),
    [
        (40, 900, 0.01, "The suggestions are more cited than the true references."),
        (-30, 49, 0.6, "Any gap is smaller than 50 citations."),
        (-40, 310, 0.2, "The study cannot tell whether suggestions are more or less cited than the true references."),
        (5, 310, 0.2, "true references, once the number of models and variants is allowed for."),
        (None, None, None, "true references. No interval: fewer than 5 focal papers."),
    ],
)
def test_a_gap_is_found_or_small_or_cannot_be_told(warehouse, low, high, q, answer):
    view = StudyView(warehouse, "study")
    ends = {name: pl.lit(value, pl.Float64) for name, value in (("low", low), ("high", high), ("q", q))}
    view._tables |= {
        "gap_intervals": view["gap_intervals"].with_columns(**ends, reason=pl.lit("fewer than 5 focal papers")),
        "citation_gaps": view["citation_gaps"].with_columns(gap=45.0, true_median=200.0),
    }
    assert said(view)["Citation gap: hf/a, vanilla"].text.split(" Under rule")[0].endswith(answer)


def test_amounts_keep_their_halves_and_signs():
    assert [amount(value, True) for value in (1326.0, -0.5, 0.0, None)] == ["+1,326", "−0.5", "0", "–"]
