import random
from dataclasses import replace
from datetime import date
from hashlib import sha256

import polars as pl
import pytest

from ideatrace.sources.papers import citation_files as linking
from ideatrace.sources.papers import merging
from ideatrace.sources.papers.citation_files import link
from ideatrace.sources.papers.merging import merge
from ideatrace.sources.papers.paper_files import read_papers
from ideatrace.sources.papers.records import RECORD, Links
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


def papers_of(tmp_path, rows):
    (path := tmp_path / "papers.csv").write_text("title,authors,year,doi,abstract\n" + rows, encoding="utf-8")
    return merge([read_papers(path, [])], []).papers


SURVEY, TEXT = "A Survey of Tide Models", "We ask how tides bear on sleep."
NOTICE = "Presents the welcome of the chairs and thanks all who made the conference and its proceedings possible."


@pytest.mark.parametrize(
    "rows",
    [
        "Preface,Ines Duarte,2019,10.5555/vol.1,No abstract available.\n"
        "Preface,Kofi Mensah,2021,10.5555/vol.2,No abstract available.",
        f"{SURVEY},Wei Li,2012,,Harmonic methods are reviewed.\n"
        f"{SURVEY},Wei Wu,2023,,Neural methods are compared on ten harbours.",
        "Editorial,Ines Duarte,2019,10.5555/1,Sen resumo\nEditorial,Ines Duarte,2019,10.5555/2,Sen resumo",
        "Editorial,Ines Duarte,2019,,\nEditorial,Ines Duarte,2020,,",
        "Book Review,,2019,10.5555/1,\nBook Review,,2019,,",
        f"{SURVEY},Wei Li,2019,10.5555/1,Abstract not available\n{SURVEY},Wei Li,2020,10.5555/2,Abstract not available",
        f"{SURVEY},Wei Li,2019,10.5555/1,{SURVEY}\n{SURVEY},Wei Li,2020,10.5555/2,{SURVEY}",
        f"Welcome from the two chairs,Wei Li,2019,10.5555/1,{NOTICE}\n"
        f"Welcome from the two chairs,Al Bo,2019,10.5555/2,{NOTICE}",
        f"Sea Studies publication details,,2019,10.5555/1,{NOTICE}\n"
        f"Sea Studies publication details,,2019,10.5555/2,{NOTICE}",
        *(
            f"{SURVEY},Wei Li,2012,,{stock}\n{SURVEY},Wei Wu,2012,,{stock}"
            for stock in ("International audience", "暂无摘要", "© 2012 Sea Studies Press. All rights reserved.")
        ),
        *(
            f"{title},,2019,10.5555/1,{stock}\n{title},,2019,10.1101/2,{stock}"
            for title, stock in (
                ("Preface to the second edition", NOTICE),
                ("Program Committee", NOTICE),
                (SURVEY, "[Figure not available: see fulltext.]"),
            )
        ),
        f"{SURVEY},Wei Li,2012,,\n{SURVEY},Xin Li,2012,,",
        f"{SURVEY},Jan van der Berg et al.,2012,,\n{SURVEY},Piet van der Meer et al.,2012,,",
        f"{SURVEY},Wei Li,2012,,Harmonic methods are reviewed.\n{SURVEY},W. Li,2023,,Ten harbours are compared.",
        f"{SURVEY},,1990,,\n{SURVEY},Wei Wu,2023,,",
        "Tides,,2012,,Harmonic methods are reviewed.\nTides,,2012,,Ten harbours are compared.",
        "Introduction,Wei Li,2012,10.5555/book,\nIntroduction,Wei Wu,2012,10.5555/book,",
        "Tides part I,Wei Li,2012,10.5555/book,\nTides part II,Wei Li,2012,10.5555/book,",
        "Zn-doped thin films,Wei Li,2012,,\nSn-doped thin films,Wei Li,2012,,",
    ],
)
def test_distinct_papers_stay_apart(tmp_path, rows):
    assert papers_of(tmp_path, rows)["paper_id"].n_unique() == 2


@pytest.mark.parametrize(
    "rows",
    [
        f"{SURVEY},Wei Li,2019,10.1101/pre,{TEXT}\n{SURVEY.upper()},Li W; Wu X,2021,10.5555/pub,{TEXT}",
        f"{SURVEY},,2019,10.1101/pre,{TEXT}\n{SURVEY},,2021,10.5555/pub,{TEXT}",
        f"Tide tables,Wei Li,2019,10.5555/pre,{TEXT}\nTide tables,W. Li,2020,10.5555/pub,{TEXT}",
        f"{SURVEY},Wei Li,2012,10.48550/arXiv.1201.0001,A first try.\n{SURVEY},Al Bo; Wei Li,2019,10.5555/pub,{TEXT}",
        f"{SURVEY},Wei Li,2016,,\n{SURVEY},W. Li,2020,10.5555/pub,{TEXT}",
        f"{SURVEY},The Tide Team,2019,,{TEXT}\n{SURVEY},Wei Li,2019,10.5555/pub,{TEXT}",
        f"{SURVEY},,,,\n{SURVEY},Wei Li,2019,,{TEXT}",
        "Pre-training & colour,Jörg Müller,2019,,\nPretraining and Color,Mueller J,2019,,",
        "Preface,Ines Duarte,2019,10.5555/1,\nPREFACE,Duarte I,2019,,No abstract available.",
    ],
)
def test_versions_and_spellings_of_one_paper_merge(tmp_path, rows):
    assert papers_of(tmp_path, rows).height == 1


def test_duplicates_merge_beside_a_namesake_and_a_record_that_could_be_either_joins_neither(tmp_path):
    rows = "\n".join(f"{SURVEY},{author},2012,," for author in ("Wei Li", "Li W", "Wei Wu", "W. Wu", ""))
    assert sorted(papers_of(tmp_path, rows)["authors"].to_list()) == [[], ["Li W"], ["W. Wu"]]


def test_headings_that_differ_only_in_their_venue_get_ids_of_their_own():
    rows = ({"title": "Editorial", "venue": venue} for venue in ("Sea Studies", "Rail Economics", "Sea Studies"))
    assert merge([source(*rows)], []).papers["paper_id"].n_unique() == 2


def test_a_databases_records_by_two_people_of_one_surname_are_no_twins(tmp_path):
    rows = [("Li, Wei", "WOS:1"), ("Li, Xin", "WOS:2")]
    (path := tmp_path / "savedrecs.txt").write_text(
        "PT\tAU\tTI\tPY\tUT\n" + "".join(f"J\t{author}\t{SURVEY}\t2012\t{number}\n" for author, number in rows)
    )
    assert merge([read_papers(path, [])], []).papers.height == 2


@pytest.mark.parametrize(
    ("title", "hashed"),
    [(r"The G\"odel & α-Straße: optimized", "the g odel α straße optimized"), ("Été++", "ete++"), ("???", "???")],
)
def test_the_id_of_a_paper_without_one_is_as_the_first_release_made_it(title, hashed):
    [paper_id] = merge([source({"title": title})], []).papers["paper_id"]
    assert paper_id == f"title:{sha256(hashed.encode()).hexdigest()[:16]}"


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_rows_does_not_matter_and_merging_twice_changes_nothing(seed):
    draw, rows = random.Random(seed), []
    for group in range(150):
        title = draw.choice([f"Tides{group}", f"A survey of {group} tide models"]) if group else "Preface"
        for _ in range(draw.randint(1, 6)):
            year = draw.choice([None, 2012, 2013, 2016, 2023])
            rows.append(
                {
                    "title": draw.choice([title, title.upper(), f"{title}."]),
                    "authors": draw.sample(["Wei Li", "Li, W.", "Wen Li", "Wei Wu", "Al Bo"], draw.randint(0, 2)),
                    "abstract": draw.choice([None, None, "No abstract.", TEXT, NOTICE]),
                    "published": year and date(year, 1, 1),
                    "doi": draw.choice([None, None, None, f"10.1101/{group}", f"10.5555/{len(rows)}"]),
                    "arxiv_id": draw.choice([None, None, None, None, f"1201.{group:05}"]),
                }
            )
            # A DOI that strangers share is a volume's, which merged rows may no longer show.
            if rows[-1]["doi"] == f"10.1101/{group}" and rows[-1]["authors"]:
                rows[-1]["authors"].append("Nora Quist")

    def merged(rows):
        papers = merge([source(*rows)], []).papers
        return papers.select("paper_id", "title", "authors", "abstract", "published", "doi", "arxiv_id").to_dicts()

    once = merged(rows)
    assert 150 < len(once) < len(rows) * 0.8
    assert len({paper["paper_id"] for paper in once}) == len(once)
    assert merged(draw.sample(rows, len(rows))) == once
    assert merged([{name: paper[name] for name in rows[0]} for paper in once]) == once
    assert merged(rows + rows) == once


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
