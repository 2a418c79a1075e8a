"""Corpora from services, through the library and the study's snapshot."""

import random
import shutil
import time
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

import pytest

from fakes.live_services import HARVEST
from fakes.loopback import Answer
from ideatrace.sources.library import works
from ideatrace.sources.library.answers import Lookup, Question, day_of
from ideatrace.sources.services.results import Ids, Work
from ideatrace.stages.corpus import enrichment
from ideatrace.stages.corpus.assembly import corpus_tables, frozen_corpus
from ideatrace.stages.running.refreshing import refresh_library, refreshed_corpus
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.loading import load_study
from ideatrace.studies.sections.corpus import Corpus, Selection


def quiet(*_):
    pass


def load(lab, study):
    return frozen_corpus(lab.home, load_study(lab.write(study)), quiet)


def refreshed(lab, study):
    state = refreshed_corpus(lab.home, load_study(lab.write(study)), quiet, fetch=True)
    state.snapshot.save()
    return load(lab, study)


def column(frame, name):
    return dict(frame.select("paper_id", name).iter_rows())


def test_a_harvest_goes_by_first_submission_and_not_by_the_last_change(lab, live):
    live.add("2512.00001", "2025-12-31", modified="2026-02-01", version=2)
    live.add("2601.00001", "2026-01-01", modified="2026-07-30", version=3)
    live.add("2607.00001", "2026-07-23", categories="cs.LG cs.CL")
    live.add("2607.00002", "2026-07-24")
    live.add("2603.00001", "2026-03-01", categories="cs.CV")
    corpus = load(lab, live.study({"arxiv": HARVEST["arxiv"] | {"until": date(2026, 7, 23)}}))
    assert column(corpus.papers([]), "published") == {"2601.00001": date(2026, 1, 1), "2607.00001": date(2026, 7, 23)}


def test_a_category_is_selected_under_either_of_its_names():
    assert Selection(("cs.NA", "cs.CL")).names == {"cs.NA", "math.NA", "cs.CL"}
    assert Selection(("stat",)).names == {"stat", "stat.TH", "math.ST"}


@pytest.mark.parametrize("index", ["semantic_scholar", "openalex"])
def test_the_graph_and_the_counts_are_those_of_the_service(lab, live, index):
    draw, ids = random.Random(1), [f"2601.{number:05}" for number in range(1, 61)]
    cites = {name: draw.sample([*ids, "1706.03762", "10.1000/outside"], draw.randint(0, 8)) for name in ids}
    counts = {name: draw.randint(0, 500) for name in ids}
    live.arxiv.page_size = 7
    for name in ids:
        live.add(name, f"2026-01-{draw.randint(1, 28):02}", counts[name], cites[name])
    corpus = load(lab, live.study(citations=index))
    assert column(corpus.papers([]), "citation_count") == counts
    assert corpus.citations([]).rows() == sorted((a, b) for a in ids for b in cites[a] if b in ids and a != b)
    assert set(corpus.lookups()["service"]) == {index}


def test_withheld_unknown_and_none_stay_apart(lab, live):
    live.add("2601.00001", citations=4, references=["2601.00002"])
    live.add("2601.00002", citations=0)
    live.add("2601.00003", citations=9, references=["2601.00001"])
    live.scholar.change("2601.00003", withheld=True)
    live.arxiv.add("2601.00004")
    corpus, notes = load(lab, live.study()), []
    assert list(corpus.papers(notes)["citation_count"]) == [4, 0, 9, None]
    assert corpus.lookups().select("status", "references_status", "abstract_status").rows() == [
        ("found", "given", "given"),
        ("found", "none", "given"),
        ("found", "withheld", "withheld"),
        ("not_found", "unknown", "unknown"),
    ]
    assert corpus.citations([]).rows() == [("2601.00001", "2601.00002")]
    assert "did not find 1 of 4 papers" in " ".join(notes) and "withholds the references of 1 paper" in " ".join(notes)


def test_an_outage_is_an_error_that_freezes_nothing_and_loses_no_answer(lab, live):
    live.add("2601.00001", citations=4)
    live.scholar.before = lambda asked: Answer("Bad Gateway", 502)
    with pytest.raises(IdeatraceError, match=r"Semantic Scholar .* 502"):
        load(lab, live.study()).papers([])
    assert not lab.home.snapshot("trial").exists()
    live.scholar.before, harvested = lambda asked: None, len(live.arxiv.requests)
    assert list(load(lab, live.study()).papers([])["citation_count"]) == [4]
    assert len(live.arxiv.requests) == harvested


def test_a_study_keeps_what_it_took_and_asks_nothing_again(lab, live):
    live.add("2601.00001", citations=4)
    first = load(lab, live.study()).papers([])
    live.add("2608.00001", "2026-08-01")
    live.arxiv.change("2601.00001", title="Renamed", version=2)
    live.scholar.change("2601.00001", citations=5)
    assert refresh_library(lab.home, load_study(lab.folder / "study.yaml"), time.time(), quiet) == 2
    lab.home.library.rename(lab.folder / "moved")
    asked = live.requests()
    assert load(lab, live.study()).papers([]).equals(first) and live.requests() == asked
    assert not lab.home.library.exists()


def test_an_added_source_leaves_the_others_frozen(lab, live):
    live.add("2601.00001", citations=4)
    load(lab, live.study()).papers([])
    live.add("2608.00001", "2026-08-01")
    live.add("1706.03762", "2017-06-12", citations=70)
    live.scholar.change("2601.00001", citations=5)
    refresh_library(lab.home, load_study(lab.folder / "study.yaml"), time.time(), quiet)
    corpus = load(lab, live.study(HARVEST, {"arxiv": {"ids": ["1706.03762"]}}))
    assert column(corpus.papers([]), "citation_count") == {"1706.03762": 70, "2601.00001": 4}


def test_studies_share_the_library_and_a_wider_one_fills_it_further(lab, live):
    live.add("2601.00001")
    live.add("2603.00001", "2026-03-02")
    live.add("2506.00001", "2025-06-02")
    load(lab, live.study()).papers([])
    asked = live.requests()
    narrower = {"arxiv": {"categories": ["CS.cl"], "from": date(2026, 2, 1)}}
    assert list(load(lab, live.study(narrower, name="narrow")).papers([])["paper_id"]) == ["2603.00001"]
    assert live.requests() == asked
    assert load(lab, live.study({"arxiv": {"categories": "cs"}}, name="wide")).papers([]).height == 3


def test_a_refresh_fetches_only_changes_and_dates_each_count(lab, live, monkeypatch):
    live.add("2601.00001", citations=4, references=["2601.00002"])
    live.add("2601.00002", citations=1)
    live.add("2601.00003")
    now, today = time.time(), datetime.now(UTC).date()
    with monkeypatch.context() as earlier:
        earlier.setattr(works, "time", type("Clock", (), {"time": lambda: now - 3 * 86_400}))
        load(lab, live.study()).papers([])
    live.arxiv.today = date(2026, 8, 4)
    live.add("2608.00001", "2026-08-03", references=["2601.00001"])
    live.arxiv.delete("2601.00003")
    live.scholar.change("2601.00001", citations=5)
    live.arxiv.requests.clear(), live.scholar.requests.clear()

    corpus = refreshed(lab, live.study())
    assert list(corpus.papers([])["paper_id"]) == ["2601.00001", "2601.00002", "2608.00001"]
    assert [asked.query["from"] for asked in live.arxiv.requests] == ["2026-08-01"]
    lists = [asked.body["ids"] for asked in live.scholar.requests if "references." in asked.query["fields"]]
    assert lists == [[live.scholar.id_of("2608.00001")]]
    history = corpus.history().filter(paper_id="2601.00001").select("counted_on", "citation_count").rows()
    assert history == [(today - timedelta(3), 4), (today, 5)]
    assert corpus.citations([]).rows() == [("2601.00001", "2601.00002"), ("2608.00001", "2601.00001")]


@pytest.mark.parametrize("seed", range(6))
def test_a_harvest_that_is_cut_again_and_again_loses_and_doubles_nothing(lab, live, seed):
    draw, ids = random.Random(seed), [f"2601.{number:05}" for number in range(1, 41)]
    live.arxiv.page_size, live.arxiv.opaque_tokens = 6, bool(seed % 2)
    for name in ids:
        live.add(name, f"2026-01-{draw.randint(1, 9):02}")
    study = live.study(citations="none")
    for _ in range(3):
        live.arxiv.faults.extend([None, Answer("Gone", 410)])
        with pytest.raises(IdeatraceError, match="410"):
            load(lab, study).papers([])
        if draw.random() < 0.7:
            live.arxiv.today += timedelta(1)
            live.arxiv.change(draw.choice(ids), version=2)
            live.arxiv.expire_tokens()
    notes = []
    assert list(load(lab, study).papers(notes)["paper_id"]) == ids
    assert not any("duplicate" in note for note in notes)


def test_an_unreadable_record_is_named_until_it_can_be_read(lab, live):
    live.add("2601.00001")
    live.arxiv.add("2601.00002", raw="")
    load(lab, live.study()).papers(notes := [])
    assert "may lack 2601.00002" in " ".join(notes)
    live.arxiv.change("2601.00002", raw=None)
    assert refreshed(lab, live.study()).papers(notes := []).height == 2 and "may lack" not in " ".join(notes)


def test_a_list_of_ids_is_resolved_and_one_work_under_three_ids_is_one_paper(lab, live):
    live.add("1706.10000", "2017-06-30", 3, title="Rivers of attention")
    live.scholar.add("1706.10000", "10.1000/rivers", title="Rivers of Attention: the journal version", citations=3)
    live.add("0704.0001", "2007-04-02", 8, references=["10.1000/book"])
    live.scholar.add(doi="10.1000/book", title="A book", citations=20, published=2001)
    live.scholar.add(url="https://aclanthology.org/P00-1", title="A talk", citations=2)
    lines = "1706.10000\narXiv:1706.10000v2\nhttps://doi.org/10.1000/RIVERS\n0704.0001\n10.1000/book\n"
    (lab.folder / "ids.txt").write_text(lines + "https://aclanthology.org/P00-1\n2601.99999\n10.1000/nothing\n")
    corpus, notes = load(lab, live.study({"file": "ids.txt"})), []
    talk = f"semantic_scholar:{live.scholar.id_of('https://aclanthology.org/P00-1')}"
    assert column(corpus.papers(notes), "citation_count") == {
        "0704.0001": 8,
        "10.1000/book": 20,
        "1706.10000": 3,
        talk: 2,
    }
    assert [place[-6:] for place in corpus.duplicates()["place"]] == ["line 1", "line 2", "line 3"]
    assert corpus.citations([]).rows() == [("0704.0001", "10.1000/book")]
    assert "2601.99999" in " ".join(notes) and "10.1000/nothing" in " ".join(notes)


def test_unquoted_ids_in_the_study_file_keep_their_zeros(lab, live):
    live.add("1706.10000", "2017-06-30")
    live.add("0704.0001", "2007-04-02")
    path = lab.write(live.study({"arxiv": {"ids": ["IDS"]}}))
    path.write_text(path.read_text().replace("\n      - IDS", " [1706.10000, 0704.0001]"))
    papers = frozen_corpus(lab.home, load_study(path), quiet).papers([])
    assert list(papers["paper_id"]) == ["0704.0001", "1706.10000"]


def test_a_stored_match_by_title_with_other_people_is_not_used(tmp_path):
    question = Question(Ids(), "A Survey of Tide Models", ("Wei Wu",))
    work = Work(Ids(service_id="s"), question.title, None, "unknown", ("Wei Li",), None, None, None, 9, None, None)
    stored = SimpleNamespace(lookups=lambda *_: {question.key: Lookup(date(2026, 1, 1), work)})
    (path := tmp_path / "papers.csv").write_text(f"title,authors\n{question.title},Wei Wu\n")
    tables = corpus_tables(Corpus(sources=[{"file": path}], citations="openalex"), stored)
    assert tables.papers([])["citation_count"].to_list() == [None]
    assert tables.lookups()["status"].to_list() == ["other_work"]


SHELF = """title,authors,year,doi,arxiv_id,citation_count
Rivers of attention,Ada Byron,2017,,1706.10000,
"Attention, as the journal titled it",Ada Byron,2018,10.1000/rivers,,
Sorting by gravity,Alan Turing,1950,,,
Sorting by levity,Alan Turing,1950,,,77
One chapter on mosses,Ada Byron,2001,10.1000/volume,,
"""


@pytest.fixture
def shelf(lab, live):
    (lab.folder / "shelf.csv").write_text(SHELF)
    live.arxiv.add("1706.10000", "2017-06-30", abstract="From arXiv.")
    rivers = {"title": "Rivers of attention, as the journal titled it", "references": ["10.1000/gravity"]}
    live.scholar.add("1706.10000", "10.1000/rivers", citations=3, **rivers)
    live.scholar.add(doi="10.1000/gravity", title="Sorting by Gravity", abstract="Falls.", published=1951, citations=6)
    live.scholar.add(title="Sorting by levity", authors=("Grace Hopper",), published=1950, citations=1000)
    live.scholar.add(doi="10.1000/volume", title="Proceedings in Botany", citations=900)
    return {"file": "shelf.csv"}


def test_a_file_alone_reaches_no_service(lab, live, shelf):
    assert load(lab, live.study(shelf)).papers([])["abstract"].null_count() == 5
    assert live.requests() == [0, 0, 0] and not lab.home.library.exists() and not lab.home.snapshot("trial").exists()


def test_a_file_gets_only_its_own_papers_counts_and_links(lab, live, shelf):
    corpus = load(lab, live.study(shelf, citations="semantic_scholar"))
    papers = corpus.papers([]).join(corpus.lookups(), on="paper_id")
    assert sorted(papers.select("title", "citation_count", "status", "asked_by", "abstract").rows()) == [
        ("One chapter on mosses", None, "other_work", "id", None),
        ("Rivers of attention", 3, "found", "id", None),
        ("Sorting by gravity", 6, "found", "title", None),
        ("Sorting by levity", None, "not_found", "title", None),
    ]
    [gravity] = papers.filter(title="Sorting by gravity")["paper_id"]
    assert corpus.citations([]).rows() == [("1706.10000", gravity)]
    assert list(corpus.duplicates()["paper_id"]) == ["1706.10000"] * 2

    live.scholar.requests.clear()
    refreshed(lab, live.study(shelf, citations="semantic_scholar"))
    assert {asked.path for asked in live.scholar.requests} == {"/paper/batch"}


def test_abstracts_are_filled_on_request_and_nothing_else_changes(lab, live, shelf):
    corpus, notes = load(lab, live.study(shelf, fill_abstracts=True)), []
    papers = {title: rest for title, *rest in corpus.papers(notes).select("title", "abstract", "citation_count").rows()}
    assert papers["Rivers of attention"] == ["From arXiv.", None] and papers["Sorting by gravity"] == ["Falls.", None]
    assert papers["Sorting by levity"] == [None, 77] and papers["One chapter on mosses"] == [None, None]
    assert "Filled in 3 of 5 missing abstracts" in " ".join(notes) and corpus.citations([]).is_empty()


@pytest.mark.parametrize("index", ["semantic_scholar", "openalex"])
def test_a_preprint_does_not_get_the_count_of_the_volume_whose_doi_it_bears(lab, live, index):
    for name in ("2601.00001", "2601.00002"):
        live.arxiv.add(name, doi=f"10.1000/volume{name[-1]}", title=f"Mosses of {name}")
        for server in (live.scholar, live.openalex):
            server.add(doi=f"10.1000/volume{name[-1]}", title="Proceedings in Botany", citations=5000)
    for server in (live.scholar, live.openalex):
        server.add("2601.00001", title="Mosses, renamed altogether", citations=3)
    corpus = load(lab, live.study(citations=index))
    assert list(corpus.papers([])["citation_count"]) == [3, None]
    assert list(corpus.lookups()["status"]) == ["found", "other_work"]


def test_a_merged_preprint_gets_its_published_records_count_and_never_another_papers(lab, live):
    for name in ("2601.00001", "2601.00002"):
        live.arxiv.add(name, title="Mosses of the north")
    live.openalex.add("2601.00001", "10.1000/mosses", title="Mosses of the North", citations=700)
    live.openalex.add("2601.00002", "10.1000/other", title="Sorting by gravity", citations=5000)
    corpus = load(lab, live.study(citations="openalex"))
    assert list(corpus.papers([])["citation_count"]) == [700, None]
    assert list(corpus.lookups()["status"]) == ["found", "other_work"]


def test_what_a_service_forgets_keeps_its_last_value_and_that_day(lab, live, monkeypatch):
    live.add("2601.00001", citations=4, references=["2601.00002"])
    live.add("2601.00002", citations=9)
    then = time.time() - 3 * 86_400
    with monkeypatch.context() as earlier:
        earlier.setattr(works, "time", type("Clock", (), {"time": lambda: then}))
        load(lab, live.study()).papers([])
    live.scholar.change("2601.00001", references=())
    del live.scholar.papers[live.scholar.id_of("2601.00002")]
    corpus = refreshed(lab, live.study())
    assert list(corpus.papers([])["citation_count"]) == [4, 9]
    assert list(corpus.lookups()["counted_on"]) == [day_of(time.time()), day_of(then)]
    assert corpus.citations([]).rows() == [("2601.00001", "2601.00002")]


def test_a_replaced_snapshot_is_kept_and_an_equal_one_replaces_nothing(lab, live):
    live.add("2601.00001", citations=4)
    load(lab, live.study()).papers([])
    live.scholar.change("2601.00001", citations=5)
    for _ in range(2):
        assert list(refreshed(lab, live.study()).papers([])["citation_count"]) == [5]
    [replaced] = lab.home.snapshot("trial").parent.glob("replaced-*.sqlite")
    shutil.copyfile(replaced, lab.home.snapshot("trial"))
    assert list(load(lab, live.study()).papers([])["citation_count"]) == [4]


def test_an_id_that_was_unknown_is_still_part_of_a_later_harvest(lab, live):
    live.add("1706.03762", "2017-06-12")
    listed = {"arxiv": {"ids": ["1706.03762", "2601.00001"]}}
    assert load(lab, live.study(listed)).papers([]).height == 1
    live.add("2601.00001")
    assert load(lab, live.study(listed, HARVEST)).papers([]).height == 2


def test_the_day_of_first_submission_beats_a_files_date(lab, live):
    live.add("2601.00001", "2026-01-02", title="Mosses")
    live.add("2307.00001", "2023-07-18", title="Ferns")
    (lab.folder / "shelf.csv").write_text("title,date,arxiv_id\nMosses,2026-07,2601.00001\nFerns,2023,2307.00001\n")
    papers = load(lab, live.study({"file": "shelf.csv"}, HARVEST, fill_abstracts=True)).papers([])
    assert list(papers["published"]) == [date(2023, 7, 18), date(2026, 1, 2)]


def test_a_search_is_a_source(lab, live):
    live.add("2501.00001", "2025-01-05", 2, title="Sparse mixtures")
    live.add("2601.00001", "2026-01-05", 2, title="Sparse mixtures again")
    live.add("2501.00002", "2025-01-05", title="Dense soups")
    corpus = load(lab, live.study({"search": {"query": "sparse mixtures", "before": date(2026, 1, 1)}}))
    assert column(corpus.papers([]), "citation_count") == {"2501.00001": 2}


def test_too_many_look_ups_are_refused_before_any_is_made(lab, live, shelf, monkeypatch):
    monkeypatch.setattr(enrichment, "MOST_TITLES", 1)
    with pytest.raises(IdeatraceError, match=r"2 papers would be looked up .* by title alone, and the limit is 1"):
        load(lab, live.study(shelf, citations="semantic_scholar")).papers([])
    assert live.requests() == [0, 0, 0]


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ({"sources": [{"arxiv": {"categories": ["cs.CL"], "from": 2026}}]}, r"arxiv.from: .*write it as 2026-07-23"),
        ({"sources": [{"arxiv": {"categories": ["cs.CL"], "form": 1}}]}, 'did you mean "from"'),
        ({"sources": [{"arxiv": {"categories": ["stats.ML"]}}]}, 'did you mean "stat"'),
        ({"sources": [{"arxiv": HARVEST["arxiv"] | {"until": date(2025, 1, 1)}}]}, "after `until`"),
        ({"sources": [{"arxiv": {}}]}, "give `categories`"),
        ({"sources": [HARVEST], "follow": True}, "needs a `budget`"),
        ({"sources": [HARVEST], "citations": "semanticscholar"}, 'did you mean "semantic_scholar"'),
        ({"sources": [{"arxiv": {"ids": ["1706.1"]}}]}, '"1706.1" is no arXiv id'),
        ({"sources": [HARVEST]}, "arXiv has no papers first submitted to cs.CL from 2026-01-01"),
    ],
)
def test_a_mistake_is_named(lab, live, corpus, message):
    with pytest.raises(IdeatraceError, match=message):
        load(lab, live.study() | {"corpus": corpus}).papers([])
