import pytest

from fakes.study_tables import analysed, by
from ideatrace.report.elements.study_view import StudyView
from ideatrace.report.page.idea_sample import sample_ideas, script_json
from ideatrace.studies.sections.ideas import COMPONENTS

CELL = ("generator", "topic", "strategy")


def test_every_usable_idea_has_its_own_papers_shares_and_leaders(rough):
    study, sample = analysed("rough"), sample_ideas(StudyView(rough, "study"))
    usable = {row["idea_id"]: row for row in study["ideas"].filter(status="ok").to_dicts()}
    sets, shares = by(study.rows("literature_sets"), "set_id"), by(study.rows("attributions"), "idea_id", "component")
    assert sorted(idea["idea_id"] for idea in sample.ideas) == sorted(usable)
    for idea in sample.ideas:
        given = sets.get((usable[idea["idea_id"]]["set_id"],), [])
        assert [sample.papers[place]["id"] for place, _ in idea["papers"]] == [row["paper_id"] for row in given]
        assert len(idea["attributions"]) == ((idea["idea_id"], "approach") in shares)
        for shown in idea["attributions"]:
            for component, column, leader in zip(COMPONENTS, shown["shares"], shown["leaders"], strict=True):
                expected = [row["share"] for row in shares[idea["idea_id"], component]]
                assert column == pytest.approx(expected, abs=1e-4)
                assert leader == (None if None in expected else expected.index(max(expected)) + 1)


@pytest.mark.parametrize(("most_ideas", "most_bytes"), [(50, 10**7), (1000, 80_000)])
def test_a_cut_sample_is_balanced_over_cells_and_says_that_it_is_a_sample(rough, most_ideas, most_bytes):
    sample = sample_ideas(StudyView(rough, "study"), most_ideas, most_bytes)
    usable = by(analysed("rough")["ideas"].filter(status="ok").to_dicts(), *CELL)
    taken = {cell: len(by(sample.ideas, *CELL).get(cell, [])) for cell in usable}
    assert max(taken.values()) - min(count for cell, count in taken.items() if count < len(usable[cell])) <= 1
    assert len(sample.ideas) <= most_ideas and len(script_json([sample.ideas, sample.papers])) <= most_bytes
    assert f"sample of {len(sample.ideas)} of the {sum(map(len, usable.values()))} usable" in sample.statement
