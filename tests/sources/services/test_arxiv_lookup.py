import pytest

from fakes.arxiv_server import ArxivServer, api_error, feed
from fakes.loopback import Answer
from ideatrace.sources.services.arxiv_harvest import harvest
from ideatrace.sources.services.arxiv_lookup import look_up
from ideatrace.sources.services.transport import ServiceError
from ideatrace.studies.services import Services

KNOWN = [f"2601.{number:05}" for number in range(5)]


@pytest.fixture
def arxiv():
    with ArxivServer() as server:
        for arxiv_id in KNOWN:
            server.add(arxiv_id, modified="2026-03-01", version=2, categories="cs.CL cs.AI", doi="10.1000/X")
        yield server


def found(arxiv, ids):
    batches = look_up(Services(**arxiv.services(retries=1)).endpoint("arxiv_api"), ids)
    return [(written, paper and paper.arxiv_id) for batch in batches for written, paper in batch.items()]


def test_both_endpoints_give_the_same_papers(arxiv):
    services = Services(**arxiv.services())
    (page,), (batch,) = harvest(services.endpoint("arxiv"), "cs", None), look_up(services.endpoint("arxiv_api"), KNOWN)
    assert tuple(batch.values()) == page.papers


def test_every_id_is_answered_once_in_full_batches(arxiv):
    many = [f"2602.{number:05}" for number in range(230)]
    for arxiv_id in many:
        arxiv.add(arxiv_id)
    assert found(arxiv, many * 2) == list(zip(many, many, strict=True))
    assert len(arxiv.requests) == 3


def test_unknown_and_malformed_ids_spoil_no_others(arxiv):
    arxiv.add("math/0309136")
    known = {"2601.00001v1": "2601.00001", "math.GT/0309136": "math/0309136", "2601.00001": "2601.00001"}
    expected = dict.fromkeys(["2601.99999", "2613.00001", "a,b", ""]) | known | {"nowhere/0309136": None}
    assert found(arxiv, list(expected)) == list(expected.items())


@pytest.mark.parametrize("short", [[0], [2], [1, 0, 1, 1]])
def test_a_short_page_makes_no_paper_unknown(arxiv, short):
    arxiv.short_pages = short.copy()
    assert found(arxiv, KNOWN) == list(zip(KNOWN, KNOWN, strict=True))


def test_one_page_that_counts_nothing_makes_no_paper_unknown(arxiv):
    arxiv.faults.append(feed(0))
    assert found(arxiv, KNOWN) == list(zip(KNOWN, KNOWN, strict=True))


@pytest.mark.parametrize(
    "fault",
    [
        feed(5),
        *(api_error("the index is down", status) for status in (200, 400, 500)),
        Answer("Rate exceeded.", 429),
        Answer("Rate exceeded."),
        Answer("<feed/>"),
        Answer("", 404),
    ],
)
def test_an_outage_is_an_error(arxiv, fault):
    arxiv.before = lambda asked: fault
    with pytest.raises(ServiceError):
        found(arxiv, KNOWN)
