"""The report on idea sets shows its tables' numbers, warns where it must, and has no empty sections."""

from functools import cache

import polars as pl
import pytest

from fakes.browser import chromium, visit
from fakes.card_rows import EMBEDDER, JUDGES, SKILL, card_rows
from fakes.report_parts import caveats, findings, render_report
from fakes.study_tables import Analysed, publish
from ideatrace.report.elements.numbers import number, percent
from ideatrace.report.elements.study_view import StudyView
from ideatrace.report.elements.wording import SMALL_JUDGE, conclusion
from ideatrace.report.idea_sets.leaderboard import STAND_IN
from ideatrace.report.page import write_report
from ideatrace.report.page.parts import methods_paragraph, sections
from ideatrace.studies.schema import Study

MARKUP = """</script><img src=x onerror=alert(1)>"'{a}"""
SETTINGS = Study.model_validate(
    {"name": "study", "embedder": EMBEDDER, "instances": {"files": [__file__]}}
    | {"idea_sets": {"generators": list(SKILL), "judges": list(JUDGES)}}
).model_dump_json()


def published(rows):
    return publish(Analysed(rows), settings=SETTINGS)


@cache
def warehouse():
    return published(card_rows())


def test_a_study_of_idea_sets_alone_says_nothing_of_ideas():
    anchors = [section.anchor for section in sections(StudyView(warehouse(), "study"))]
    assert anchors == ["leaderboard", "kinds", "impact-checks", "example-sets"]
    found = findings(warehouse(), "study")
    assert found[0].text == "Of 14 instances, 14 are usable (14 test), 12 of them with a gold card."
    assert not any("no ideas" in finding.text for finding in found)
    methods = methods_paragraph(StudyView(warehouse(), "study"))
    assert "14 instances" in methods and "γ = 0.9" in methods and "came from hf/judge, which also evaluated" in methods


def test_the_tables_rank_the_entries_and_give_each_its_failures():
    view = StudyView(warehouse(), "study")
    board = view["leaderboard"].filter(pl.col("place").is_null(), pl.col("domain").is_null())
    failed = {
        (g, mode): share for g, mode, share in board.filter(measure="failed")["generator", "mode", "value"].rows()
    }
    ranked = board.filter(measured_by="openai/judge", measure="utility_with_failures").sort("value", descending=True)
    [block] = [block for block in sections(view)[0].blocks if block.heading == "As judged by openai/judge"]
    assert [row[:4] for row in block.grids[0].rows] == [
        [
            *(entry := (row["generator"], row["mode"])),
            percent(failed[entry]),
            f"{number(row['value'], 3)}\n{number(row['low'], 3)} to {number(row['high'], 3)}\n"
            f"n {row['instances']}, {row['left_out']} out",
        ]
        for row in ranked.to_dicts()
    ]
    scatter = block.figures[1]
    drawn = [dict(zip(scatter.columns, row, strict=True)) for row in scatter.variants[0].rows]
    for column, measure in (("value", "utility"), ("grounded", "grounding")):
        stored = board.filter(measured_by="openai/judge", measure=measure)["generator", "mode", "value"].rows()
        expected = {(generator, mode): value for generator, mode, value in stored}
        assert {(row["generator"], row["mode"]): row[column] for row in drawn} == pytest.approx(expected, abs=1e-6)


def test_warnings_stand_in_the_findings_over_the_tables_and_in_every_chart():
    warned = [finding.text for finding in findings(warehouse(), "study") if finding.heading == "Not independent"]
    assert [text.split()[3] for text in warned] == ["hf/judge", EMBEDDER]
    trained = "on which hf/trained was trained"
    expected = {"hf/judge": [trained, SMALL_JUDGE], "openai/judge": [], EMBEDDER: [trained, STAND_IN]}
    for block in sections(StudyView(warehouse(), "study"))[0].blocks[1:4]:
        subtitles = [" ".join(variant.subtitle) for figure in block.figures for variant in figure.variants]
        wanted = expected.pop(block.heading.split()[-1])
        for text in (block.warning or "", *subtitles):
            assert [warning for warning in (trained, SMALL_JUDGE, STAND_IN) if warning in text] == wanted
    notes = caveats(warehouse(), "study")
    lost = len(StudyView(warehouse(), "study")["card_impact"].filter(judge="hf/judge", status="malformed"))
    assert any(note.startswith(f"Impact verdicts left out from hf/judge: {lost} of") for note in notes)
    assert "Grounding by attribution for openai/closed shows what the proxy hf/base depends on." in notes


def test_a_judge_that_goes_by_the_order_gives_no_utility_and_the_report_says_why():
    rows = card_rows(instances=5, judges=JUDGES[1:])
    rows["card_impact"] = [row | {"status": "ok", "wins": row["shown"] == "first"} for row in rows["card_impact"]]
    view = StudyView(connection := published(rows), "study")
    said = [finding.text for finding in findings(connection, "study") if "openai/judge" in finding.text][1:]
    assert said[0].startswith("Warning: The order in which two cards are shown decides the verdicts of openai/judge")
    assert said[1].startswith("As judged by openai/judge, distance") and not any("tility" in text for text in said[1:])
    assert said[-1].endswith("so the order decides its verdicts.") and "cannot tell" not in said[-1]
    [block] = [block for block in sections(view)[0].blocks if block.heading == "As judged by openai/judge"]
    assert "Use another judge" in block.warning and "so we discarded them" in methods_paragraph(view)
    assert not any("tility" in variant.title for figure in block.figures for variant in figure.variants)


@pytest.mark.parametrize(
    ("low", "high", "q", "answer"),
    [
        (0.01, 0.3, 0.04, "higher"),
        (-0.3, -0.01, 0.04, "lower"),
        (-0.04, 0.03, 0.7, "any difference is smaller than 0.05"),
        (-0.04, 0.2, 0.3, "the study cannot tell whether there is any difference"),
        (0.01, 0.3, 0.2, "the study cannot tell whether there is any difference"),
    ],
)
def test_a_finding_gives_one_of_three_answers(low, high, q, answer):
    row = {"low": low, "high": high, "q": q}
    assert conclusion(row, (low + high) / 2, ("lower", "higher", "difference"), 0.05) == answer


def outage():
    """Every judge and embedder was down."""
    rows = card_rows(instances=2)
    blank = dict.fromkeys(("wins", "similarity", "distance", "grounding", "label")) | {"status": "unavailable"}
    kept = ("instances", "cards", "card_generators")
    return {table: own if table in kept else [row | blank for row in own] for table, own in rows.items()}


@pytest.mark.parametrize(
    ("rows", "anchors"),
    [
        (lambda: card_rows(instances=1, failures=0, judges=()), ["leaderboard", "example-sets"]),
        (lambda: card_rows(instances=2, failures=1), ["leaderboard", "kinds"]),
        (outage, ["leaderboard", "impact-checks", "example-sets"]),
        (lambda: {"instances": card_rows(instances=2)["instances"]}, []),
    ],
    ids=["no judge", "no card", "outage", "instances alone"],
)
def test_a_thin_study_still_has_a_report(rows, anchors):
    thin = published(rows())
    assert [section.anchor for section in sections(StudyView(thin, "study"))] == anchors
    text = render_report(thin, "study").partition("<script")[0]
    assert "Of 2 instances" in text or "Of 1 instance, 1 is usable" in text
    assert not any(word in text for word in ("None<", "None,", " nan", "no ideas"))


def test_the_page_draws_at_a_phones_width_and_models_text_stays_text(tmp_path):
    write_report(published(card_rows(taint=MARKUP, judges=JUDGES[:1])), "study", tmp_path / "study.html")
    with chromium() as browser:
        seen = visit(browser, (tmp_path / "study.html").as_uri(), width=390)
        seen.page.wait_for_selector("body[data-charts=drawn]")
        assert seen.page.locator(".chart > svg").count() == seen.page.locator("figure").count() == 9
        assert MARKUP in seen.page.locator("#example-sets").inner_text()
        assert seen.page.locator("img").count() == 0
        assert seen.page.evaluate("document.documentElement.scrollWidth") == 390
        assert seen.problems == []


def test_an_axis_of_equal_values_gives_that_value(tmp_path):
    # Too few for intervals, which would widen the axis.
    rows = card_rows(instances=4, failures=0, judges=JUDGES[:1])
    rows["card_similarity"] = [row | {"similarity": 0.625} for row in rows["card_similarity"]]
    write_report(published(rows), "study", tmp_path / "study.html")
    with chromium() as browser:
        page = visit(browser, (tmp_path / "study.html").as_uri()).page
        page.wait_for_selector("body[data-charts=drawn]")
        figure = page.locator("figure", has_text="Similarity to gold by place")
        labels = figure.locator(".role-axis-label text").all_text_contents()
    assert [label for label in labels if not label.startswith("Card")] == ["0.625"]
