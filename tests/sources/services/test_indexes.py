"""What holds for either citation index, and then what is particular to each."""

from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakes.loopback import Answer
from fakes.openalex_server import TOO_FAST, OpenAlexServer
from fakes.semantic_scholar_server import TOO_MANY, ScholarServer
from ideatrace.sources.services.citation_indexes import open_index
from ideatrace.sources.services.results import Ids, References, by_any_name, packed
from ideatrace.sources.services.transport import ServiceError
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.services import Services

A, B, C = "2601.00001", "2601.00002", "2601.00003"


@contextmanager
def index_of(server, **changes):
    (name,) = services = server.services(**{"retries": 1} | changes)
    with open_index(Services(**services).endpoint(name)) as index:
        yield index


@contextmanager
def serving(kind):
    with kind() as server, index_of(server) as server.index:
        yield server


@pytest.fixture(params=[ScholarServer, OpenAlexServer])
def either(request):
    with serving(request.param) as server:
        yield server


@pytest.fixture
def scholar():
    with serving(ScholarServer) as server:
        yield server


@pytest.fixture
def openalex():
    with serving(OpenAlexServer) as server:
        yield server


def joined(batches):
    pairs = [pair for batch in batches for pair in batch.items()]
    assert len(pairs) == len(dict(pairs))
    return dict(pairs)


def works(server, *wanted):
    wanted = [each if isinstance(each, Ids) else Ids(each) for each in wanted]
    found = joined(server.index.works(wanted))
    assert found.keys() == set(wanted)
    return [found[ids] for ids in wanted]


def references(server, *wanted):
    found = works(server, *wanted)
    lists = joined(server.index.references(found))
    return [lists[work.ids.service_id] for work in found]


def outside(count):
    return [f"10.1000/{number}" for number in range(count)]


def test_a_work_has_its_values_and_an_unknown_count_is_not_zero(either):
    text = "To be or not to be or not"
    name = either.add(A, "10.1000/AB", title="A\n title", abstract=text, citations=12, venue="Mind", references=[B])
    either.add(B, citations=None, published=2020, abstract=None)
    full, bare = works(either, Ids(A, "10.1000/ab"), B)
    assert (full.ids, full.title, full.abstract) == (Ids(A, "10.1000/ab", name), "A title", text)
    assert (full.authors, full.venue, full.published) == (("Ada Byron", "Alan Turing"), "Mind", date(2026, 1, 15))
    assert (full.citation_count, full.reference_count, full.abstract_status) == (12, 1, "given")
    assert (bare.citation_count, bare.year, bare.published, bare.abstract_status) == (None, 2020, None, "unknown")


def test_results_stay_with_their_ids_across_batches(either):
    wanted = [f"2601.{number:05}" for number in range(1100)]
    for number in range(0, 500, 3):
        either.add(wanted[number], citations=number)
    counts = [work and work.citation_count for work in works(either, *wanted, wanted[3])]
    assert counts == [number if number < 500 and number % 3 == 0 else None for number in range(1100)] + [3]
    # OpenAlex is asked again for the 933 unknown ones, by location, 22 at a time.
    assert len(either.requests) == (3 if isinstance(either, ScholarServer) else 11 + 43)


def test_each_of_a_works_ids_is_tried(either):
    first, second = either.add(A), either.add(doi="10.1000/b")
    wanted = [Ids(A, "10.1000/no"), Ids(C, "10.1000/b"), Ids(service_id=second), Ids(doi=f"10.48550/arxiv.{A}")]
    wanted += [Ids(A, service_id="of another service"), Ids(C, "10.1000/no"), Ids()]
    found = [work and work.ids.service_id for work in works(either, *wanted)]
    assert found == [first, second, second, first, first, None, None]


def test_dois_may_be_long_or_hold_any_sign(either):
    dois = [f"10.1000/a{sign}b" for sign in ",|+&#?%;<!"] + [f"10.1000/{'(x)' * 15}{number}" for number in range(100)]
    for doi in dois:
        either.add(doi=doi)
    *found, unknown = works(either, *(Ids(doi=doi) for doi in [*dois, "10.1000/no,no"]))
    assert ([work.ids.doi for work in found], unknown) == (dois, None)


def test_a_batch_is_handed_over_before_the_next_is_asked_for(either):
    either.add(A)
    batches = either.index.works([Ids(A), *(Ids(doi=doi) for doi in outside(600))])
    assert (next(batches)[Ids(A)].title, len(either.requests)) == (f"Paper {A}", 1)


@pytest.mark.parametrize(
    "fault", [Answer("", 503), Answer("<h1>Not Found</h1>", 404), Answer("<html>"), Answer({}), Answer([]), TOO_MANY]
)
def test_an_outage_or_a_wrong_address_never_reads_as_nothing(either, fault):
    either.add(A, references=[B])
    known = works(either, A)
    either.before = lambda asked: fault
    with index_of(either, retries=0) as index:
        for ask in (
            lambda: list(index.works([Ids(A)])),
            lambda: list(index.works([Ids(doi="10.1000/a,b")])),
            lambda: list(index.references(known)),
            lambda: index.search("paper", 5),
            lambda: index.nearest_titles("paper"),
        ):
            with pytest.raises(ServiceError):
                ask()


def test_the_key_goes_in_a_header_only(either, monkeypatch):
    either.key = "a-secret"
    either.add(A)
    with pytest.raises(ServiceError, match="api_key_env") as raised:
        works(either, A)
    monkeypatch.setenv(variable := str(raised.value).split()[-1], either.key)
    with index_of(either, api_key_env=variable) as index:
        assert len(index.search("paper", 5)) == 1
    assert not any(either.key in asked.target for asked in either.requests)


def test_a_key_that_a_server_repeats_is_in_no_work(either, monkeypatch):
    monkeypatch.setenv("MY_KEY", "0123456789abcdef")
    either.add(A, title="Sent with 0123456789abcdef")
    with index_of(either, api_key_env="MY_KEY") as index:
        assert [work.title for work in index.search("sent", 5)] == ["Sent with [key]"]


def test_a_search_pages_to_its_limit_and_no_further(either):
    names = [either.add(f"2601.{number:05}") for number in range(1050)]
    assert [work.ids.service_id for work in either.index.search("paper", 200)] == names[:200]
    assert len(either.requests) == 2
    assert len(either.index.search("paper", 1000)) == (999 if isinstance(either, ScholarServer) else 1000)
    assert either.index.search("absent", 5) == either.index.search(" ", 5) == either.index.search("paper", 0) == []
    with pytest.raises(IdeatraceError, match="up to 1,000 works"):
        either.index.search("paper", 1001)


def test_no_later_paper_leaks_through_a_cut_off(either):
    for day in (2024, "2024-01-01", "2024-06-01", None, "2024-06-15", "2024-07-02", "2024-06-14", 2023, "2024-05-01"):
        either.add(title=f"Paper {day!s:_<10}", published=day)
    found = either.index.search("paper", 5, before=date(2024, 6, 15))
    assert {work.title for work in found} == {"Paper 2024-06-14", "Paper 2023______", "Paper 2024-05-01"}


def test_signs_in_a_title_are_no_syntax(either):
    title = "Q&A, or NOT: self-training | why?"
    either.add(A, title=title)
    either.add(B, title="Q")
    assert [work.title for work in either.index.nearest_titles(title) + either.index.search(title, 5)] == [title] * 2
    assert either.index.nearest_titles("nothing like it") == []


@pytest.mark.parametrize("elided_as", [None, []])
def test_scholar_keeps_withheld_unknown_and_none_apart(scholar, elided_as):
    scholar.elided_as = elided_as
    scholar.add(A, withheld="abstract", references=[B, None, "10.1000/X", B], influential=4)
    scholar.add(B, withheld="references", abstract=None, references=[A])
    scholar.add(C)
    found = works(scholar, A, B, C)
    assert [work.abstract_status for work in found] == ["withheld", "unknown", "given"]
    assert found[0].influential_count == 4
    cited = (Ids(B, None, scholar.id_of(B)), Ids(None, "10.1000/x", scholar.id_of("10.1000/x")))
    assert references(scholar, A, B, C) == [References("given", cited), References("withheld"), References("none")]
    scholar.papers.clear()
    assert list(joined(scholar.index.references(found)).values()) == [References("unknown")] * 3


@pytest.mark.parametrize(
    ("page", "status"),
    [
        (Answer({"data": None}), "withheld"),
        (
            Answer({"data": [], "citingPaperInfo": {"openAccessPdf": {"disclaimer": "elided: {'references'}"}}}),
            "withheld",
        ),
        (Answer({"data": []}), "unknown"),
        (Answer({"error": "Paper with id x not found"}, 404), "unknown"),
    ],
)
def test_scholar_never_reads_missing_references_as_none(scholar, page, status):
    scholar.add(A, references=[B])
    scholar.nested_limit = 0
    scholar.before = lambda asked: page if asked.path.endswith("/references") else None
    assert references(scholar, A) == [References(status)]


def test_scholar_packs_references_under_the_silent_cut(scholar):
    for name in (A, B, C):
        scholar.add(name, references=outside(4000))
    assert [len(listed.cited) for listed in references(scholar, A, B, C)] == [4000] * 3
    assert [len(asked.body["ids"]) for asked in scholar.requests] == [3, 2, 1]


def test_scholar_pages_through_a_list_that_was_cut(scholar):
    scholar.nested_limit = 30
    for name, count in ((A, 20), (B, 2100), (C, 3)):
        scholar.add(name, references=outside(count))
    lists = references(scholar, A, B, C)
    assert [[ids.doi for ids in listed.cited] for listed in lists] == [outside(20), outside(2100), outside(3)]


def test_scholar_does_not_call_a_list_past_its_limit_whole(scholar):
    scholar.add(A, references=outside(10_050))
    (listed,) = references(scholar, A)
    assert (listed.status, len(listed.cited)) == ("unknown", 9999)


def test_scholar_splits_a_batch_whose_reply_is_too_large(scholar):
    for name in (A, B, C):
        scholar.add(name, abstract="x" * 3000)
    scholar.size_limit = 5000
    assert [work.ids.arxiv_id for work in works(scholar, A, B, C)] == [A, B, C]
    scholar.size_limit = 1000
    with pytest.raises(ServiceError, match=f"record of ARXIV:{A} too large"):
        works(scholar, A)


def test_scholar_finds_a_work_by_its_address(scholar):
    name = scholar.add(url="https://aclweb.org/anthology/X")
    assert works(scholar, Ids(url="https://aclweb.org/anthology/X"))[0].ids.service_id == name


def test_openalex_gives_references_without_a_second_request(openalex):
    openalex.add(A, references=[B])
    openalex.add(B)
    expected = [References("given", (Ids(service_id=openalex.id_of(B)),)), References("unknown")]
    assert (references(openalex, A, B), len(openalex.requests)) == (expected, 1)
    with index_of(openalex) as fresh:
        lists = joined(fresh.references(works(openalex, A, B)))
    assert [lists[openalex.id_of(name)] for name in (A, B)] == expected


def test_openalex_follows_a_work_that_was_merged(openalex):
    name = openalex.add(doi="10.1000/new")
    openalex.merged = {"W1": name, "10.1000/old": name}
    found = works(openalex, Ids(service_id="W1"), Ids(doi="10.1000/old"), Ids(service_id="W2"), Ids(doi="10.1000/no"))
    assert [work and work.ids.service_id for work in found] == [name, name, None, None]


@pytest.mark.parametrize("page", ["http://arxiv.org/abs/", "https://arxiv.org/abs/", "https://doi.org/10.48550/arxiv."])
@pytest.mark.parametrize("arxiv_id", [A, "hep-th/9901001"])
def test_openalex_finds_a_preprint_that_was_merged_into_its_published_record(openalex, page, arxiv_id):
    openalex.add(arxiv_id, "10.1000/journal", url=page + arxiv_id, citations=900, references=[B])
    openalex.add(arxiv_id, "10.1000/reprint", url=page + arxiv_id, citations=2, id="W1")
    openalex.add(B, citations=5)
    found = works(openalex, arxiv_id, Ids(doi=f"10.48550/arxiv.{arxiv_id}"), B, C)
    assert [work and work.citation_count for work in found] == [900, 900, 5, None]
    assert references(openalex, arxiv_id) == [References("given", (Ids(service_id=openalex.id_of(B)),))]


def test_openalex_takes_the_most_cited_of_one_dois_works_from_any_page(openalex):
    for number in range(150):
        openalex.add(doi="10.1000/a", id=f"W{number}", citations=number % 120)
    assert works(openalex, Ids(doi="10.1000/a"))[0].ids.service_id == "W119"


def test_openalex_waits_out_its_rate_but_not_its_budget(openalex):
    openalex.add(A)
    openalex.faults.append(TOO_FAST)
    openalex.budget = 15
    assert len(openalex.index.search("paper", 5)) == 1
    with pytest.raises(ServiceError, match=r"budget is spent.*a free key") as raised:
        openalex.index.search("paper", 5)
    assert len(openalex.requests) == 3
    told = datetime.fromisoformat(str(raised.value).split("renewed at ")[1][:16] + "Z")
    assert abs(told - datetime.now(UTC) - timedelta(hours=2)) < timedelta(minutes=2)


@given(st.lists(st.integers(0, 12)))
def test_packing_keeps_every_item_and_both_limits(weights):
    runs = list(packed(weights, 3, int, 10))
    assert [weight for run in runs for weight in run] == weights
    assert all(len(run) == 1 or (1 < len(run) <= 3 and sum(run) <= 10) for run in runs)


@given(st.lists(st.text("abcd", max_size=3)), st.sets(st.sampled_from("abcd")))
def test_a_work_is_found_by_the_first_of_its_names_that_is_known(wanted, known):
    def fetch(names):
        return ({name: name if name in known else None} for name in names)

    expected = {names: next((name for name in names if name in known), None) for names in wanted}
    assert joined(by_any_name(wanted, list, fetch)) == expected
