import pytest

from ideatrace.methods.matching.same_work import is_same_work, titles_are_related

TITLE = "Über the limits of sparse attention, part I"


@pytest.mark.parametrize(
    ("title", "authors", "year", "same"),
    [
        ("Uber the Limits of Sparse Attention: Part I", ["K. Godel"], 2021, True),
        (TITLE, [], None, True),
        (TITLE, ["K. Byron"], 2020, False),
        (TITLE, ["Kurt Gödel"], 2030, False),
        (TITLE + "I", ["Kurt Gödel"], 2020, False),
        ("Sparse attention", ["Kurt Gödel"], 2020, False),
    ],
)
def test_a_title_match_needs_the_title_an_author_and_the_year(title, authors, year, same):
    assert is_same_work((TITLE, title), (["Gödel, Kurt"], authors), (2020, year)) is same


def test_a_short_title_without_authors_matches_nothing():
    assert not is_same_work(("Introduction", "Introduction"), ([], ["Ada Byron"]), (2020, 2020))


def test_a_subtitle_is_related_and_a_volume_is_not():
    assert titles_are_related("Mosses", "Mosses: a field guide")
    assert not titles_are_related("Mosses of the north", "Proceedings in Botany")
