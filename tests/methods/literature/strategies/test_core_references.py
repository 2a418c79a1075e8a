from ideatrace.methods.literature.strategies.core_references import core_sets

FALLING = [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3]


def test_cores_with_references_come_first_each_kind_by_similarity(world):
    network, ranking = world(FALLING, [(5, 0), (2, 6)])
    assert [next(iter(choice)) for choice in core_sets(network, ranking, 2)] == [2, 5, 0, 1, 3, 4, 6]


def test_a_core_takes_its_most_similar_references_and_not_its_citers(world):
    network, ranking = world([0.9, 0.1, 0.5, 0.7, 0.3, 0.8], [(0, 1), (0, 2), (0, 3), (0, 4), (5, 0)])
    assert list(next(core_sets(network, ranking, 4)).items()) == [
        (0, "core"),
        (3, "reference"),
        (2, "reference"),
        (4, "reference"),
    ]


def test_fillers_follow_the_references_and_skip_what_is_chosen(world):
    network, ranking = world(FALLING, [(2, 6), (2, 0)])
    assert list(next(core_sets(network, ranking, 5)).items()) == [
        (2, "core"),
        (0, "reference"),
        (6, "reference"),
        (1, "filler"),
        (3, "filler"),
    ]
