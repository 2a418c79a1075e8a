import random
from datetime import date, timedelta
from itertools import islice

import pytest

from fakes.arxiv_server import ArxivServer
from fakes.loopback import Answer
from ideatrace.sources.services.arxiv_harvest import Checkpoint, Unreadable, harvest
from ideatrace.sources.services.arxiv_records import split_authors
from ideatrace.sources.services.results import Preprint
from ideatrace.sources.services.transport import ServiceError
from ideatrace.studies.services import Services


@pytest.fixture
def arxiv():
    with ArxivServer() as server:
        yield server


def pages(arxiv, category="cs.CL", since=None, checkpoint=None):
    stored = checkpoint and Checkpoint.model_validate_json(checkpoint.model_dump_json())
    return harvest(Services(**arxiv.services(retries=1)).endpoint("arxiv"), category, since, stored)


def ids(listed):
    return [paper.arxiv_id for page in listed for paper in page.papers]


def fill(arxiv, days, size=3):
    arxiv.page_size = size
    for number, day in enumerate(days):
        arxiv.add(f"2601.{number:05}", modified=date(2026, 2, day))
    return sorted(arxiv.papers)


def test_a_record_gives_its_latest_text_and_its_first_submission(arxiv):
    arxiv.add(
        "1706.10000",
        submitted="2017-06-30",
        modified="2026-03-01",
        version=11,
        title='On $x<y$ &\n  G\\"odel',
        abstract="  Two\n lines\x0c with é. ",
        authors='K. G\\"odel (IAS) and A. Byron',
        categories="cs.LG cs.CL",
        doi="10.1000/AbC, 10.1000/erratum",
        journal_ref="Mind\n 59",
    )
    (page,) = pages(arxiv)
    title, abstract, authors = 'On $x<y$ & G\\"odel', "Two lines with é.", ("K. Gödel", "A. Byron")
    assert page.papers == (
        Preprint(
            "1706.10000", 11, title, abstract, authors, date(2017, 6, 30), ("cs.LG", "cs.CL"), "10.1000/abc", "Mind 59"
        ),
    )
    assert (page.checkpoint.finished, page.checkpoint.as_of) == (True, arxiv.today)


@pytest.mark.parametrize(
    ("category", "name", "listed"),
    [
        ("cs.CL", "cs:cs:CL", ["cs.CL"]),
        ("cs", "cs", ["cs.AI", "cs.CL"]),
        ("hep-th", "physics:hep-th", ["hep-th"]),
        ("astro-ph.GA", "physics:astro-ph:GA", ["astro-ph.GA"]),
        ("physics", "physics:physics", ["physics.optics"]),
    ],
)
def test_a_category_is_asked_for_by_its_set(arxiv, category, name, listed):
    for number, each in enumerate(["cs.AI", "cs.CL", "hep-th", "astro-ph.GA", "physics.optics"]):
        arxiv.add(f"2601.0000{number}", categories=each)
    (page,) = pages(arxiv, category)
    assert [paper.categories[0] for paper in page.papers] == listed
    assert arxiv.requests[0].query == {"verb": "ListRecords", "metadataPrefix": "arXivRaw", "set": name}


@pytest.mark.parametrize(
    ("since", "count"), [("1991-01-01", 3), ("2026-02-02", 2), ("2026-03-01", 0), ("2030-01-01", 0)]
)
def test_any_first_day_is_accepted_and_included(arxiv, since, count):
    fill(arxiv, [1, 2, 3])
    (page,) = pages(arxiv, since=date.fromisoformat(since))
    assert (len(page.papers), page.checkpoint.finished, page.checkpoint.as_of) == (count, True, arxiv.today)


def test_an_unknown_category_is_no_empty_one(arxiv):
    with pytest.raises(ServiceError, match=r"refused to list cs\.XX \(badArgument: Set does not exist"):
        list(pages(arxiv, "cs.XX"))


@pytest.mark.parametrize(
    "fault",
    [
        lambda arxiv: Answer("<html><body>Down for maintenance</body></html>"),
        lambda arxiv: Answer("<!doctype html><p>Sign in"),
        lambda arxiv: Answer("<OAI-PMH/>"),
        lambda arxiv: arxiv.oai("<Identify/>"),
        lambda arxiv: arxiv.oai("<ListRecords/>"),
        lambda arxiv: Answer("", 404),
        lambda arxiv: Answer("", 204),
    ],
)
def test_an_outage_never_finishes_a_harvest(arxiv, fault):
    everything = fill(arxiv, [1] * 5)
    first = next(listing := pages(arxiv))
    arxiv.before = lambda asked: fault(arxiv)
    with pytest.raises(ServiceError):
        next(listing)
    arxiv.before = lambda asked: None
    assert ids([first, *pages(arxiv, checkpoint=first.checkpoint)]) == everything


def test_unreadable_and_deleted_records_are_told_and_block_nothing(arxiv):
    first, *others = fill(arxiv, [1] * 5, size=1)
    arxiv.change(others[0], title="")
    arxiv.change(others[1], raw="")
    arxiv.change(others[2], raw='<arXivRaw><version version="v2"><date>x</date></version></arXivRaw>')
    arxiv.delete(others[3])
    listed = list(pages(arxiv))
    assert ids(listed) == [first]
    reasons = ["it has no title", "it has no metadata", "it has no first version"]
    assert [each for page in listed for each in page.unreadable] == list(map(Unreadable, others, reasons))
    assert (listed[-1].deleted, listed[-1].checkpoint.finished) == ((others[3],), True)


@pytest.mark.parametrize("opaque", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_no_paper_is_lost_to_kills_expiry_or_nightly_revisions(arxiv, seed, opaque):
    rng, arxiv.opaque_tokens, began = random.Random(seed), opaque, arxiv.today
    everything = fill(arxiv, [rng.randint(1, 1 + seed) for _ in range(14)], size=rng.randint(2, 4))
    kept = []
    for _ in range(4):
        kept += islice(pages(arxiv, checkpoint=kept[-1].checkpoint if kept else None), rng.randint(1, 2))
        if kept[-1].checkpoint.finished:
            break
        if rng.random() < 0.5:
            arxiv.expire_tokens()
        else:
            arxiv.today += timedelta(1)
            arxiv.change(rng.choice(ids(kept)), title="Revised")
    else:
        kept += pages(arxiv, checkpoint=kept[-1].checkpoint)
    assert sorted(set(ids(kept))) == everything
    assert [page.checkpoint.finished for page in kept] == [False] * (len(kept) - 1) + [True]
    assert kept[-1].checkpoint.as_of == began


def test_a_revision_between_two_pages_hides_no_other_paper(arxiv):
    everything = fill(arxiv, [1, 2, 2, 2, 3])
    first = next(listing := pages(arxiv))
    arxiv.change(everything[1], title="Revised")
    assert ids([first, *listing]) == [*everything, everything[1]]


def test_a_resumed_harvest_does_not_start_over_and_the_next_takes_only_changes(arxiv):
    everything = fill(arxiv, range(1, 10))
    *_, second = islice(pages(arxiv), 2)
    arxiv.expire_tokens()
    rest = list(pages(arxiv, checkpoint=second.checkpoint))
    assert ids(rest) == everything[6:]
    arxiv.change(everything[0], title="Revised later on the same day")
    arxiv.today += timedelta(3)
    (update,) = pages(arxiv, checkpoint=rest[-1].checkpoint)
    assert (ids([update]), update.checkpoint.as_of) == (everything[:1], arxiv.today)


@pytest.mark.parametrize("circling", [False, True])
def test_tokens_that_never_lead_on_end_in_an_error(arxiv, circling):
    fill(arxiv, [1] * 5)
    circle = arxiv.oai("<ListRecords><resumptionToken>again</resumptionToken></ListRecords>")
    arxiv.before = lambda asked: circle if circling else arxiv.expire_tokens()
    with pytest.raises(ServiceError, match="keeps losing its place"):
        list(pages(arxiv))
    assert len(arxiv.requests) == 8


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("A. Byron, A. Turing, and E. Noether", "A. Byron|A. Turing|E. Noether"),
        ("A. Byron (1 and 2), B. Rand (2) ((1) MIT, USA, (2) Arts and Sciences (UK))", "A. Byron|B. Rand"),
        ("J. Doe, Jr., R. Roe III and P. Poe, II", "J. Doe Jr.|R. Roe III|P. Poe II"),
        ("C. Bal\\'azs, J.~Mu\\~noz, P. Erd\\H{o}s, F. Fran{\\c c}ois", "C. Balázs|J. Muñoz|P. Erdős|F. François"),
        ("CMS Collaboration: A. Anand, B. Sand, et al.", "CMS Collaboration|A. Anand|B. Sand"),
        ("A. Byron (CERN), for the ATLAS and CMS Collaborations", "A. Byron|ATLAS and CMS Collaborations"),
        ("A. Byron on behalf of the LHCb Collaboration", "A. Byron|LHCb Collaboration"),
        ("A. Byron; B. Rand \\& C. Li", "A. Byron|B. Rand|C. Li"),
        ("Wei Li, Wei Li", "Wei Li|Wei Li"),
    ],
)
def test_an_author_line_is_split_into_names(text, names):
    assert "|".join(split_authors(text)) == names
