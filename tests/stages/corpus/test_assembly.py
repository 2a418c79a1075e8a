import json
from datetime import date
from hashlib import sha256

import duckdb
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from ideatrace.stages.corpus.assembly import corpus_tables
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.sections.corpus import Corpus, Source
from ideatrace.warehouse.tables.corpus import CITATIONS, PAPERS

HEADER = "id,doi,title,abstract,authors,published,citation_count\n"
ONE_WORK = [
    "1706.10000v1,,Old title,A longer first abstract,,2017-06-13,3",
    "arXiv:1706.10000v2,10.1000/X,New title,Second,,2017-08-01,",
    ",https://doi.org/10.1000/x,New Title: extended,,Ada Byron,2018,40",
    ",,new title.,,,,",
]


def load_papers(corpus, notes):
    return corpus_tables(corpus).papers(notes)


def load_citations(corpus, notes):
    return corpus_tables(corpus).citations(notes)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """A corpus from the text of each source's papers, or of its papers and its citations."""

    def build(*sources):
        folder = tmp_path_factory.mktemp("corpus")
        files = []
        for number, source in enumerate(sources):
            texts = dict(zip(("file", "citations"), [source] if isinstance(source, str) else source, strict=False))
            files.append({kind: folder / f"{kind}{number}.csv" for kind in texts})
            for kind, text in texts.items():
                files[-1][kind].write_text(text, encoding="utf-8")
        return Corpus(sources=tuple(Source(**paths) for paths in files))

    return build


@settings(max_examples=10)
@given(st.permutations(ONE_WORK))
def test_one_work_under_versions_a_doi_and_a_title_is_one_paper_in_any_row_order(corpus, rows):
    notes = []
    assert load_papers(corpus(HEADER + "\n".join(rows)), notes).rows() == [
        ("1706.10000", "New title", "Second", ["Ada Byron"], date(2017, 8, 1), None, "10.1000/x", 40, "file0.csv")
    ]
    assert notes == ["Merged 3 duplicate records, leaving 1 paper."]


def test_the_earlier_source_wins_and_the_later_fills_its_gaps(corpus):
    papers = load_papers(corpus("id,title\n1706.10000,Z\n", "id,title,abstract\n1706.10000v3,A,Text\n"), [])
    assert papers.select("title", "abstract", "source").rows() == [("Z", "Text", "file0.csv")]


@pytest.mark.parametrize(
    "rows",
    [
        ["1706.10000,10.1000/book,Chapter on cats,,,,", "1706.10001,10.1000/book,Chapter on cat,,,,"],
        [",10.1000/book,Cats in boxes,,,,", ",10.1000/book,Training dogs,,,,"],
        [",10.1000/book,A long study of cats part 1,,,,", ",10.1000/book,A long study of cats part 2,,,,"],
        [",10.1000/a,Editorial,,,,", ",10.1000/b,Editorial,,,,"],
        ["1706.10000,,Same title,One,,,", "1706.10001,,Same title,Two,,,"],
        ["a,,Same title,One,,,", "b,,Same title,Two,,,"],
        [",,Deep learning,,Ada Byron,,", ",,Deep learning,,Kurt Gödel,,"],
        ["N/A,,Cats,,,,", "N/A,,Dogs,,,,"],
        [",,猫,,,,", ",,犬,,,,"],
    ],
)
def test_different_works_stay_apart(corpus, rows):
    assert load_papers(corpus(HEADER + "\n".join(rows)), [])["paper_id"].n_unique() == 2


def test_a_repeated_row_is_one_work_even_where_another_work_has_its_title(corpus):
    papers = load_papers(corpus("title,authors\nPreface,Ada Byron\nPreface,Kurt Gödel\nPreface,Ada Byron\n"), [])
    assert sorted(papers["authors"].to_list()) == [["Ada Byron"], ["Kurt Gödel"]]
    assert papers["paper_id"].is_unique().all()


def test_the_same_title_and_abstract_are_one_work_whatever_the_ids(corpus):
    text = "We follow forty cats for a year and find that each of them sleeps in the warmest place that it can reach"
    papers = load_papers(corpus(f"id,title,abstract\n1706.10001,Cats,{text}.\n1706.10000,CATS,{text.lower()}\n"), [])
    assert papers["paper_id"].to_list() == ["1706.10000"]


@pytest.mark.parametrize("sources", [["id,title\n1,Cats\n1,Dogs\n"], ["id,title\n1,Cats\n", "id,title\n1,Dogs\n"]])
def test_one_id_for_two_papers_is_refused(corpus, sources):
    with pytest.raises(IdeatraceError, match=r'line \d: the id "1" of "Dogs" is also that of "Cats"'):
        load_papers(corpus(*sources), [])


def test_ids_fall_back_from_arxiv_to_the_files_own_to_the_doi_to_the_title(corpus):
    text = "id,url,doi,title\nx,arxiv.org/abs/1706.10000,10.1000/a,A\ny,,10.1000/b,B\n,,10.1000/C,C\n,,,The D!\n"
    notes = []
    papers = load_papers(corpus(text), notes)
    assert set(papers["paper_id"]) == {"1706.10000", "y", "10.1000/c", "title:" + sha256(b"the d").hexdigest()[:16]}
    assert papers.schema == PAPERS.schema
    assert papers["citation_count"].null_count() == 4
    assert notes == [
        "Kept 4 papers without an abstract, which literature sets hold only with `retrieval.without_abstracts`."
    ]


def test_citations_follow_any_id_and_what_is_dropped_is_counted(corpus):
    papers = HEADER + "\n".join([*ONE_WORK, "b,,B,,,,"])
    links = "Source;Target\nb;doi:10.1000/X\nb;1706.10000v9\nb;c\n;b\n10.1000/x;1706.10000\narXiv:1706.10000;b\n"
    notes = []
    assert load_citations(corpus((papers, links)), notes).rows() == [("1706.10000", "b"), ("b", "1706.10000")]
    assert notes == [
        "Dropped 2 citations to or from a paper outside the corpus.",
        "Dropped 1 citation of a paper by itself.",
        "Dropped 1 repeated citation.",
    ]


def test_an_id_means_what_its_own_source_means_and_may_reach_into_another(corpus):
    first = ("id,arxiv,title\n1,2001.00001,Ant\n2,2001.00002,Bee\n", "citing,cited\n1,2\n1,3\n")
    second = ("id,arxiv,title\n1,2001.00003,Cat\n3,2001.00004,Dog\n", "citing,cited\n1,3\n")
    assert load_citations(corpus(first, second), []).rows() == [
        ("2001.00001", "2001.00002"),
        ("2001.00001", "2001.00004"),
        ("2001.00003", "2001.00004"),
    ]


def test_citations_that_match_nothing_are_an_error(corpus):
    with pytest.raises(IdeatraceError, match=r'citations0.csv: no row links .* "W1" to "a"'):
        load_citations(corpus(("id,title\na,A\n", "citing_id,cited_id\nW1,a\n")), [])


@pytest.mark.parametrize("source", ["title\nA\n", ("title\nA\n", "citing_id,cited_id\n")])
def test_no_citations_give_an_empty_table(corpus, source):
    assert_frame_equal(load_citations(corpus(source), []), pl.DataFrame(schema=CITATIONS.schema))


def test_the_starter_loads_whole_and_carries_its_label():
    starter, notes = Corpus(sources=(Source(starter=True),)), []
    papers, citations = load_papers(starter, notes), load_citations(starter, notes)
    assert (papers.schema, citations.schema) == (PAPERS.schema, CITATIONS.schema)
    assert papers.height >= 120 and citations.height > papers.height
    assert papers.select("source", "citation_count").unique().rows() == [("starter", None)]
    assert len(notes) == 1 and "model-written" in notes[0]


@pytest.mark.parametrize("extension", ["csv", "parquet", "jsonl"])
def test_our_own_table_reads_back_with_the_starters_label(corpus, tmp_path, extension):
    text = HEADER + "\n".join([*ONE_WORK, ',,No id,,"O\'Neil, S.; Kurt Gödel",,', ",10.1000/b,B,,,,0", "c,,C,,,,"])
    papers = load_papers(Corpus(sources=(*corpus(text).sources, Source(starter=True))), [])
    path, notes = tmp_path / f"papers.{extension}", []
    with duckdb.connect() as connection:
        connection.register("papers", papers).execute(f"copy (select 'a' as study, * from papers) to '{path}'")
    again = load_papers(Corpus(sources=(Source(file=path),)), notes)
    assert_frame_equal(again.drop("source"), papers.drop("source"))
    assert "model-written" in notes[0]


def test_real_papers_that_share_a_volumes_doi_all_load(shared_data):
    folder = shared_data / "corpus"
    corpus = Corpus(sources=(Source(file=folder / "papers.parquet", citations=folder / "citations.parquet"),))
    assert (load_papers(corpus, []).height, load_citations(corpus, []).height) == (10_007, 67_754)


def test_real_papers_read_alike_from_every_format(shared_data, tmp_path):
    original = shared_data / "corpus" / "papers_nlp.parquet"
    table = pl.read_parquet(original)
    table.write_ndjson(tmp_path / "p.jsonl")
    table.with_columns(authors=pl.Series(map(json.dumps, table["authors"].to_list()))).write_csv(tmp_path / "p.csv")
    expected = load_papers(Corpus(sources=(Source(file=original),)), []).drop("source")
    assert expected.height == 1186
    for path in tmp_path.iterdir():
        assert_frame_equal(load_papers(Corpus(sources=(Source(file=path),)), []).drop("source"), expected)


@pytest.mark.parametrize(("cited", "links"), [("10.1000/b", [("10.1000/a", "10.1000/b")]), ("10.1000/elsewhere", [])])
def test_a_web_of_science_export_brings_its_own_citations(tmp_path, cited, links):
    path = tmp_path / "savedrecs.txt"
    path.write_text(f"PT\tTI\tDI\tCR\nJ\tMosses\t10.1000/a\tByron A, 1843, DOI {cited}\nJ\tFerns\t10.1000/b\t\n")
    assert load_citations(Corpus(sources=[{"file": path}]), []).rows() == links
