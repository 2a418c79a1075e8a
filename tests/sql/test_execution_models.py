"""Success@k, against every choice of k cards."""

from itertools import combinations

import pytest
from statsmodels.stats.proportion import proportion_confint

from fakes.execution_rows import CAUSES, executed, execution_rows
from fakes.study_tables import Analysed, by, mean


def test_a_case_worked_by_hand():
    sets = [["refutes", "crashed", "supports"], ["timed_out", "refutes", "refutes"], ["supports", None, "refutes"]]
    rows = [row for number, outcomes in enumerate(sets) for row in executed(outcomes, instance=f"i{number}")]
    found = Analysed({"executions": rows})["execution_success"]
    assert found["success"].to_list() == pytest.approx([1 / 6, 1 / 3, 1 / 2])
    assert found["success_in_order"].to_list() == [0, 0, 1 / 2]
    assert found["success_of_all"].to_list() == pytest.approx([2 / 9, 4 / 9, 2 / 3])
    assert set(found["instances", "instances_left_out", "unwritten", "inconclusive"].rows()) == {(2, 1, 1, 2)}


@pytest.mark.parametrize(("seed", "size"), [(0, 2), (1, 3), (2, 5), (3, 10)])
def test_success_is_the_mean_over_every_choice_of_cards(seed, size):
    rows, expected = execution_rows(seed, size), {}
    for cell, cards in by(rows, "generator", "mode").items():
        sets = [[card["verdict"] for card in one] for one in by(cards, "instance_id").values()]
        whole = [one for one in sets if None not in one]
        counts = {cause: sum(card.get("cause") == cause for card in cards) for cause in CAUSES}
        counts |= {word: sum(one.count(word) for one in sets) for word in ("supports", "refutes", "inconclusive")}
        for k in range(1, size + 1):
            success = mean("supports" in chosen for one in whole for chosen in combinations(one, k))
            low, high = proportion_confint(success * len(whole), len(whole), method="wilson")
            expected[(*cell, k)] = counts | {
                "success": success,
                "low": low,
                "high": high,
                "success_in_order": mean("supports" in one[:k] for one in whole),
                "success_of_all": mean("supports" in chosen for one in sets for chosen in combinations(one, k)),
                "instances": len(whole),
                "instances_left_out": len(sets) - len(whole),
            }
    Analysed({"executions": rows}).assert_holds("execution_success", expected)


def test_a_generator_without_a_whole_set_has_no_share_and_no_interval():
    found = Analysed({"executions": executed([None, "refutes"])})["execution_success"]
    assert found["success", "low", "high", "success_of_all", "instances"].rows() == [(None, None, None, 0, 0)] * 2
