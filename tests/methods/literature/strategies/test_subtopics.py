from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ideatrace.methods.literature.strategies.subtopics import SUBTOPICS

PARTS, EACH = 4, 6


@pytest.fixture(scope="module")
def sets_of(world, topic):
    """Paper n is in part n % 4. Part 2 fits the topic best, and part 3 is close to part 2."""
    parts = np.arange(PARTS * EACH) % PARTS
    directions = np.eye(PARTS + 1)[:PARTS] + np.eye(PARTS + 1)[PARTS]
    directions[3] += 1.2 * np.eye(PARTS + 1)[2]
    vectors = directions[parts] + np.random.default_rng(0).normal(0, 0.03, (len(parts), PARTS + 1))
    network, ranking = world(
        np.array([0.5, 0.45, 0.7, 0.6])[parts], vectors=vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    )

    def draw(scores=(), **given):
        one = topic(network, ranking, **{"sets": 8, "papers": 3, "candidates": 24} | given)
        found = SUBTOPICS.sets(replace(one, scores=dict(scores)), 0)
        return [{int(paper[1:]): reason for paper, reason in choice.items()} for choice in found]

    return draw


def parts_of(sets):
    return [sorted({paper % PARTS for paper in choice}) for choice in sets]


def mark(from_set, liked, *papers, idea=None):
    return {"from_set": from_set, "liked": liked, "idea": idea or str(papers), "papers": [f"p{n:04}" for n in papers]}


def test_a_set_keeps_to_one_part_and_every_part_has_its_turn_with_the_best_first(sets_of):
    found = parts_of(sets_of())
    assert found[0] == [2] and found[1] != [3] and sorted(found[:4]) == [[0], [1], [2], [3]]
    assert all(len(parts) == 1 for parts in found)


def test_the_rerankers_scores_count_towards_the_best_part(sets_of):
    assert parts_of(sets_of({f"p{n:04}": 5.0 * (n % PARTS == 3) for n in range(24)}))[0] == [3]


@pytest.mark.parametrize("size", [1, 2, 3, 5, 8, 24])
def test_a_paper_returns_only_when_all_have_been_shown_and_is_then_a_filler(sets_of, size):
    shown = Counter(dict.fromkeys(range(24), 0))
    for choice in sets_of(sets=30, papers=size):
        assert len(choice) == size
        assert choice == {paper: "filler" if shown[paper] else "subtopic" for paper in choice}
        shown.update(list(choice))
        assert max(shown.values()) - min(shown.values()) <= 1


def test_papers_that_return_have_other_company(sets_of):
    assert len({frozenset(choice) for choice in sets_of(sets=16)}) == 16


@pytest.mark.parametrize("size", [1, 2, 3])
def test_more_sets_leave_the_earlier_ones_even_where_the_candidates_are_left_out(sets_of, size):
    assert sets_of(sets=60, papers=size, candidates=None)[:3] == sets_of(sets=3, papers=size, candidates=None)


def test_liked_ideas_take_turns_each_with_a_paper_of_its_own_beside_new_ones(sets_of):
    _, *later = sets_of(sets=5, marks=[mark(2, True, 1), mark(2, True, 4)])
    assert parts_of(later) == [[1], [0], [1], [0]]
    assert [next(iter(choice)) for choice in later] == [1, 4, 1, 4]
    assert all(list(choice.values()) == ["liked", "near_liked", "near_liked"] for choice in later)


def test_a_new_like_goes_first_and_a_changed_mind_counts(sets_of):
    assert parts_of(sets_of(sets=3, marks=[mark(1, True, 1), mark(2, True, 4)])) == [[1], [0], [1]]
    changed = sets_of(sets=4, marks=[mark(1, True, 1, idea="A"), mark(2, False, 1, idea="A")])
    assert parts_of(changed)[0] == [1] and [1] not in parts_of(changed[1:])


def test_sets_keep_away_from_an_unliked_idea_and_never_show_its_papers(sets_of):
    found = sets_of(sets=30, marks=[mark(1, False, 2, 6)])
    assert sorted(parts_of(found[:2])) == [[0], [1]]
    assert {paper for choice in found for paper in choice} == set(range(24)) - {2, 6}


def test_a_paper_of_both_a_liked_and_an_unliked_idea_is_liked(sets_of):
    assert sets_of(marks=[mark(1, True, 1), mark(1, False, 1, idea="B")]) == sets_of(marks=[mark(1, True, 1)])


def test_a_mark_without_known_papers_moves_nothing(sets_of):
    assert sets_of(marks=[mark(1, True, 99), mark(1, False, 98), mark(2, True)]) == sets_of()


MARKS = st.lists(st.tuples(st.integers(1, 8), st.booleans(), st.lists(st.integers(0, 25), max_size=24)), max_size=4)


@settings(max_examples=25)
@given(MARKS, st.integers(1, 8), st.booleans(), st.integers(1, 9))
def test_a_mark_leaves_the_earlier_sets_as_they_were_and_all_sets_full(sets_of, earlier, start, liked, size):
    marks = [mark(from_set, verdict, *papers) for from_set, verdict, papers in earlier]
    before, after = (sets_of(papers=size, marks=own) for own in (marks, [*marks, mark(start, liked, 2, 5)]))
    assert [list(one.items()) for one in after[: start - 1]] == [list(one.items()) for one in before[: start - 1]]
    assert {len(choice) for choice in after} == {size}
