from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ideatrace.methods.diversity import unit_rows
from ideatrace.methods.literature.strategies.guided import Rounds
from ideatrace.methods.literature.strategies.spread import Candidates, spread_sets
from ideatrace.studies.sections.literature import Steering

PLAIN = {"relevance": 1, "cohesion": 0, "keep": 0.5, "aim": False}
# Papers 10 to 17, ever less relevant. Papers 10 and 14 are on one subject, as are 11 and 15.
VECTORS = np.eye(6)[[0, 1, 2, 3, 0, 1, 4, 5]]


def candidates(**changes):
    settings = Steering(**PLAIN | changes)
    return Candidates(range(10, 18), VECTORS, np.linspace(0.8, 0.45, 8), settings), settings


def rounds_with(**changes):
    found, settings = candidates(**changes)
    return Rounds(found, 4, settings)


def test_leaders_retire_the_least_used_stay_and_far_papers_come_in_rotated():
    rounds = rounds_with()
    assert rounds.current == dict.fromkeys([10, 11, 12, 13], "relevant")
    rounds.advance([[0.7, 0.15, 0.1, 0.05], [0.5, 0.3, 0.1, 0.1]], [2, 0, 0, 0], ideas=[VECTORS[0]])
    assert list(rounds.current.items()) == [
        (16, "far_from_ideas"),
        (12, "unused"),
        (13, "unused"),
        (15, "far_from_ideas"),
    ]


def test_aim_turns_the_farthest_paper_to_where_the_leaders_stood():
    rounds = rounds_with(aim=True)
    rounds.advance([[0, 0, 0, 1]], [0, 0, 0, 1], ideas=[0.3 * VECTORS[[0, 1, 6]].sum(axis=0)])
    assert list(rounds.current) == [14, 10, 11, 17]


def test_relevance_can_outweigh_distance():
    rounds = rounds_with(relevance=100)
    rounds.advance([[1, 0, 0, 0]], [1, 0, 0, 0], ideas=[VECTORS[0]])
    assert {paper for paper, reason in rounds.current.items() if reason != "unused"} == {14, 15}


def test_spread_avoids_the_subjects_of_earlier_sets_and_then_runs_dry():
    sets = list(islice(spread_sets(candidates()[0], 2), 5))
    assert [list(one) for one in sets] == [[10, 11], [12, 13], [16, 17], [14, 15], [10, 11]]
    assert [set(one.values()) for one in sets] == [{"relevant"}, *[{"far_from_sets"}] * 3, {"filler"}]


@pytest.mark.parametrize(("cohesion", "first"), [(1, [10, 14]), (0, [10, 11])])
def test_cohesion_keeps_a_set_on_one_subject(cohesion, first):
    assert list(next(spread_sets(candidates(cohesion=cohesion)[0], 2))) == first


@given(st.integers(0, 10**6), st.integers(1, 8), st.integers(0, 30), st.floats(0, 1), st.booleans())
def test_every_round_follows_the_rule(seed, size, spare, keep, aim):
    random, settings = np.random.default_rng(seed), Steering(keep=keep, aim=aim)
    vectors = unit_rows(random.normal(size=(size + spare, 5)))
    rounds = Rounds(Candidates(range(len(vectors)), vectors, random.random(len(vectors)), settings), size, settings)
    shown = set(rounds.current)
    for _ in range(6):
        before, influence = list(rounds.current), random.random((random.integers(0, 5), size))
        leads = (influence > 0.8).sum(axis=0)
        rounds.advance(influence, leads, unit_rows(random.normal(size=(2, 5))))
        leaders, after = {before[at] for at in np.flatnonzero(leads)}, rounds.current
        kept = [paper for paper, reason in after.items() if reason == "unused"]
        assert len(after) == size and len(kept) == min(size - len(leaders), int(keep * size + 1e-10))
        assert set(kept) <= set(before) - leaders
        assert size == 1 or all(list(after).index(paper) != before.index(paper) for paper in kept)
        assert all((paper in shown) == (reason != "far_from_ideas") for paper, reason in after.items())
        shown |= set(after)
        assert "filler" not in after.values() or len(shown) == len(vectors)
        assert spare < size or not leaders & set(after)
