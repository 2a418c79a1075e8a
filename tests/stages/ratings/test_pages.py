from collections import Counter
from dataclasses import asdict

import pytest

from fakes.rated_study import SECRET, publish_rows, study_rows
from ideatrace.stages.ratings.pages import assign, blind
from ideatrace.studies.errors import IdeatraceError
from ideatrace.warehouse.records.ratings import Answer, Ratings


def parts(ideas, *places):
    """Counts by the parts of the fake ids: generator, topic, strategy, set and sample."""
    return Counter(tuple(idea.split("/")[place] for place in places) for idea in ideas)


@pytest.mark.parametrize("size", [2, 5, 8, 16])
def test_the_sample_is_balanced_and_takes_ideas_that_were_judged(lab, size):
    ideas = assign(lab.home, publish_rows(lab, study_rows(), rating={"ideas": size})).ideas
    assert parts(ideas, 4) == {("2",): size}
    for place in range(3):
        assert sorted(parts(ideas, place).values()) == [size // 2, size - size // 2]
    assert max(parts(ideas, 0, 1, 2).values()) == -(-size // 8)


def test_rating_changes_no_sample_and_growth_keeps_what_was_rated(lab):
    study = publish_rows(lab, study_rows(), rating={"ideas": 6})
    before = assign(lab.home, study)
    rated = before.pages("ann")[:2]
    Ratings(lab.home.records, "trial").save([Answer("ann", page, "clarity", 4) for page in rated])
    assert assign(lab.home, study).ideas.keys() == before.ideas.keys()

    grown = publish_rows(lab, study_rows(("secret-a", "secret-b", "secret-c")), rating={"ideas": 6}, seed=5)
    ideas = assign(lab.home, grown).ideas
    assert {page.idea_id for page in rated} <= ideas.keys()
    assert list(parts(ideas, 0).values()) == [2, 2, 2]


def test_raters_share_the_pages_and_each_has_an_order_of_ideas_and_papers(lab):
    assignment = assign(lab.home, publish_rows(lab, study_rows(), rating={"ideas": 8}))
    ann, bob = assignment.pages("Ann"), assignment.pages("Bob")
    assert ann == assignment.pages("ann")
    assert {page.shown for page in ann} == {page.shown for page in bob}
    assert [page.idea_id for page in ann] != [page.idea_id for page in bob]
    orders = {tuple(int(paper.title[6:]) for paper in page.papers) for page in ann + bob if not page.task.scale}
    assert sum(list(order) != sorted(order) for order in orders) > 4


def test_no_page_tells_how_an_idea_was_made_and_sets_show_only_in_the_last_tasks(lab):
    pages = assign(lab.home, publish_rows(lab, study_rows())).pages("ann")
    tasks = [page.task.name for page in pages]
    assert tasks == ["quality"] * 4 + ["global_novelty"] * 4 + ["local_novelty"] * 2 + ["ranking"] * 2
    assert [len(page.papers) for page in pages] == [0] * 4 + [1] * 4 + [4] * 4
    seen = repr([asdict(blind(page)) for page in pages])
    assert "Plain words" in seen and [word for word in (SECRET, "none", "3.125") if word in seen] == []


def test_people_get_the_judges_wording_without_its_frame(lab):
    rubric = "How risky is it, from {{ low }} to {{ high }}?\n\nScale:\n0: safe\n\nThe idea:\nTitle: {{ idea.title }}"
    (lab.folder / "risk.j2").write_text(rubric)
    judging = {"judges": ["hf/some/judge"], "metrics": [{"name": "risk", "rubric": "risk.j2", "scale": [0, 7]}]}
    study = publish_rows(lab, study_rows(), judging=judging, rating={"ideas": 1, "tasks": ["risk", "quality"]})
    quality, risk = map(blind, assign(lab.home, study).pages("ann"))
    assert (risk.wording, risk.scale) == ("How risky is it, from 0 to 7?\n\nScale:\n0: safe", (0, 7))
    assert quality.wording.endswith("10 (outstanding).")
    assert quality.questions[3].text == "is it precise and easy to follow?"


def test_a_warehouse_without_evidence_still_asks_for_global_novelty(lab):
    rows = {name: table for name, table in study_rows().items() if name != "novelty_evidence"}
    study = publish_rows(lab, rows, rating={"ideas": 1, "tasks": ["global_novelty"], "topics": ["Speech"]})
    [page] = assign(lab.home, study).pages("ann")
    assert (page.topic, page.papers) == ("Speech", ()) and "No search is stored" in blind(page).wording


@pytest.mark.parametrize(
    ("rating", "message"),
    [({"tasks": ["qualty"]}, 'rating.tasks.*"quality"'), ({"topics": ["Speach"]}, 'rating.topics.*"Speech"')],
)
def test_a_mistake_in_the_section_names_its_field(lab, rating, message):
    with pytest.raises(IdeatraceError, match=message):
        publish_rows(lab, {}, rating=rating)


def test_a_study_without_ideas_is_told_to_run(lab):
    with pytest.raises(IdeatraceError, match="run it first"):
        assign(lab.home, publish_rows(lab, {}))
