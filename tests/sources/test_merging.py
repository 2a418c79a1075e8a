import random
from dataclasses import replace

import polars as pl
import pytest

from ideatrace.sources import linking, merging
from ideatrace.sources.linking import link
from ideatrace.sources.merging import merge
from ideatrace.sources.records import RECORD, Links
from ideatrace.studies.errors import IdeatraceError


def source(*records):
    return pl.DataFrame([{"place": f"row {n}", "authors": []} | r for n, r in enumerate(records, 1)], RECORD)


def links(*pairs):
    return Links("links.csv", pl.DataFrame(pairs, ["citing_id", "cited_id"], orient="row"))


def test_an_arxiv_id_its_versions_and_its_dois_are_one_paper():
    preprints = source(
        {"arxiv_id": "1706.10000", "version": 1, "doi": "10.1000/j", "title": "A first attempt"},
        {"arxiv_id": "1706.00002", "title": "Another work"},
        {"arxiv_id": "1706.10000", "version": 2, "doi": "10.1000/j", "title": "Parsing revised"},
    )
    library = source({"doi": "10.48550/arxiv.1706.10000", "title": "Preprint"}, {"doi": "10.1000/j", "title": "Paper"})
    notes = []
    works = merge([preprints, library], notes)
    assert works.papers.select("paper_id", "title", "doi").rows() == [
        ("1706.00002", "Another work", None),
        ("1706.10000", "Parsing revised", "10.1000/j"),
    ]
    assert works.duplicates["title"].to_list() == ["A first attempt", "Parsing revised", "Preprint", "Paper"]
    assert notes == ["Merged 3 duplicate records, leaving 2 papers."]


def test_records_that_share_nothing_are_left_as_they_are():
    works = merge([source({"doi": "10.1000/a", "title": "A"}, {"title": "B"}, {"own_id": "x", "title": "C"})], [])
    assert works.papers["paper_id"].to_list() == ["10.1000/a", "title:3e23e8160039594a", "x"]
    assert works.duplicates.is_empty()


def test_citations_are_the_distinct_pairs_of_different_papers_in_order():
    random_, ids = random.Random(0), [f"p{n}" for n in range(30)]
    pairs = [(random_.choice(ids), random_.choice([*ids, "outside", None])) for _ in range(600)]
    aliases = merge([source(*({"own_id": id, "title": id} for id in ids))], []).aliases
    assert link({0: links(*pairs)}, aliases, []).rows() == sorted({(a, b) for a, b in pairs if b in ids and a != b})


def test_the_limits_hold_for_all_sources_together(monkeypatch):
    one, other = source({"own_id": "a", "title": "A"}), source({"own_id": "b", "title": "B"})
    monkeypatch.setattr(merging, "MOST_RECORDS", 2)
    monkeypatch.setattr(linking, "CITATION_FILE", replace(linking.CITATION_FILE, most_rows=1))
    aliases = merge([one, other], []).aliases
    with pytest.raises(IdeatraceError, match="together they hold more than 2 records"):
        merge([one, other, one], [])
    with pytest.raises(IdeatraceError, match="together they hold more than 1 citations"):
        link({0: links(("a", "b")), 1: links(("b", "a"))}, aliases, [])
