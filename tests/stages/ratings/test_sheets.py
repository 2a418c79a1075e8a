import csv
import os
import re
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakes.lab import Lab
from fakes.rated_study import SECRET, filled, publish_rows, read_rows, study_rows, write_rows
from ideatrace.stages.ratings.pages import assign
from ideatrace.stages.ratings.sheets import export_sheet, import_sheet
from ideatrace.studies.errors import IdeatraceError
from ideatrace.warehouse.records.ratings import Answer, RatingRows, Ratings

QUESTIONS = 4 * 4 + 4 + 2 + 2 * 4


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("study"))
    return assign(lab.home, publish_rows(lab, study_rows(text='Größe, "quoted";\nand more'))).pages("May 2")


@pytest.fixture
def ratings(lab):
    """No warehouse stands beside these records: a sheet comes back whatever has become of the study."""
    return Ratings(lab.home.records, "trial")


@pytest.fixture
def rows(lab, ratings, pages):
    assert export_sheet(ratings, pages, "May 2", lab.folder / "blank.csv") == QUESTIONS
    return read_rows(lab.folder / "blank.csv")


def standing(ratings):
    return {(answer.rater, answer.page.code, answer.question): answer.value for answer in ratings.latest()}


def expected(pages):
    return {
        ("May 2", page.code, question): 3 if page.task.scale else (page.papers[1].paper_id, page.papers[0].paper_id)
        for page in pages
        for question in page.task.questions
    }


def test_a_sheet_is_blind_and_marked_as_utf8(lab, rows):
    content = (lab.folder / "blank.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbfcode,") and content.count(b"\r\n") == QUESTIONS + 1
    assert SECRET.encode() not in content and rows[0]["approach"] == 'Approach: Größe, "quoted"; and more'


@given(st.lists(st.sampled_from([*'=+-@;,"\t\r\n\0 ', "1E5", "SUM(A1)", "3/4", "x" * 40_000]), max_size=8).map("".join))
def test_no_text_starts_a_formula_or_a_number_under_either_list_separator(tmp_path_factory, pages, text):
    folder = tmp_path_factory.mktemp("sheet")
    paper = pages[-1].papers[0].model_copy(update={"title": text, "abstract": text})
    page = pages[-1].model_copy(update={"topic": text, "fields": (("response", text),), "papers": (paper,)})
    export_sheet(Ratings(folder / "records.sqlite", "trial"), [page], "7", folder / "sheet.csv")
    lines = (folder / "sheet.csv").read_text(encoding="utf-8-sig").splitlines()
    cells = [cell for row in csv.reader(lines) for cell in row if cell]
    assert all(re.match(r"[A-Za-z\[]", cell) and len(cell) < 32_767 for cell in cells)
    assert not any(re.match(r'[\s"]*[=+\-@]', piece) for line in lines for piece in line.split(";"))


@pytest.mark.parametrize(
    "save",
    [
        lambda path, rows: write_rows(path, filled(rows)),
        lambda path, rows: write_rows(path, filled(rows, "3,0", "b;a"), ";", "My ratings;;\r\n\r\n", "utf-8-sig"),
        lambda path, rows: write_rows(path, filled(rows, " 3.0 ", "BA"), "\t", encoding="utf-16"),
        lambda path, rows: write_rows(path, [dict(reversed(r.items())) for r in filled(rows, "3", "B > A")][::-1]),
        lambda path, rows: write_rows(path, filled(rows + rows)),
    ],
)
def test_a_sheet_means_the_same_however_it_was_saved(lab, ratings, pages, rows, save):
    assert import_sheet(ratings, save(lab.folder / "back.csv", rows)).new == QUESTIONS
    assert standing(ratings) == expected(pages)


def test_a_sheet_of_tabs_comes_back(lab, ratings, pages):
    export_sheet(ratings, pages, "Ann", path := lab.folder / "ann.txt")
    with path.open(encoding="utf-16", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert import_sheet(ratings, write_rows(path, filled(rows), "\t", encoding="utf-16")).new == len(rows)


def test_a_word_is_not_taken_for_a_ranking(lab, ratings, rows):
    with pytest.raises(IdeatraceError, match='"bad" is not a list'):
        import_sheet(ratings, write_rows(lab.folder / "back.csv", filled(rows, ranking="bad")))


def test_a_blank_is_not_rated_and_none_is_a_ranking(lab, ratings, rows):
    found = import_sheet(ratings, write_rows(lab.folder / "back.csv", filled(rows, "", "None")), "Bob")
    assert (found.new, found.blank, found.raters) == (8, QUESTIONS - 8, ["Bob"])
    assert set(standing(ratings).values()) == {()}


def test_importing_again_adds_nothing_and_undoes_nothing(lab, ratings, pages, rows):
    sheet = write_rows(lab.folder / "back.csv", filled(rows))
    import_sheet(ratings, sheet)
    ratings.save([Answer("may 2", pages[0], "validity", 9)])
    version = ratings.version()
    again = import_sheet(ratings, sheet)
    assert (again.known, again.held_back, ratings.version()) == (QUESTIONS - 1, [2], version)
    assert standing(ratings) == expected(pages) | {("May 2", pages[0].code, "validity"): 9}
    assert import_sheet(ratings, write_rows(sheet, filled(rows, "4"))).changed == QUESTIONS - 8


def scores(ratings):
    return {value for value in standing(ratings).values() if isinstance(value, int)}


def test_an_older_sheet_overrides_no_correction_unless_it_is_called_the_latest(lab, ratings, rows):
    for score in ("3", "4", "3"):
        found = import_sheet(ratings, sheet := write_rows(lab.folder / "back.csv", filled(rows, score)))
    assert (scores(ratings), found.changed, len(found.held_back)) == ({4}, 0, QUESTIONS - 8)
    assert import_sheet(ratings, sheet, latest=True).changed == QUESTIONS - 8 and scores(ratings) == {3}


@pytest.mark.parametrize("order", ["34", "43"])
def test_of_two_sheets_the_one_saved_later_stands(lab, ratings, rows, order):
    for score in order:
        os.utime(sheet := write_rows(lab.folder / "back.csv", filled(rows, score)), (0, 1e9 + int(score)))
        import_sheet(ratings, sheet)
    assert scores(ratings) == {4}


@pytest.mark.parametrize(("value", "renamed"), [(9, False), (None, False), (9, True)])
def test_a_first_sheet_overrides_no_answer_on_the_page(lab, ratings, pages, rows, value, renamed):
    page = pages[0].renamed({pages[0].idea_id: "labelled"}) if renamed else pages[0]
    ratings.save([Answer("May 2", page, "validity", value, given_at=datetime(2020, 1, 1))])
    found = import_sheet(ratings, write_rows(lab.folder / "back.csv", filled(rows[:2])))
    assert found.held_back == [2]
    assert [(one.question, one.value) for one in ratings.history()] == [("validity", value), ("feasibility", 3)]


def test_an_older_sheet_that_comes_by_way_of_another_home_overrides_no_correction(lab, ratings, pages, rows):
    elsewhere = Ratings(lab.folder / "records.sqlite", "trial")
    elsewhere.save(pages=pages)
    for day, (home, score) in enumerate([(ratings, "3"), (ratings, "4"), (elsewhere, "3")]):
        os.utime(sheet := write_rows(lab.folder / "back.csv", filled(rows, score)), (0, 1e9 + 86_400 * day))
        import_sheet(home, sheet)
    RatingRows.of(lab.folder / "records.sqlite", "trial").merge_into(lab.home.records, "trial")
    assert scores(ratings) == {4}


@pytest.mark.parametrize(
    ("row", "change", "cause"),
    [
        (2, {"answer": "11"}, "from 1 to 10"),
        (2, {"answer": "7.5"}, "whole number"),
        (2, {"answer": "1.000"}, "whole number"),
        (17, {"answer": "6"}, "from 1 to 5"),
        (25, {"answer": "A E"}, "from A to D"),
        (25, {"answer": "2"}, "from A to D"),
        (25, {"answer": "A B A"}, "twice"),
        (2, {"code": "rx0q1"}, "no code of a sheet"),
        (2, {"code": ""}, "no code"),
        (2, {"rater": ""}, "--rater"),
    ],
)
def test_one_bad_row_names_its_line_and_keeps_the_whole_sheet_out(lab, ratings, rows, row, change, cause):
    rows = filled(rows)
    rows[row] |= change
    with pytest.raises(IdeatraceError, match=f"back.csv, line {row + 2}: .*{cause}"):
        import_sheet(ratings, write_rows(lab.folder / "back.csv", rows))
    assert ratings.history() == []


def test_two_answers_to_one_question_are_refused(lab, ratings, rows):
    with pytest.raises(IdeatraceError, match=r"line 3: .*line 2 differently"):
        import_sheet(ratings, write_rows(lab.folder / "back.csv", filled(rows[:1]) + filled(rows[:1], "4")))


def test_a_filled_sheet_is_never_overwritten(lab, ratings, pages, rows):
    path = lab.folder / "blank.csv"
    export_sheet(ratings, pages, "May 2", path)
    write_rows(path, filled(rows))
    with pytest.raises(IdeatraceError, match="may hold answers"):
        export_sheet(ratings, pages, "May 2", path)
    assert read_rows(path) == filled(rows)
