"""Success@k, against every choice of k cards."""

from itertools import combinations

import pytest
from scipy.stats import binomtest

from fakes.execution_rows import CAUSES, FAILURES, executed, execution_rows
from fakes.study_tables import Analysed, by, mean


def test_a_case_worked_by_hand():
    sets = [["refutes", "crashed", "supports"], ["timed_out", "refutes", "refutes"], ["supports", None, "refutes"]]
    rows = [row for number, outcomes in enumerate(sets) for row in executed(outcomes, instance=f"i{number}")]
    found = Analysed({"executions": rows})["execution_success"]
    assert found["success"].to_list() == pytest.approx([1 / 4, 1 / 2, 0])
    assert found["success_in_order"].to_list() == [0, 0, 0]
    assert found["success_of_all"].to_list() == pytest.approx([5 / 18, 5 / 9, 1 / 2])
    assert found["instances", "instances_left_out"].rows() == [(2, 1), (2, 1), (1, 2)]
    assert set(found["unwritten", "inconclusive", "crashed"].rows()) == {(1, 1, 1)}


def test_neither_a_failed_agent_nor_an_outage_counts_against_an_idea():
    rows = [row for cause in FAILURES for row in executed(["supports", cause], instance=cause)]
    rows += [
        row | {"status": row["status"].replace("malformed", "unavailable")} for row in executed(["supports", None])
    ]
    found = Analysed({"executions": rows})["execution_success"]
    assert found["success", "success_of_all", "instances"].rows() == [(1, 1, 4), (None, None, 0)]


@pytest.mark.parametrize(("seed", "size"), [(0, 2), (1, 3), (2, 5), (3, 10)])
def test_success_is_the_mean_over_every_choice_of_cards(seed, size):
    rows, expected = execution_rows(seed, size), {}
    for cell, cards in by(rows, "generator", "mode").items():
        own = by(cards, "instance_id").values()
        sets = [[card["verdict"] or "spoilt" for card in one if card["cause"] not in FAILURES] for one in own]
        whole = [one for one in sets if "spoilt" not in one]
        in_order = [[card["verdict"] for card in one] for one in own if all(card["status"] == "ok" for card in one)]
        counts = {cause: sum(card.get("cause") == cause for card in cards) for cause in CAUSES}
        counts |= {word: sum(one.count(word) for one in sets) for word in ("supports", "refutes", "inconclusive")}
        for k in range(1, size + 1):
            shares = {
                name: [mean("supports" in chosen for chosen in combinations(one, k)) for one in among if len(one) >= k]
                for name, among in (("success", whole), ("success_of_all", sets))
            }
            count = len(shares["success"])
            expected[(*cell, k)] = counts | {name: mean(values) for name, values in shares.items()}
            expected[(*cell, k)] |= {
                "success_in_order": mean("supports" in one[:k] for one in in_order if None not in one[:k]),
                "instances": count,
                "instances_left_out": len(sets) - count,
            }
            if k == size and count:
                ends = binomtest(int(sum(shares["success"])), count).proportion_ci(method="wilsoncc")
                expected[(*cell, k)] |= {"low": ends.low, "high": ends.high}
    Analysed({"executions": rows}).assert_holds("execution_success", expected)


def test_a_generator_without_a_whole_set_has_no_share_and_no_interval():
    found = Analysed({"executions": executed([None, "refutes"])})["execution_success"]
    assert found["success", "low", "high", "success_of_all", "instances"].rows() == [(None, None, None, 0, 0)] * 2
