import gzip
import json
import threading
import time
from contextlib import closing

import pytest
from pydantic import BaseModel

from fakes.loopback import Answer
from fakes.processes import free_port
from fakes.replay_server import ReplayServer
from ideatrace.sources.services import transport
from ideatrace.sources.services.transport import ServiceError, Transport
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.services import Services

FINE = Answer({"count": 7})
KEY = "sk-0123456789abcdefghijklmnopqrstuvwxyz"


class Counted(BaseModel):
    count: int


@pytest.fixture
def replay(tmp_path, monkeypatch):
    monkeypatch.setenv("IDEATRACE_PACING", str(tmp_path))
    with ReplayServer() as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    """The pauses asked for, which are not taken."""
    asked = []

    def sleep(seconds):
        if seconds > 0.05 and threading.current_thread() is threading.main_thread():
            asked.append(seconds)

    monkeypatch.setattr(time, "sleep", sleep)
    return asked


def ask(settings, service="semantic_scholar"):
    endpoint = Services(**{service: settings}).endpoint(service)
    with closing(Transport(endpoint, lambda key: {"x-api-key": key})) as client:
        return client.request("/x", lambda reply: Counted.model_validate_json(client.accepted(reply))).count


@pytest.mark.parametrize(
    "fault",
    [
        *(Answer("down", status) for status in (408, 429, 500, 502, 503, 504)),
        Answer({"count": 7}, cut=True),
        Answer("<html>Down for maintenance</html>"),
        Answer(""),
        Answer(b"\xff\xfe\x00"),
        Answer({"other": 1}),
        Answer("no gzip", headers={"content-encoding": "gzip"}),
    ],
)
def test_a_passing_fault_is_asked_again_a_bounded_number_of_times(replay, waits, fault):
    replay.play(fault, fault, FINE)
    assert ask(replay.settings()) == 7
    replay.play(fault)
    with pytest.raises(ServiceError, match=r"^Semantic Scholar \(http://127.*gave up after 3 tries"):
        ask(replay.settings())
    assert len(replay.requests) == 3


def test_a_compressed_reply_is_read(replay):
    replay.play(Answer(gzip.compress(b'{"count": 9}'), headers={"content-encoding": "gzip"}))
    assert ask(replay.settings()) == 9


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (Answer("bad field", 400), "HTTP 400: bad field"),
        (Answer("", 401), "sent no key.*services.semantic_scholar.api_key_env: S2_API_KEY"),
        (Answer("", 406), "HTTP 406"),
        (Answer("", 404), "check the service's base_url"),
        (Answer("", 301, {"location": "/elsewhere"}), "has moved to /elsewhere"),
        (Answer("", 503, {"retry-after": 7200}), "a wait of 120 minutes"),
    ],
)
def test_a_lasting_fault_stops_at_once(replay, waits, fault, said):
    replay.play(fault, FINE)
    with pytest.raises(ServiceError, match=said):
        ask(replay.settings())
    assert (len(replay.requests), waits) == (1, [])
    assert (ask(replay.settings()), waits) == (7, [])


@pytest.mark.parametrize(
    "fault", [Answer({"count": 1}, delay=1), Answer({"count": 1}, drip=0.1), Answer(drip=0.02, endless_header=True)]
)
def test_a_silent_or_trickling_reply_times_out(replay, fault):
    replay.play(fault)
    with pytest.raises(ServiceError, match=r"no answer in 0\.25 s"):
        ask(replay.settings(timeout=0.25, retries=0))


def test_without_a_listener_the_cause_is_told_without_backoff(waits):
    with pytest.raises(ServiceError, match=r"cannot be reached .*check the network"):
        ask({"base_url": f"http://127.0.0.1:{free_port()}"})
    assert waits == []


@pytest.mark.parametrize(
    "headers",
    [{"retry-after": 90}, {"retry-after": "Mon, 01 Jan 2001 00:01:30 GMT", "date": "Mon, 01 Jan 2001 00:00:00 GMT"}],
)
@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_holds_for_the_next_client_too(replay, waits, status, headers):
    replay.play(Answer("", status, headers), FINE)
    with pytest.raises(ServiceError):
        ask(replay.settings(retries=0))
    assert ask(replay.settings()) == 7
    assert waits == [pytest.approx(90, abs=5)]


@pytest.mark.parametrize("given", ["soon", "-5", "nan", "Mon, 01 Jan 2001 00:00:00 GMT", ""])
def test_a_meaningless_retry_after_leaves_the_usual_backoff(replay, waits, given):
    replay.play(Answer("", 503, {"retry-after": given}), FINE)
    assert ask(replay.settings()) == 7
    assert 0 < sum(waits) < 1


def test_backoff_doubles_up_to_a_minute(replay, waits):
    replay.play(Answer("", 503))
    with pytest.raises(ServiceError):
        ask(replay.settings(interval=0.1, retries=8))
    assert [int(wait) for wait in waits if wait >= 1] == [1, 2, 4, 8, 16, 32, 60, 60]


@pytest.mark.parametrize("status", [200, 403, 500])
@pytest.mark.parametrize("padding", [0, 130, 180])
def test_no_part_of_a_key_is_in_a_message_or_an_address(replay, monkeypatch, status, padding):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    replay.play(Answer(json.dumps({"error": "x" * padding + KEY}), status))
    with pytest.raises(ServiceError) as raised:
        ask(replay.settings(retries=0, api_key_env="MY_KEY"))
    assert KEY[:6] not in str(raised.value) + replay.requests[0].target
    assert replay.requests[0].headers["x-api-key"] == KEY


def test_a_key_that_no_header_can_carry_is_refused_unshown(replay, monkeypatch):
    monkeypatch.setenv("S2_API_KEY", f"{KEY}\nmore")
    with pytest.raises(IdeatraceError, match=r"^S2_API_KEY holds characters that no key has; set it again$"):
        ask(replay.settings(api_key_env="S2_API_KEY"))


def test_an_address_comes_from_the_study_then_the_environment(monkeypatch):
    monkeypatch.setenv("IDEATRACE_OPENALEX_URL", "http://127.0.0.1:1/a/")
    assert Services().endpoint("openalex").url == "http://127.0.0.1:1/a"
    assert Services(openalex={"base_url": "http://127.0.0.1:2"}).endpoint("openalex").url == "http://127.0.0.1:2"
    monkeypatch.setenv("IDEATRACE_OPENALEX_URL", "http://127.0.0.1:1?api_key=x")
    with pytest.raises(IdeatraceError, match="IDEATRACE_OPENALEX_URL: must hold no password, query"):
        Services().endpoint("openalex")


def test_the_pace_of_arxivs_own_servers_cannot_be_raised(monkeypatch):
    monkeypatch.delenv("IDEATRACE_ARXIV_URL")
    assert Services(arxiv={"interval": 0}).endpoint("arxiv").interval == 3
    assert Services(arxiv={"interval": 0, "base_url": "http://127.0.0.1:1"}).endpoint("arxiv").interval == 0


@pytest.mark.parametrize("service", ["arxiv", "arxiv_api", "arxiv_source"])
def test_arxivs_406_is_waited_out(replay, waits, service):
    replay.play(Answer("", 406), Answer("", 406), FINE)
    assert ask(replay.settings(), service) == 7


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
def test_a_reply_is_bounded_by_its_decompressed_size(replay, monkeypatch, encoding):
    monkeypatch.setattr(transport, "MOST_BYTES", 100_000, raising=False)
    body = b'{"count": 7}' + b" " * 100_000
    replay.play(Answer(gzip.compress(body) if encoding == "gzip" else body, headers={"content-encoding": encoding}))
    with pytest.raises(ServiceError, match=r"more than the limit of 0\.1 MB"):
        ask(replay.settings())


@pytest.mark.parametrize(
    ("service", "variable"), [("semantic_scholar", "S2_API_KEY"), ("openalex", "OPENALEX_API_KEY")]
)
def test_an_address_that_only_the_study_names_gets_no_key(replay, monkeypatch, service, variable):
    monkeypatch.setenv(variable, KEY)
    replay.play(FINE)
    ask(replay.settings(), service)
    ask(replay.settings(api_key_env=variable), service)
    monkeypatch.setenv(f"IDEATRACE_{service.upper()}_URL", f"{replay.url}/")
    ask(replay.settings(), service)
    ask(replay.settings(base_url=None), service)
    assert [asked.headers.get("x-api-key") for asked in replay.requests] == [None, KEY, KEY, KEY]


@pytest.mark.parametrize(
    ("address", "variable"),
    [
        ("https://api.openalex.org/", "OPENALEX_API_KEY"),
        ("http://api.openalex.org", None),
        ("https://api.openalex.org:8443", None),
        ("https://api.openalex.org.example", None),
    ],
)
def test_a_services_own_host_is_its_exact_one_over_https(address, variable):
    assert Services(openalex={"base_url": address}).endpoint("openalex").key_variable == variable


def test_a_redirect_takes_the_key_to_no_other_host_nor_into_a_message(replay, monkeypatch):
    monkeypatch.setenv("MY_KEY", "a+key/with=signs")
    with ReplayServer() as other:
        replay.play(Answer("", 307, {"location": f"{other.url}/?key=a%2Bkey%2Fwith%3Dsigns"}))
        with pytest.raises(ServiceError, match=r"has moved to http.*key=\[key\];"):
            ask(replay.settings(api_key_env="MY_KEY"))
    assert other.requests == []


def test_an_address_with_a_password_alone_is_refused_unshown(monkeypatch):
    monkeypatch.setenv("IDEATRACE_OPENALEX_URL", f"http://:{KEY}@127.0.0.1:1")
    with pytest.raises(IdeatraceError, match="must hold no password") as raised:
        Services().endpoint("openalex")
    assert KEY not in str(raised.value)
