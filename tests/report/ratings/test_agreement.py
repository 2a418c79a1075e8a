import altair as alt
import numpy as np
import polars as pl
import pytest

from fakes.agreement_rows import IDEAS, judged, ranked, rated, shares
from fakes.browser import chromium, visit
from fakes.report_parts import blocks_of, findings
from fakes.study_tables import Analysed, publish
from ideatrace.report.elements.study_view import StudyView
from ideatrace.report.elements.wording import SMALL_JUDGE
from ideatrace.report.page import write_report
from ideatrace.stages.judging.calibration import measure_calibration
from ideatrace.stages.ratings.agreement import compare_judges, compare_people, compare_rankings
from ideatrace.warehouse.tables.judging import CALIBRATION_VERDICTS

MARKUP = "<img src=x onerror=alert(1)>{statistic}"


@pytest.fixture(scope="module")
def warehouse():
    rng = np.random.default_rng(0)
    truth = rng.uniform(1, 5, 40)

    def near():
        return np.clip(truth + rng.normal(0, 0.8, 40), 1, 5).round().tolist()

    metrics, people = ("quality", "clarity", "local_novelty"), ("ann", "bo", MARKUP)
    formats = {
        "openai/large": "json",
        "openai/other": "json",
        "hf/HuggingFaceTB/SmolLM2-135M-Instruct": "probabilities",
    }
    scores = pl.concat(judged(j, near(), metric=m, format=form) for j, form in formats.items() for m in metrics)
    ratings = pl.concat(rated(person, near(), metric=metric) for person in people for metric in metrics)
    parts = [(idea, {"component": name}) for idea in range(12) for name in ("motivation", "approach")]
    attributed = pl.concat(shares(idea, [0.4, 0.3, 0.2, 0.1], proxy=True, **part) for idea, part in parts)
    orders = [[1, 2, None, None], [2, 1, 3, 4], [1, None, 2, None]]
    rankings = pl.concat(ranked(p, idea, orders[rng.integers(3)], **part) for p in people for idea, part in parts)
    about = {"dataset": "labels.csv", "judge": "j", "format": "json", "status": "ok", "label_low": 1, "label_high": 5}
    verdicts = [
        about
        | {"item": n, "metric": metric, "file_items": 40, "label": a, "second_label": b, "score": c, "predicted": c}
        for metric in ("validity", "unaided_novelty")
        for n, (a, b, c) in enumerate(zip(near(), near(), near(), strict=True))
    ]
    full = {
        "judge_agreement": compare_judges(0, IDEAS, scores),
        "human_agreement": compare_people(0, IDEAS, scores, ratings),
        "ranking_agreement": compare_rankings(IDEAS, attributed, rankings),
        "calibration_results": measure_calibration(pl.DataFrame(verdicts, CALIBRATION_VERDICTS.schema)),
    }
    failed = [row | {"status": "malformed", "score": None, "predicted": None} for row in verdicts]
    bare = {
        "judge_agreement": compare_judges(0, IDEAS, pl.concat([judged("a", [1, 2]), judged("b", [None, 2])])),
        "human_agreement": compare_people(0, IDEAS, scores.clear(), pl.concat(rated(p, [3] * 5) for p in people)),
        "ranking_agreement": compare_rankings(IDEAS, attributed.clear(), ranked("ann", 0, [1, None])),
        "calibration_results": measure_calibration(pl.DataFrame(failed, CALIBRATION_VERDICTS.schema)),
    }
    return publish(Analysed(full, "full"), Analysed(bare, "bare"))


def said(warehouse, study):
    return {finding.heading: finding.text for finding in findings(warehouse, study)}


def test_findings_give_the_tables_numbers_with_their_warnings(warehouse):
    view, found = StudyView(warehouse, "full"), said(warehouse, "full")
    [row] = view["judge_agreement"].filter(metric="quality", pooling="all", statistic="icc_a1").to_dicts()
    told = f"{row['value']:.2f} ({row['low']:.2f} to {row['high']:.2f}) for quality (n = 40), so the study cannot tell"
    assert told.replace("-", "−") in found["Judge against judge"]
    assert [heading for heading in found if SMALL_JUDGE in found[heading]] == [
        "Judge against judge",
        "People against judges",
    ]
    assert "by proxy" in found["People's rankings of papers"]
    assert "second rater" in found["Calibration"]


def test_what_is_undefined_is_explained_and_not_drawn(warehouse):
    found = said(warehouse, "bare")
    assert "undefined (the scores do not vary)" in found["People against each other"]
    assert "n = 0, 40 left out" in found["Calibration"]
    blocks = blocks_of(StudyView(warehouse, "bare"), "agreement", "calibration")
    assert [(len(block.figures), bool(block.grids[0].rows)) for block in blocks] == [(0, True)] * 4


def test_every_chart_is_valid_and_draws_without_a_warning(warehouse, tmp_path):
    view = StudyView(warehouse, "full")
    figures = [f for block in blocks_of(view, "agreement", "calibration") for f in block.figures]
    assert [view.has(figure.table) for figure in figures] == [True] * 4
    alt.LayerChart.from_dict(figures[-1].spec)
    write_report(warehouse, "full", tmp_path / "report.html")
    with chromium() as browser:
        seen = visit(browser, (tmp_path / "report.html").as_uri())
        seen.page.wait_for_selector("body[data-charts=drawn]")
        assert seen.page.locator("figure .chart svg").count() == 4
        assert MARKUP in seen.page.inner_text("body")
        assert seen.problems == []
