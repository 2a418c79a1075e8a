from ideatrace.methods.literature.sizes import Sizes, sizes_for
from ideatrace.studies.sections.literature import Retrieval


def test_a_large_corpus_gets_the_published_counts():
    assert sizes_for(Retrieval(), 24_836) == Sizes(2000, 100, 100, 100, 50, 500)


def test_defaults_shrink_to_a_fifth_and_most_cited_to_half_the_pool():
    assert sizes_for(Retrieval(), 1000) == Sizes(200, 100, 100, 100, 50, 200)
    assert sizes_for(Retrieval(papers=4), 150) == Sizes(30, 30, 15, 30, 30, 30)


def test_defaults_keep_two_sets_worth():
    assert sizes_for(Retrieval(), 30) == Sizes(16, 16, 16, 16, 16, 16)


def test_defaults_leave_room_for_distinct_sets():
    assert sizes_for(Retrieval(strategies=("semantic",), papers=1, sets=10), 20).semantic == 10


def test_given_counts_do_not_shrink():
    given = Retrieval(candidates=60, clusters=70, anchors=80, entity_matches=90)
    assert sizes_for(given, 100) == Sizes(80, 60, 60, 70, 80, 90)


def test_candidates_stay_within_a_given_pool():
    assert sizes_for(Retrieval(pool=20), 10_000) == Sizes(20, 20, 20, 100, 20, 500)
