"""Slowing down for a server, and giving up on it."""

import random
import threading
import time

import pytest

from fakes.openai_server import completion, error
from ideatrace.models.asking import FailureWatch, ask
from ideatrace.models.interface import Request, Sampling
from ideatrace.models.replies.idea_form import IDEA_FORM
from ideatrace.studies.model_spec import ModelSpec

PROMPT = 'Give "core_idea" and nothing else about parsing, tagging, translation, speech or search. Number {}'


def asked(calls, server, count, attempts=1, **settings):
    requests = [Request(PROMPT.format(n), IDEA_FORM, Sampling(max_tokens=50)) for n in range(count)]
    return ask(calls, ModelSpec(**server.model("writer", **settings)), requests, attempts)


def test_concurrency_falls_to_what_the_server_takes(calls, server):
    places, refused = threading.Semaphore(4), []

    def script(body):
        if not places.acquire(blocking=False):
            refused.append(body)
            return error(429, "Too many at once")
        time.sleep(0.02)
        places.release()

    server.script = script
    assert {outcome.status for outcome in asked(calls, server, 300, concurrency=32)} == {"ok"}
    # Kept at 32, seven in eight of each round would be refused.
    assert 0 < len(refused) < 150


def test_concurrency_returns_once_the_limit_is_lifted(calls, server):
    inside, most = [], []

    def script(body):
        if len(server.requests) <= 8:
            return error(429, "Too many at once")
        inside.append(1)
        most.append(len(inside))
        time.sleep(0.1)
        inside.pop()

    server.script = script
    asked(calls, server, 150, concurrency=8)
    assert max(most[-50:]) == 8


@pytest.mark.parametrize(
    "refusal",
    [
        error(401, "Incorrect API key provided"),
        error(400, "API key not valid. Please pass a valid API key."),
        error(404, "The model `writer` does not exist", "model_not_found"),
        error(400, "writer is not a valid model ID"),
        error(429, "You exceeded your current quota", "insufficient_quota"),
        error(402, "Insufficient Balance"),
    ],
    ids=lambda refusal: refusal.body["error"]["message"],
)
def test_a_hopeless_refusal_stops_at_once_with_the_servers_words(calls, server, refusal):
    server.script = lambda body: refusal
    assert {outcome.status for outcome in asked(calls, server, 200, concurrency=4)} == {"rejected"}
    assert len(server.requests) <= 4
    assert refusal.body["error"]["message"] in calls.problems[0]


@pytest.mark.parametrize("reply", [completion("no JSON"), error(400, "Something odd")], ids=["malformed", "rejected"])
def test_a_mostly_failing_model_is_stopped_early_unless_told_to_go_on(calls, server, reply):
    server.script = lambda body: None if len(server.requests) % 10 == 0 else reply
    asked(calls, server, 300, attempts=3, concurrency=2)
    assert len(server.requests) < 60
    assert "most_failures" in " ".join(calls.problems)
    outcomes = asked(calls, server, 300, concurrency=2, most_failures=1)
    assert not any("not sent" in (outcome.detail or "") for outcome in outcomes)


@pytest.mark.parametrize(("rate", "stopped"), [(0.1, 0), (0.3, 0), (0.8, 20)])
def test_chance_does_not_stop_a_model_that_mostly_works(rate, stopped):
    watches = [FailureWatch(0.5, 500) for _ in range(20)]
    for seed, watch in enumerate(watches):
        draw = random.Random(seed)
        for number in range(500):
            watch.see(str(number), "malformed" if draw.random() < rate else "ok", "")
    assert sum(watch.verdict is not None for watch in watches) == stopped


def test_a_model_that_reasons_unasked_is_booked_its_total(calls, server):
    def script(body):
        reply = completion("no JSON")
        reply.body["usage"]["total_tokens"] = 2120
        return reply

    server.script = script
    asked(calls, server, 1)
    assert [(one.input_tokens, one.output_tokens) for one in calls.ledger.spend(calls.study)] == [(100, 2020)]
