import itertools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from fakes.openai_server import HANG_UP, Http, answer_to, completion, error
from ideatrace.models.asking import _keys, ask
from ideatrace.models.interface import Field, Request, Sampling
from ideatrace.models.replies.idea_form import IDEA_FORM
from ideatrace.models.served.server import LAST_CHANCES
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.warehouse.ledger import Ledger

PROMPT = 'Give "core_idea" and nothing else about parsing, tagging, translation, speech or search.'


def requests(count=1):
    return [Request(PROMPT, IDEA_FORM, Sampling(temperature=1, max_tokens=50), ("set", n)) for n in range(count)]


def spec(server, **settings):
    return ModelSpec(**server.model("writer", **settings))


def in_turn(*replies):
    remaining = iter(replies)
    return lambda body: next(remaining, None)


def test_one_prompt_drawn_many_times_is_as_many_calls_and_is_paid_once(calls, server):
    first = ask(calls, spec(server), requests(12), 3)
    assert len({outcome.reply.text for outcome in first}) == len(server.requests) == 12
    assert all("n" not in body and "top_p" not in body for body in server.requests)
    assert ask(calls, spec(server, concurrency=2, timeout=5, label="other"), requests(12), 3) == first
    assert len(server.requests) == 12


def test_whatever_can_change_a_reply_is_a_new_call(calls, server):
    [request] = requests()
    ask(calls, spec(server), [request], 1)
    ask(replace(calls, seed=1), spec(server), [request], 1)
    ask(calls, spec(server), [replace(request, prompt=PROMPT + "!")], 1)
    ask(calls, spec(server), [replace(request, sampling=Sampling(temperature=0.5, max_tokens=50))], 1)
    ask(calls, spec(server, extra_body={"reasoning_effort": "low"}), [request], 1)
    ask(calls, spec(server, base_url=server.url + "/other"), [request], 1)
    assert len(server.requests) == 6


def test_a_revision_lets_a_server_move(calls, server):
    ask(calls, spec(server, revision="r1"), requests(), 1)
    ask(calls, spec(server, revision="r1", base_url=server.url + "/moved"), requests(), 1)
    assert len(server.requests) == 1


def test_keys_never_change_or_users_would_pay_again():
    request = Request("p", (Field("a", "A", "line"),), Sampling(temperature=1.0), ("s", 1))
    # sha256sum of ["reply",{"model":"m"},"p",[["a","A","line",0,0]],{"temperature":1.0},0,["s",1],0]
    assert _keys({"model": "m"}, request, 0)(0) == "f676ac918687cd8b47c9fcff8e4f397fffd4a6c532a44e6ddfd612a95c14491b"


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (completion('{"title": "Cut', "length"), "truncated"),
        (completion(None, "length", reasoning_content="Thinking."), "truncated"),
        (completion(None, refusal="No."), "refused"),
        (completion("", "content_filter"), "refused"),
        (completion("Here is no JSON."), "malformed"),
    ],
)
def test_an_unusable_reply_is_retried_a_bounded_number_of_times_then_stays(calls, server, reply, status):
    server.script = lambda body: reply
    for _ in range(2):
        [outcome] = ask(calls, spec(server), requests(), 3)
        assert (outcome.status, outcome.attempts, outcome.answer) == (status, 3, None)
    assert len({body["seed"] for body in server.requests}) == len(server.requests) == 3
    assert calls.problems == []


def test_a_retry_can_mend_a_reply(calls, server):
    server.script = in_turn(completion("Oops"))
    [outcome] = ask(calls, spec(server), requests(), 3)
    assert (outcome.status, outcome.attempts) == ("ok", 2)
    assert outcome.answer.values == answer_to(server.requests[1])


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "Slow down"),
        error(500, "Oops"),
        Http(502, "<h1>Bad gateway</h1>"),
        Http(200, "<h1>Sign in</h1>"),
        Http(200, {"error": {"message": "Upstream fell over"}}),
        HANG_UP,
    ],
)
def test_a_passing_fault_is_waited_out_and_counted(calls, server, fault):
    server.script = in_turn(fault)
    [outcome] = ask(calls, spec(server), requests(), 3)
    assert (outcome.status, outcome.attempts, len(server.requests)) == ("ok", 1, 2)
    [spend] = calls.ledger.spend("trial")
    assert (spend.calls, spend.failed_attempts, spend.input_tokens, spend.output_tokens) == (1, 1, 100, 20)


def test_retry_after_is_honoured(calls, server):
    times, script = [], in_turn(error(429, "Slow down", retry_after="1.5"))
    server.script = lambda body: times.append(time.monotonic()) or script(body)
    ask(calls, spec(server), requests(), 1)
    assert times[1] - times[0] >= 1.5


def test_an_outage_is_not_kept_so_the_next_run_mends_it(calls, server):
    server.script = lambda body: error(503, "Overloaded")
    [outcome] = ask(calls, spec(server, retries=1), requests(), 3)
    assert (outcome.status, len(server.requests)) == ("unavailable", 2)
    assert "1 of 1 calls ended as unavailable" in calls.problems[0] and "Overloaded" in calls.problems[0]
    server.script = in_turn()
    assert ask(calls, spec(server), requests(), 3)[0].status == "ok"


def test_a_lasting_outage_is_not_tried_for_every_call(calls, server):
    server.script = lambda body: error(503, "Overloaded")
    outcomes = ask(calls, spec(server, retries=0, concurrency=4), requests(500), 3)
    assert [outcome.status for outcome in outcomes] == ["unavailable"] * 500
    assert len(server.requests) <= LAST_CHANCES + 8


@pytest.mark.parametrize("fault", [error(404, "No such model"), error(429, "Pay up", "insufficient_quota")])
def test_a_fault_that_no_wait_mends_stops_at_once(calls, server, fault):
    server.script = lambda body: fault
    outcomes = ask(calls, spec(server, concurrency=1), requests(20), 3)
    assert {outcome.status for outcome in outcomes} == {"rejected"} and len(server.requests) == 1
    assert fault.body["error"]["message"] in calls.problems[0]


def test_the_schema_is_strict_and_holds_all_five_fields(calls, server):
    ask(calls, spec(server), requests(), 1)
    sent = server.requests[0]["response_format"]["json_schema"]
    assert sent["strict"] and sent["schema"]["additionalProperties"] is False
    assert sent["schema"]["required"] == ["title", "motivation", "core_idea", "approach", "validation"]


@pytest.mark.parametrize(
    ("parameter", "complaint"),
    [
        ("response_format", error(400, "response_format is not supported")),
        ("response_format", error(500, "json_schema: unknown variant")),
        ("seed", error(400, 'Unknown name "seed"')),
    ],
)
def test_a_server_without_an_optional_parameter_is_asked_without_it(calls, server, parameter, complaint):
    server.script = lambda body: complaint if parameter in body else None
    outcomes = ask(calls, spec(server, concurrency=1), requests(3), 1)
    assert [outcome.status for outcome in outcomes] == ["ok"] * 3
    assert [len({"seed", "response_format"} & body.keys()) for body in server.requests] == [2, 1, 1, 1]


def test_a_complaint_that_names_nothing_costs_the_schema_only_once_trials_show_it_to_be_the_cause(calls, server):
    server.script = lambda body: error(422, "Bad request") if "response_format" in body else None
    assert {outcome.status for outcome in ask(calls, spec(server, concurrency=1), requests(5), 1)} == {"ok"}
    assert ["response_format" in body for body in server.requests] == [True] * 3 + [False, True] + [False] * 4
    assert "seed" in server.requests[-1] and calls.ledger.spend("trial")[0].calls == 5
    assert "5 were written without a JSON schema, which the server refused." in calls.notes[0]


@pytest.mark.parametrize("refusals", [1, 2, 3])
@pytest.mark.parametrize("complaint", ["Try again", "Bad {'messages': [], 'seed': 1, 'response_format': {}}"])
def test_an_unrelated_400_is_not_stored_as_a_refused_schema(calls, server, refusals, complaint):
    server.script = in_turn(*[error(400, complaint)] * refusals)
    outcomes = ask(calls, spec(server, concurrency=1), requests(2), 1)
    assert [(outcome.status, outcome.reply.schema_refused) for outcome in outcomes] == [("ok", None)] * 2
    assert {"response_format", "seed"} <= server.requests[-1].keys()


def test_replies_without_counts_or_with_too_low_ones_are_noted(calls, server):
    server.script = lambda body: completion(json.dumps(answer_to(body)), prompt_tokens=len(server.requests) - 1)
    ask(calls, spec(server, concurrency=1), [replace(r, prompt=PROMPT * 40) for r in requests(2)], 1)
    assert ["1 came without token counts" in calls.notes[0], "far fewer tokens" in calls.notes[1]] == [True, True]


def test_another_server_behind_the_environments_url_is_another_model(calls, server, monkeypatch):
    for url in (server.url, f"{server.url}/other"):
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        ask(calls, ModelSpec(model="openai/writer"), requests(), 1)
    assert len(server.requests) == 2


def test_a_null_message_is_a_reply_and_is_not_paid_twice(calls, server):
    server.script = lambda body: Http(200, {"choices": [{"message": None, "finish_reason": "content_filter"}]})
    assert [ask(calls, spec(server), requests(), 1)[0].status for _ in range(2)] == ["refused"] * 2
    assert len(server.requests) == 1


def test_any_fault_of_a_provider_is_an_outage_of_that_model_alone(calls, server, monkeypatch):
    monkeypatch.setattr("ideatrace.models.served.chat.ServedModel.answer", lambda *_: 1 / 0)
    [outcome] = ask(calls, spec(server), requests(), 3)
    assert outcome.status == "unavailable" and "division by zero" in calls.problems[0]


def test_a_schema_that_the_study_demands_is_never_dropped(calls, server):
    server.script = lambda body: error(400, "No response_format here") if "response_format" in body else None
    assert ask(calls, spec(server, json_schema=True), requests(), 1)[0].status == "rejected"


def test_a_prompt_too_long_names_the_sizes(calls, server):
    [outcome] = ask(calls, spec(server, context_length=60), requests(), 3)
    assert outcome.status == "prompt_too_long" and server.requests == []
    assert "about 21 tokens" in outcome.detail and "may take 50" in outcome.detail and "is 60" in outcome.detail
    server.script = lambda body: error(400, "The maximum context length is 16 tokens")
    [outcome] = ask(calls, spec(server), requests(), 3)
    assert (outcome.status, len(server.requests)) == ("prompt_too_long", 1) and "16 tokens" in outcome.detail


def test_calls_run_together_up_to_the_concurrency(calls, server):
    gate, inside, counts = threading.Barrier(4, timeout=20), [], []

    def script(body):
        inside.append(1)
        counts.append(len(inside))
        gate.wait()
        inside.pop()

    server.script = script
    assert {outcome.status for outcome in ask(calls, spec(server, concurrency=4, retries=0), requests(12), 1)} == {"ok"}
    assert max(counts) == 4


def test_overlapping_runs_repeat_no_call(calls, server):
    server.script = lambda body: time.sleep(0.02)

    def run(name):
        with closing(Ledger(calls.home.ledger)) as ledger:
            return ask(replace(calls, study=name, ledger=ledger), spec(server), requests(40), 1)

    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(run, "abc"))
    assert len(server.requests) == 40
    assert all(a == b for a, b in itertools.pairwise(results))


def test_content_in_parts_leaves_out_the_thinking(calls, server):
    server.script = lambda body: completion(
        [{"type": "thinking"}, {"type": "text", "text": json.dumps(answer_to(body))}]
    )
    assert ask(calls, spec(server), requests(), 1)[0].status == "ok"
