"""A small, seeded part of the null studies of idea sets."""

import numpy as np
from nulls import cards

NULL, EFFECT = cards.WORLDS[1:]


def checked(*results):
    assert [miss for result in results for miss in result.misses(errors=3)] == []
    assert all(result.printed > 0.5 for result in results)
    return {result.statistic: result for result in results}


def test_the_leaderboard_covers_and_finds_only_what_is_there():
    random = np.random.default_rng(0)
    checked(*cards.leaderboards(random, NULL, 60, (15,)))
    assert checked(*cards.leaderboards(random, EFFECT, 30, (30,)))["Findings on set against sampled"].power.value > 0.7


def test_the_taxonomy_execution_and_training_do_too():
    random = np.random.default_rng(0)
    for part, size in ((cards.taxonomies, 25), (cards.trainings, 32)):
        checked(part(random, NULL, 50, size))
        checked(found := part(random, EFFECT, 20, size))
        assert found.power.value > 0.7
    checked(*(cards.executions(random, NULL, 300, size) for size in (3, 15)))


def test_a_judge_is_discarded_for_its_order_and_not_for_evenly_matched_cards():
    random = np.random.default_rng(0)
    found = {judge: cards.order_checks(random, judge, 100, 5) for judge in cards.JUDGES}
    checked(*found.values())
    assert found["always the second"].power.value == 1 and found["the first in 90%"].power.value > 0.9
