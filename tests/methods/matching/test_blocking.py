import math
import random
from collections import Counter

import polars as pl
import pytest

from ideatrace.methods.matching.blocking import TitleSearch
from ideatrace.methods.matching.titles import Likeness, likeness, spelled


@pytest.fixture(scope="module")
def crowd():
    """Few words, so that titles collide, and queries that differ from them in every way that a rule allows."""
    draw = random.Random(0)
    words = ["of", "the", "é", *("".join(draw.choices("abcdez", k=draw.randint(3, 8))) for _ in range(60))]

    def phrase():
        return " ".join(draw.choices(words, [1 / rank for rank in range(1, 64)], k=draw.randint(1, 6)))

    def changed(title):
        at = draw.randrange(len(title))
        before, after = title[:at], title[at + 1 :]
        swapped = before + after[:1] + title[at] + after[1:]
        slips = [before + after, before + "c" + after, before + "d" + title[at:], swapped]
        return draw.choice([*slips, title.upper(), title.partition(":")[0], f"{title}: {phrase()}", phrase()])

    titles = ["?", *(phrase() + draw.choice(["", "", f": {phrase()}"]) for _ in range(400))]
    return titles, ["", "unheard", *(changed(draw.choice(titles)) for _ in range(200))]


def test_blocking_finds_every_title_that_a_full_scan_accepts(crowd):
    titles, queries = crowd
    search, seen = TitleSearch(pl.Series(titles)), set()
    for query in queries:
        scanned = [likeness(query, title) for title in titles]
        assert search.same_titles(query) == [row for row, like in enumerate(scanned) if like], query
        seen |= set(scanned)
    assert seen == set(Likeness)


def test_the_nearest_titles_are_those_of_a_full_scan(crowd):
    titles, queries = crowd
    search, sets = TitleSearch(pl.Series(titles)), [set(spelled(title).split()) for title in titles]
    counts = Counter(word for words in sets for word in words)
    weights = {word: math.log(1 + len(titles) / count) ** 2 for word, count in counts.items()}
    for query in queries:
        ours = set(spelled(query).split())
        scanned = sorted(
            (-round(sum(map(weights.get, ours & words)) / math.sqrt(sum(map(weights.get, words))), 9), row)
            for row, words in enumerate(sets)
            if ours & words
        )
        assert search.nearest(query, 3) == [row for _, row in scanned[:3]], query


@pytest.mark.parametrize("titles", [[], ["?"]])
def test_an_index_without_words_finds_nothing(titles):
    search = TitleSearch(pl.Series(titles, dtype=pl.String))
    assert search.same_titles("Tides") == search.nearest("Tides", 3) == []
