from collections import Counter
from itertools import combinations, islice, repeat
from random import Random

from scipy.stats import chisquare

from ideatrace.methods.literature.drawing import first_distinct, generator_for, sample_in_order
from ideatrace.methods.literature.top_k import most_cited, most_similar, samples


def test_semantic_candidates_are_the_most_similar_and_the_lower_id_wins_a_tie(world):
    _, ranking = world([0.1, 0.5, 0.9, 0.5, 0.5])
    assert list(most_similar(ranking, 3)) == [2, 1, 3]


def test_samples_are_uniform_and_keep_the_candidates_order():
    ranked = [4, 0, 3, 1, 2]
    drawn = Counter(tuple(choice) for choice in islice(samples(dict.fromkeys(ranked, "x"), 2, Random(0)), 3000))
    assert set(drawn) == set(combinations(ranked, 2))
    assert chisquare(list(drawn.values())).pvalue > 0.01


def test_most_cited_breaks_ties_by_semantic_rank_then_id_and_stays_in_the_pool(world):
    network, ranking = world([0.5, 0.9, 0.7, 0.7, 0.8, 0.1], counts=[9, 1, 5, 5, 5, 1000])
    assert list(most_cited(network, ranking, pool_size=5, count=4)) == [0, 4, 2, 3]


def test_unknown_counts_rank_after_known_ones_by_citations_in_the_corpus(world):
    network, ranking = world([0.9, 0.8, 0.7, 0.6, 0.5], [(0, 2), (1, 2), (0, 1)], counts=[None, None, None, 0, 1])
    assert list(most_cited(network, ranking, 5, 5).items()) == [
        (4, "most_cited"),
        (3, "most_cited"),
        (2, "most_cited"),
        (1, "most_cited"),
        (0, "filler"),
    ]


def test_a_duplicate_has_the_same_papers_in_the_same_order_whatever_the_reasons():
    draws = [{1: "a", 2: "b"}, {1: "b", 2: "a"}, {2: "b", 1: "a"}, {4: "a", 5: "b"}]
    assert first_distinct(draws, 2) == [draws[0], draws[2]]


def test_redraws_end():
    assert first_distinct(repeat({1: "a"}), 2) == [{1: "a"}]


def test_redraws_find_the_last_possible_set():
    assert len(first_distinct(samples(dict.fromkeys(range(10), "x"), 5, Random(0)), 252)) == 252


def test_seed_topic_and_strategy_each_change_the_draw():
    settings = [(0, "a", "semantic"), (1, "a", "semantic"), (0, "b", "semantic"), (0, "a", "most_cited")]
    assert len({tuple(sample_in_order(generator_for(*setting), range(100), 8)) for setting in settings}) == 4
