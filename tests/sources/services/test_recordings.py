"""The services' real replies, through the real clients."""

import re
import time
from datetime import date
from urllib.parse import parse_qs, urlsplit

import pytest

from fakes.arxiv_server import feed
from fakes.loopback import Answer
from fakes.replay_server import ReplayServer, recordings
from ideatrace.sources.services.arxiv_harvest import harvest
from ideatrace.sources.services.arxiv_lookup import look_up
from ideatrace.sources.services.citation_indexes import open_index
from ideatrace.sources.services.results import Ids
from ideatrace.sources.services.transport import ServiceError
from ideatrace.studies.services import Services


@pytest.fixture
def replay(shared_data, tmp_path, monkeypatch):
    monkeypatch.setenv("IDEATRACE_PACING", str(tmp_path))
    with ReplayServer() as server:
        yield server


def endpoint(replay, name, retries=0):
    return Services(**{name: replay.settings(retries=retries)}).endpoint(name)


@pytest.fixture
def scholar(replay):
    with open_index(endpoint(replay, "semantic_scholar")) as index:
        yield index


@pytest.fixture
def openalex(replay):
    with open_index(endpoint(replay, "openalex")) as index:
        yield index


def joined(batches):
    return {key: value for batch in batches for key, value in batch.items()}


def test_arxiv_look_ups(replay, shared_data):
    found = {}
    for recording in recordings(shared_data, "arxiv_atom", "id_*"):
        # A malformed id is never sent, so a well-formed one stands in for it.
        ids = parse_qs(urlsplit(recording.url).query)["id_list"][0].replace("abc", "2613.00001").split(",")
        replay.play(recording, feed(0))
        found |= joined(look_up(endpoint(replay, "arxiv_api"), ids))
    assert {name: paper and str(paper.submitted) for name, paper in found.items()} == {
        **dict.fromkeys(["0000.0000", "0808.05394", "2613.00001"]),
        "1605.08386": "2016-05-26",
        "1707.08567": "2017-07-27",
        "2104.12255v1": "2021-04-20",
        "astro-ph/0601001": "2006-01-02",
        "quant-ph/0201082v1": "2002-01-18",
    }
    paper = found["1605.08386"]
    assert (paper.title, paper.categories) == ("Heat-bath random walks with Markov bases", ("math.CO", "math.ST"))
    assert paper.authors == ("Caprice Stanley", "Tobias Windisch")


def test_every_arxiv_entry_is_read(replay, shared_data):
    for recording in recordings(shared_data, "arxiv_atom", "q_*"):
        entries = re.findall(r"(?s)<id>http://arxiv.org/abs/(.+?)v(\d+)</id>.*?<published>(.{10})", recording.body)
        replay.play(recording)
        papers = joined(look_up(endpoint(replay, "arxiv_api"), [entry[0] for entry in entries])).values()
        assert [(paper.arxiv_id, str(paper.version), str(paper.submitted)) for paper in papers] == entries != []
        assert sum(len(paper.authors) for paper in papers) == len(re.findall(r"<name>(?!\s*:)", recording.body))


def test_arxivs_503_is_waited_out_and_no_match_is_empty(replay, shared_data, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    replay.play(*(recordings(shared_data, "arxiv_oai", name)[0] for name in ("listrecords*0.json", "*empty*")))
    (page,) = harvest(endpoint(replay, "arxiv", retries=1), "hep-lat", None)
    assert (page.papers, page.checkpoint.finished, page.checkpoint.as_of) == ((), True, date(2016, 6, 2))
    assert max(waits) == pytest.approx(10, abs=2)


def test_other_verbs_and_formats_are_no_empty_harvest(replay, shared_data):
    others = [each for each in recordings(shared_data, "arxiv_oai") if each.status == 200 and "empty" not in each.name]
    assert len(others) == 11
    for recording in others:
        replay.play(recording)
        with pytest.raises(ServiceError, match=r"another format than arXivRaw|lists no records"):
            list(harvest(endpoint(replay, "arxiv"), "cs", None))


def scholars(shared_data, path):
    return [each for each in recordings(shared_data, "semantic_scholar", "*.json") if re.fullmatch(path, each.path)]


def assert_same(works, rows):
    assert [(work.ids.service_id, work.citation_count, work.year) for work in works] == [
        (row["paperId"], row.get("citationCount"), row.get("year")) for row in rows
    ]


def test_scholar_batches_and_paged_references(replay, scholar, shared_data):
    forbidden, authors, full = scholars(shared_data, "/paper/batch")
    wanted = [Ids(doi=f"10.1000/{number}") for number in range(4)]
    replay.play(forbidden)
    with pytest.raises(ServiceError, match=r"HTTP 403.*S2_API_KEY"):
        list(scholar.works(wanted))
    replay.play(authors)
    assert [len(work.authors) for work in joined(scholar.works(wanted[:3])).values()] == [3, 4, 3]
    with pytest.raises(ServiceError, match="3 papers for 4 ids"):
        list(scholar.works(wanted))
    replay.play(full)
    unknown, *found = joined(scholar.works(wanted)).values()
    assert unknown is None
    assert [(work.citation_count, work.influential_count, work.reference_count, work.published) for work in found] == [
        (10670, 578, 30, date(2001, 10, 1)),
        (2185, 245, 67, date(2013, 4, 10)),
        (0, 0, 2, None),
    ]
    replay.play(Answer(full.json[2:3]), *scholars(shared_data, ".*/references"))
    (listed,) = joined(scholar.references(found[1:2])).values()
    assert (listed.status, len(listed.cited), replay.requests[-1].query["offset"]) == ("given", 44, "50")


def test_scholar_papers_as_items_of_a_batch(replay, scholar, shared_data):
    rows = [each.json for each in scholars(shared_data, r"/paper/(DOI:)?10\..*(?<!s)") if each.status == 200]
    replay.play(Answer(rows))
    found = joined(scholar.works([Ids(doi=f"10.1000/{number}") for number in range(len(rows))])).values()
    assert_same(found, rows)
    assert ("2312.07559", "10.48550/arxiv.2312.07559") in {(work.ids.arxiv_id, work.ids.doi) for work in found}


def test_scholar_refusals(replay, scholar, shared_data):
    (bad_field,) = recordings(shared_data, "semantic_scholar", "*bad_query*")
    (quoted,) = recordings(shared_data, "semantic_scholar", "quoted_429*")
    for answer, said in ((bad_field, "unsupported fields"), (Answer(quoted.body, 429), "Too Many Requests")):
        replay.play(answer)
        with pytest.raises(ServiceError, match=said):
            list(scholar.works([Ids("2312.07559")]))


def test_scholar_title_matches(replay, scholar, shared_data):
    titles = []
    for recording in scholars(shared_data, "/paper/search/match"):
        replay.play(recording)
        assert_same(found := scholar.nearest_titles("a title"), recording.json.get("data", []))
        titles.append(found[0].title if found else None)
    assert titles.count(None) == 4
    assert "Mining association rules between sets of items in large databases" in titles


def test_scholar_searches(replay, scholar, shared_data):
    searches = scholars(shared_data, "/paper/search")
    assert len(searches) > 20
    for recording in searches:
        rows = list({row["paperId"]: row for row in recording.json.get("data", [])}.values())
        replay.play(recording)
        assert_same(scholar.search("turing", len(rows) or 5), rows)
    replay.play(*recordings(shared_data, "semantic_scholar", "*search_paper_next_page*"))
    assert (len(scholar.search("turing", 150)), replay.requests[-1].query["offset"]) == (150, "100")


def test_openalex_works(replay, openalex, shared_data):
    singles = [each for each in recordings(shared_data, "openalex") if "doi.org" in each.path and "?" not in each.url]
    assert len(singles) > 30
    for recording in singles:
        row = recording.json
        doi = row["doi"].removeprefix("https://doi.org/")
        replay.play(Answer({"meta": {"count": 1}, "results": [row]}))
        (work,) = joined(openalex.works([Ids(doi=doi)])).values()
        assert (work.ids.doi, work.citation_count, work.year) == (doi, row["cited_by_count"], row["publication_year"])
        assert len(work.authors) == len(row["authorships"])
        places = sum(map(len, (row.get("abstract_inverted_index") or {}).values()))
        assert len((work.abstract or "").split()) == pytest.approx(places, rel=0.05)
        (listed,) = joined(openalex.references([work])).values()
        assert len(listed.cited) == row["referenced_works_count"]
        replay.play(recording)
        assert list(joined(openalex.works([Ids(doi="10.1000/a,b")])).values()) == [work]


def test_openalex_lists_and_its_bare_404(replay, openalex, shared_data):
    (missing,) = recordings(shared_data, "openalex", "*_not-in-openalex*")
    lists = [each for each in recordings(shared_data, "openalex") if each.path == "/works"]
    replay.play(missing, lists[0])
    assert list(joined(openalex.works([Ids(doi="10.1000/a,b")])).values()) == [None]
    found = []
    for recording in lists:
        replay.play(recording)
        found += openalex.search("words", 10)
    assert len(found) == 10
    (preprint,) = (work for work in found if work.ids.arxiv_id == "2312.07559")
    assert (preprint.citation_count, preprint.year, preprint.published) == (27, 2023, None)
    assert preprint.abstract.startswith("Large Language Models (LLMs) generalize well")
    assert joined(openalex.references([preprint]))["W4389761608"].status == "unknown"
    assert [work.citation_count for work in openalex.nearest_titles("a title")] == [236, 106]
