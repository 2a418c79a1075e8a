from collections import Counter
from itertools import combinations, count, repeat
from random import Random

from scipy.stats import chisquare

from ideatrace.methods.literature.strategy import (
    Sizes,
    first_distinct,
    generator_for,
    sample_in_order,
    sizes_for,
)
from ideatrace.studies.sections.literature import Retrieval


def test_a_large_corpus_gets_the_published_counts():
    assert sizes_for(Retrieval(), 24_836) == Sizes(2000, 100, 100, 100, 50, 500, 100)


def test_defaults_shrink_to_a_fifth_and_most_cited_to_half_the_pool():
    assert sizes_for(Retrieval(), 1000) == Sizes(200, 100, 100, 100, 50, 200, 100)
    assert sizes_for(Retrieval(papers=4), 150) == Sizes(30, 30, 15, 30, 30, 30, 30)


def test_defaults_keep_two_sets_worth():
    assert sizes_for(Retrieval(), 30) == Sizes(16, 16, 16, 16, 16, 16, 16)


def test_defaults_leave_room_for_distinct_sets():
    assert sizes_for(Retrieval(strategies=("semantic",), papers=1, sets=10), 20).candidates == 10


def test_given_counts_do_not_shrink():
    given = Retrieval(candidates=60, clusters=70, anchors=80, entity_matches=90)
    assert sizes_for(given, 100) == Sizes(80, 60, 60, 70, 80, 90, 60)


def test_candidates_stay_within_a_given_pool():
    assert sizes_for(Retrieval(pool=20), 10_000) == Sizes(20, 20, 20, 100, 20, 500, 20)


def test_samples_are_uniform_and_keep_the_candidates_order():
    ranked = [4, 0, 3, 1, 2]
    rng = generator_for(0, "a", "b")
    drawn = Counter(tuple(sample_in_order(rng, ranked, 2)) for _ in range(3000))
    assert set(drawn) == set(combinations(ranked, 2))
    assert chisquare(list(drawn.values())).pvalue > 0.01


def test_a_duplicate_has_the_same_papers_in_the_same_order_whatever_the_reasons():
    draws = [{1: "a", 2: "b"}, {1: "b", 2: "a"}, {2: "b", 1: "a"}, {4: "a", 5: "b"}]
    assert first_distinct(draws, 2) == [draws[0], draws[2]]


def test_redraws_end():
    assert first_distinct(repeat({1: "a"}), 2) == [{1: "a"}]


def test_redraws_find_the_last_possible_set():
    rng = generator_for(0, "a", "b")
    assert len(first_distinct((dict.fromkeys(sample_in_order(rng, range(10), 5), "x") for _ in count()), 252)) == 252


def test_the_numbers_are_pythons_own_so_that_stored_studies_keep_their_sets():
    rng, python = generator_for(7, "Tides", "chain"), Random("7/Tides/chain")
    assert [*rng.random(700), rng.random()] == [python.random() for _ in range(701)]


def test_seed_topic_and_strategy_each_change_the_draw():
    settings = [(0, "a", "semantic"), (1, "a", "semantic"), (0, "b", "semantic"), (0, "a", "most_cited")]
    assert len({tuple(sample_in_order(generator_for(*setting), range(100), 8)) for setting in settings}) == 4
