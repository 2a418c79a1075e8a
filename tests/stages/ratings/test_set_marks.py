import re
from collections import Counter
from dataclasses import asdict

import pytest

from fakes.rated_sets import marked, publish_sets, set_rows
from fakes.rated_study import SECRET, TABLES, publish_rows, read_rows, study_rows, write_rows
from ideatrace.assets import ratings as idea_ratings
from ideatrace.assets.ratings import set_mark_means, set_marks
from ideatrace.stages.ratings.answers import tally
from ideatrace.stages.ratings.pages import assign, blind
from ideatrace.stages.ratings.sheets import export_sheet, import_sheet
from ideatrace.stages.running.republishing import republish_ratings
from ideatrace.studies.errors import IdeatraceError
from ideatrace.warehouse.recipe import Recipe
from ideatrace.warehouse.records.ratings import Answer, Page, Paper, Ratings, Task
from ideatrace.warehouse.tables.idea_sets import CARDS, INSTANCE_SOURCES

INPUTS = [Recipe(table, "", ()) for table in (*TABLES, CARDS, INSTANCE_SOURCES)]
STANDINGS = "select standing, count(*) from set_marks group by all order by all"


@pytest.fixture
def ratings(lab):
    return Ratings(lab.home.records, "trial")


def published(lab, study, query, *more):
    assert republish_ratings(lab.home, study, [*INPUTS, set_marks, *more])
    assert [check.name for check in set_marks.table.checks if lab.rows(check.offenders)] == []
    return lab.rows(query)


def parts(sets, *places):
    """Counts by the parts of the fake ids: generator, mode and instance."""
    return Counter(tuple(name.split("/")[place] for place in places) for name in sets)


@pytest.mark.parametrize("size", [2, 7, 12, 20])
def test_the_sample_is_balanced_and_compares_all_on_the_same_complete_instances(lab, size):
    sets = assign(lab.home, publish_sets(lab, set_rows(), rating={"sets": size})).sets
    for place in (0, 1):
        assert sorted(parts(sets, place).values()) == [size // 2, size - size // 2]
    assert len(parts(sets, 2)) == -(-size // 4) and ("0",) not in parts(sets, 2)


def test_a_new_generator_is_rated_on_the_instances_that_people_have_seen(lab, ratings):
    seen = assign(lab.home, publish_sets(lab, set_rows(), rating={"sets": 4})).pages("ann")
    ratings.save(pages=seen)
    grown = publish_sets(lab, set_rows(("secret-a", "secret-b", "secret-c")), rating={"sets": 6}, seed=3)
    sets = assign(lab.home, grown).sets
    assert {page.idea_id for page in seen} < sets.keys() and list(parts(sets, 2).values()) == [6]


def test_a_study_of_sets_alone_gets_blind_pages_in_each_raters_own_order(lab):
    assignment = assign(lab.home, publish_sets(lab, set_rows()))
    ann, bob = assignment.pages("Ann"), assignment.pages("Bob")
    assert len(ann) == 23 and ann == assignment.pages("ann")
    assert [page.idea_id for page in ann] != [page.idea_id for page in bob]
    assert len({tuple(card.place for card in page.cards) for page in ann + bob}) == 6
    seen = repr([asdict(blind(page)) for page in ann])
    assert "Plain words" in seen and SECRET not in seen and "sampled" not in seen


def test_tasks_choose_between_ideas_and_sets_and_each_answer_reaches_its_own_table(lab, ratings):
    def both(**rating):
        rating |= {"ideas": 2, "sets": 1}
        return publish_sets(lab, study_rows() | set_rows(), generators=["hf/some/writer"], rating=rating)

    for task in ("quality", "idea_sets"):
        assert {page.task.name for page in assign(lab.home, both(tasks=[task])).pages("ann")} == {task}
    *_, ranking, cards = assign(lab.home, study := both()).pages("ann")
    ratings.save([Answer("ann", ranking, "approach", ()), *marked("ann", cards, "A", "", "")])
    query = "select (select count(*) from human_rankings), count(*) from set_marks"
    assert published(lab, study, query, idea_ratings.human_ratings, idea_ratings.human_rankings) == [(4, 3)]
    assert tally(ratings.latest()) == "0 scores and 1 ranking, on 1 idea; marks on 1 idea set"
    assert assign(lab.home, study).pages("ann")[-2:] == [ranking, cards]


def test_the_task_needs_its_section_and_a_run(lab):
    with pytest.raises(IdeatraceError, match="needs the section"):
        publish_rows(lab, {}, rating={"tasks": ["idea_sets"]})
    with pytest.raises(IdeatraceError, match=r"no complete idea set.*run it first"):
        assign(lab.home, publish_sets(lab, {}))


def test_a_chain_of_repeats_is_one_idea_and_the_latest_mark_stands(lab, ratings):
    study = publish_sets(lab, set_rows(cards=5), rating={"sets": 1})
    [page] = assign(lab.home, study).pages("ann")
    ratings.save([*marked("ann", page, "A", "A"), *marked("ANN", page, "EB", "", "B", "", "C")])
    rows = published(lab, study, "select card_id, promising, idea from set_marks order by shown_at")
    expected = zip(page.cards, (False, True, False, False, True), (1, 2, 2, 3, 2), strict=True)
    assert rows == [(card.card_id, *marks) for card, *marks in expected]


def test_marks_follow_a_relabelled_generator_and_never_land_on_other_text(lab, ratings):
    study = publish_sets(lab, set_rows(), rating={"sets": 1})
    [page] = assign(lab.home, study).pages("ann")
    ratings.save(marked("ann", page, "B", "", "A"))
    query = "select card_id[9:], promising, idea, standing from set_marks order by shown_at"
    before = published(lab, study, query)

    publish_sets(lab, set_rows(("secret-c", "secret-d")))
    assert published(lab, study, query) == before
    assert lab.value("select min(card_id) from set_marks") > "secret-c"
    [again] = assign(lab.home, study).pages("ann")
    ratings.save(marked("ann", again, "C"))
    assert [row[1:] for row in published(lab, study, query)] == [(n == 2, n % 2 + 1, "current") for n in range(3)]

    publish_sets(lab, set_rows() | {"instance_sources": set_rows(text="Other")["instance_sources"]})
    assert published(lab, study, STANDINGS) == [("other_sources", 3)]
    # With no set to follow, the marks stay under the two ids that they were given on.
    publish_sets(lab, set_rows(text="Other"))
    assert published(lab, study, STANDINGS) == [("set_absent", 6)]


def test_a_rater_who_saw_a_set_in_two_orders_counts_once_by_the_later(lab, ratings):
    study = publish_sets(lab, set_rows(), rating={"sets": 1})
    pages = {page.shown: page for name in "abcdefgh" for page in assign(lab.home, study).pages(name)}
    first, second, third, *_ = pages.values()
    for page, letters in ((first, ("", "", "")), (second, ("ABC", "", "")), (third, ("A", ""))):
        ratings.save(marked("ann", page, *letters))
    assert published(lab, study, STANDINGS) == [("current", 3), ("superseded", 3), ("unfinished", 3)]
    assert lab.value("select bool_and(promising) from set_marks where is_current")


def test_means_match_a_case_worked_by_hand(lab, ratings):
    study = publish_sets(lab, set_rows())
    pages = [page for page in assign(lab.home, study).pages("ann") if page.idea_id.startswith("secret-a/sampled")]
    # Promising cards, ideas and promising ideas: 2, 2, 1 and 2, 2, 2 on one set; 0, 1, 0 on another.
    ratings.save([*marked("ann", pages[0], "AB", "A", ""), *marked("bob", pages[0], "BC", "A", "")])
    ratings.save([*marked("ann", pages[1], "", "A", "B"), *marked("cy", pages[2], "ABC")])
    query = "select statistic, value, sets, raters, left_out, incomplete from set_mark_means where sets > 0 order by 1"
    assert published(lab, study, query, set_mark_means) == [
        (name, pytest.approx(value), 2, 2, 1, 1)
        for name, value in (("distinct", 1.5), ("distinct_promising", 0.75), ("promising", 1 / 3))
    ]
    assert lab.value("select count(*) from set_mark_means where value is null and reason is not null") == 9


@pytest.fixture
def sheet(lab, ratings):
    pages = assign(lab.home, publish_sets(lab, set_rows(text='=1+1;@x\n"y"'), rating={"sets": 1})).pages("ann")
    assert export_sheet(ratings, pages, "ann", lab.folder / "blank.csv") == 3
    rows = read_rows(lab.folder / "blank.csv")

    def filled(*answers):
        return write_rows(lab.folder / "back.csv", [r | {"answer": a} for r, a in zip(rows, answers, strict=True)])

    return pages[0], rows, filled


@pytest.mark.parametrize("answers", [("A C", "none", "B"), ("CA", "None", "b"), ("c; a", " NONE", "[B]")])
def test_a_sheet_is_blind_and_inert_and_comes_back_as_marks(ratings, sheet, answers):
    page, rows, filled = sheet
    cells = [cell for row in rows for cell in row.values() if cell]
    assert all(re.match(r"[A-Za-z\[]", cell) and ";@" not in cell and SECRET not in cell for cell in cells)
    assert rows[0]["card B claim"] == f"Claim of B: {page.cards[1].claim}"
    assert import_sheet(ratings, filled(*answers)).new == 3
    a, b, c = (card.card_id for card in page.cards)
    assert [answer.value for answer in ratings.latest()] == [(a, c), (), (b,)]


@pytest.mark.parametrize("answers", [("D", "", ""), ("2", "", ""), ("A", "B", ""), ("A", "", "A B"), ("A", "0", "")])
def test_a_sheet_that_names_no_fitting_card_imports_nothing(ratings, sheet, answers):
    with pytest.raises(IdeatraceError, match=r"line \d: the answer .* is not (a list of the cards|the letter of one)"):
        import_sheet(ratings, sheet[2](*answers))
    assert ratings.history() == []


def test_a_page_about_an_idea_keeps_the_code_that_released_sheets_hold():
    task = Task(name="t", label="T", wording="W", questions=("t",), against="papers", scale=(1, 5))
    papers = (Paper(paper_id="p", title="P", abstract="A"),)
    page = Page(idea_id="i", topic="x", fields=(("title", "I"),), task=task, papers=papers)
    assert (page.code, page.shown) == ("rxcb102b916770b8", "9e36da307bfcd56a")
