from collections import Counter
from datetime import date
from itertools import combinations, permutations, product
from random import Random
from statistics import median

import pytest

from fakes.study_tables import Analysed, and_pooled, by, mean
from ideatrace.stages.corpus.network import find_cocitations, read_graph
from ideatrace.warehouse.rows import Rows


def paper(name, published=None, count=None, source="a.csv", abstract="Text."):
    fields = {"published": published, "citation_count": count, "source": source, "abstract": abstract}
    return {"paper_id": name, "title": name, "authors": []} | fields


def tables(papers, links=(), sets=(), pools=()):
    return Analysed(
        {
            "papers": papers,
            "citations": [{"citing_id": citing, "cited_id": cited} for citing, cited in links],
            "literature_sets": [
                dict(zip(("topic", "strategy"), set_id.split("/"), strict=False))
                | {"set_id": set_id, "position": position, "paper_id": name, "reason": "any"}
                for set_id, names in dict(sets).items()
                for position, name in enumerate(names, 1)
            ],
            "topic_pools": [
                {"topic": topic, "paper_id": name, "rank": rank, "similarity": 0.5}
                for topic, names in dict(pools).items()
                for rank, name in enumerate(names, 1)
            ],
        }
    )


@pytest.fixture(scope="module")
def worked():
    papers = [
        paper("a", date(2020, 1, 1), 10),
        paper("b", date(2020, 1, 11), 0),
        paper("c", date(2020, 1, 31), 0),
        paper("d", source="b.csv", abstract=None),
        paper("e"),
        paper("i", date(2030, 1, 1), 99, "imported"),
    ]
    sets = {"t/x/1": "abc", "t/x/2": "aei", "t/y/1": "ab"}
    return tables(papers, ["ca", "cb", "da", "db", "ba", "ab", "ia"], sets, {"t": "abde"})


def test_a_case_worked_by_hand(worked):
    assert worked["corpus_profile"].rows()[-1] == (None, 5, 1, 2, 2, date(2020, 1, 1), date(2020, 1, 31), 6, 1, 2, 4)
    assert worked["cocitations"].rows() == [("a", "b", 1, 2, 2 / 4)]
    places = worked["set_places"].filter(strategy="x").drop("topic", "strategy", "set_id", "position")
    assert places.rows() == [
        ("a", 30, pytest.approx(250 / 3), 80, 2, 2, True),
        ("b", 20, pytest.approx(100 / 3), 80, 2, 2, True),
        ("c", 0, pytest.approx(100 / 3), 30, 2, 2, False),
        ("a", 30, pytest.approx(250 / 3), 80, 0, 1, True),
        ("e", None, None, 30, 0, 1, True),
        ("i", None, None, None, None, None, False),
    ]
    [row] = worked["strategy_sets"].filter(topic="t", strategy="x").to_dicts()
    assert [row[name] for name in ("median_age_days", "undated", "link_density", "pool_coverage")] == [
        25,
        2,
        0.75,
        0.75,
    ]
    assert worked["set_overlap"].filter(topic="t", strategy="x").drop("topic", "strategy").rows() == [
        ("x", 1, 1, 5, 5, 1),
        ("y", 2, 1.5, 2, 5, 0.4),
    ]


def test_a_search_for_pairs_that_is_cut_short_says_what_may_be_missing(worked):
    worked.build("cocitations")
    graph, notes = read_graph(Rows(worked.connection, "papers"), Rows(worked.connection, "citations")), []
    assert len(find_cocitations(graph, notes)) == 1 and notes == []
    assert find_cocitations(graph, notes, most_sightings=0).is_empty()
    assert "pairs with 3 shared citers or fewer may be missing" in notes[0]


class Drawn:
    """A random study. Seeds 0 to 3 have no citations, no counts, no dates, and only imported sources."""

    def __init__(self, seed):
        random = Random(seed)
        papers = [
            paper(
                name,
                random.choice([None, *[date(random.randint(2018, 2021), random.randint(1, 12), 3)] * 3 * (seed != 2)]),
                random.choice([None, *[0, 0, 1, 5, 80] * (seed != 1)]),
                random.choice(["imported", *["a.csv", "b.csv"] * 3 * (seed != 3)]),
                random.choice([None, "Text."]),
            )
            for name in random.sample("abcdefghijklmnopqrstuvwxyzABCDEF", 24)
        ]
        self.corpus = {row["paper_id"]: row for row in papers if row["source"] != "imported"}
        self.links = [link for link in permutations(self.corpus, 2) if seed and random.random() < 0.15]
        self.sets = {
            f"{topic}/{strategy}/{number}": random.sample([row["paper_id"] for row in papers], random.randint(1, 6))
            for topic, strategy in product("tuv", "xyz")
            for number in range(random.randrange(4))
        }
        self.pools = {topic: random.sample(list(self.corpus), 8) for topic in "tu" if self.corpus}
        self.study = tables(papers, self.links, self.sets, self.pools)
        for name, row in self.corpus.items():
            row["year"] = row["published"] and row["published"].year
            row["times_cited"] = sum(cited == name for _, cited in self.links) if self.links else None
            row["papers_cited"] = sum(citing == name for citing, _ in self.links) if self.links else None

    def known(self, column, names=None):
        rows = [self.corpus.get(name, {}) for name in (self.corpus if names is None else names)]
        return [row[column] for row in rows if row.get(column) is not None]

    def percentile(self, column, value):
        return None if value is None else 100 * mean((v < value) + (v == value) / 2 for v in self.known(column))


@pytest.fixture(scope="module", params=range(8))
def drawn(request):
    return Drawn(request.param)


def test_the_profile_counts_each_sources_gaps(drawn):
    expected = {}
    for key, rows in by(and_pooled(list(drawn.corpus.values()), "source"), "source").items():
        names = [row["paper_id"] for row in rows]
        expected[key] = {
            "papers": len(rows),
            "without_abstract": len(rows) - len(drawn.known("abstract", names)),
            "without_date": len(rows) - len(drawn.known("published", names)),
            "without_count": len(rows) - len(drawn.known("citation_count", names)),
            "newest": max(drawn.known("published", names), default=None),
            "citations": sum(citing in names for citing, _ in drawn.links) if drawn.links else None,
            "isolated": len(set(names).difference(*drawn.links)) if drawn.links else None,
        }
    drawn.study.assert_holds("corpus_profile", expected)


def test_a_distribution_holds_every_paper_and_ranks_only_the_known(drawn):
    for measure in ("year", "citation_count", "times_cited", "papers_cited"):
        values = Counter(row[measure] for row in drawn.corpus.values())
        rows = drawn.study["corpus_distributions"].filter(measure=measure)
        assert dict(rows.select("value", "papers").rows()) == values
        assert rows["percentile"].to_list() == pytest.approx([drawn.percentile(measure, v) for v in rows["value"]])


def test_cocited_pairs_are_named_by_their_ids(drawn):
    citers = {name: {citing for citing, cited in drawn.links if cited == name} for name in drawn.corpus}
    expected = {
        (a, b): {"shared_citers": len(both), "jaccard": len(both) / len(citers[a] | citers[b])}
        for a, b in combinations(sorted(citers), 2)
        if len(both := citers[a] & citers[b]) >= 2
    }
    for rank, pair in enumerate(sorted(expected, key=lambda pair: -expected[pair]["shared_citers"]), 1):
        expected[pair]["rank"] = rank
    drawn.study.assert_holds("cocitations", expected)


def test_a_strategys_figures_leave_out_and_count_what_is_unknown(drawn):
    sets = [{"topic": key[0], "strategy": key[2], "names": names} for key, names in drawn.sets.items()]
    sets = [row | {"own_topic": row["topic"]} for row in sets]
    expected = {}
    for key, group in by(and_pooled(and_pooled(sets, "topic"), "strategy"), "topic", "strategy").items():
        names = [name for row in group for name in row["names"]]
        ages = [(max(drawn.known("published")) - day).days for day in drawn.known("published", names)]
        counts, cited = drawn.known("citation_count", names), drawn.known("times_cited", names)
        pairs = [pair for row in group for pair in combinations(set(row["names"]) & drawn.corpus.keys(), 2)]
        links = [(a, b) in drawn.links or (b, a) in drawn.links for a, b in pairs]
        places = [(row["own_topic"], name) for row in group for name in row["names"] if row["own_topic"] in drawn.pools]
        pool = {(topic, name) for topic, _ in places for name in drawn.pools[topic]}
        expected[key] = {
            "sets": len(group),
            "places": len(names),
            "papers": len(set(names)),
            "median_age_days": median(ages) if ages else None,
            "undated": len(names) - len(ages),
            "count_percentile": mean(drawn.percentile("citation_count", count) for count in counts),
            "uncounted": len(names) - len(counts),
            "corpus_percentile": mean(drawn.percentile("times_cited", count) for count in cited),
            "off_graph": len(names) - len(cited),
            "linked_pairs": sum(links) if cited else None,
            "pairs": len(pairs) if cited else None,
            "link_density": mean(links) if cited else None,
            "pool": len(pool) or None,
            "pool_shown": len(pool & set(places)) if pool else None,
            "pool_coverage": mean(member in places for member in pool),
            "outside_pool": sum(place not in pool for place in places) if pool else None,
        }
    drawn.study.assert_holds("strategy_sets", expected)


def test_overlap_is_the_mean_over_every_pair_of_sets(drawn):
    compared = []
    for topic, one, other in product("tuv", "xyz", "xyz"):
        ours, theirs = (
            [set(names) for key, names in drawn.sets.items() if key.startswith(f"{topic}/{s}")] for s in (one, other)
        )
        if ours and theirs:
            shared = [len(a & b) for a, b in (combinations(ours, 2) if one == other else product(ours, theirs))]
            a, b = set().union(*ours), set().union(*theirs)
            compared.append({"topic": topic, "one": one, "other": other, "shared": shared, "and": a & b, "or": a | b})
    expected = {
        key: {
            "set_pairs": sum(len(row["shared"]) for row in rows),
            "shared_papers": mean(count for row in rows for count in row["shared"]),
            "jaccard": sum(len(row["and"]) for row in rows) / sum(len(row["or"]) for row in rows),
        }
        for key, rows in by(and_pooled(compared, "topic"), "topic", "one", "other").items()
    }
    drawn.study.assert_holds("set_overlap", expected)
