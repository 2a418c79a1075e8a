import itertools
from dataclasses import replace

import pytest

from fakes.batch_server import BatchServer
from fakes.openai_server import HANG_UP, completion, error, prompt_of
from ideatrace.models.asking import ask
from ideatrace.models.interface import Request, Sampling
from ideatrace.models.replies.idea_form import IDEA_FORM
from ideatrace.models.served import batch
from ideatrace.models.served.meter import Budget
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.warehouse.records.batches import Batches

PROMPT = 'Give "core_idea" and nothing else about parsing, tagging, translation, speech or search. Number {}'
REQUESTS = [Request(PROMPT.format(n), IDEA_FORM, Sampling(temperature=1, max_tokens=50), ("set", n)) for n in range(6)]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(batch, "FIRST_WAIT", 0.01)
    with BatchServer() as server:
        yield server


def statuses(calls, server, attempts=1, **settings):
    spec = ModelSpec(**server.model("writer", **{"batch": True} | settings))
    return [outcome.status for outcome in ask(calls, spec, REQUESTS, attempts)]


def test_batches_give_each_request_its_own_reply_under_the_key_of_a_direct_call(calls, server):
    batched = ask(calls, ModelSpec(**server.model("writer", batch=True, batch_size=4)), REQUESTS, 1)
    assert (len(server.batches), len(server.batched), server.requests) == (2, 6, [])
    assert ask(calls, ModelSpec(**server.model("writer")), REQUESTS, 1) == batched
    assert server.requests == []
    direct = ask(calls, ModelSpec(**server.model("writer", revision="2")), REQUESTS, 1)
    assert [one.answer for one in direct] != [batched[0].answer] * 6
    by_prompt = {prompt_of(body): body for body in server.batched}
    assert all(by_prompt[prompt_of(body)] | {"seed": 0} == body | {"seed": 0} for body in server.requests)


def test_replies_are_matched_by_id_and_not_by_order(calls, server):
    server.script = lambda body: completion(prompt_of(body)[-1])
    outcomes = ask(calls, ModelSpec(**server.model("writer", batch=True)), REQUESTS, 1)
    assert [outcome.reply.text for outcome in outcomes] == list("012345")


def test_an_unusable_reply_is_asked_again_in_another_batch_and_a_refused_line_is_told(calls, server):
    once = iter([completion("no JSON")])
    replies = {"1": lambda: next(once, None), "2": lambda: error(400, "This model's maximum context length is 9")}
    server.script = lambda body: replies.get(prompt_of(body)[-1], lambda: None)()
    assert statuses(calls, server, attempts=2) == ["ok", "ok", "prompt_too_long", "ok", "ok", "ok"]
    assert [len(server.files[one["input_file_id"]]) for one in server.batches.values()] == [6, 1]


def test_an_expired_batch_keeps_what_it_finished_and_the_next_run_sends_the_rest(calls, server):
    server.creation = lambda one: one.update(expires_after=4)
    assert statuses(calls, server) == ["ok"] * 4 + ["unavailable"] * 2
    server.creation = lambda one: None
    assert statuses(calls, server) == ["ok"] * 6
    assert len(server.batched) == 6


def test_a_batch_whose_receipt_was_lost_is_found_and_not_begun_again(calls, server):
    server.creation = lambda one: HANG_UP
    assert statuses(calls, server) == ["ok"] * 6
    assert len(server.batches) == 1


def test_a_run_that_gave_up_while_submitting_leaves_the_batch_to_the_next(calls, server):
    server.creation = lambda one: HANG_UP
    assert statuses(calls, server, retries=0) == ["unavailable"] * 6
    assert statuses(calls, server, batch=False) == ["ok"] * 6
    assert (len(server.batches), server.requests, Batches(calls.home.records).open()) == (1, [], [])


def test_a_full_queue_makes_the_batches_smaller(calls, server):
    def limit(one):
        if len(server.files[one["input_file_id"]]) > 2:
            one.update(status="failed", errors={"data": [{"code": "token_limit_exceeded", "message": "Queue full"}]})

    server.creation = limit
    assert statuses(calls, server) == ["ok"] * 6
    assert len(server.batched) == 6


def test_a_failed_batch_tells_the_providers_reason(calls, server):
    server.creation = lambda one: one.update(status="failed", errors={"data": [{"message": "No such model here"}]})
    assert statuses(calls, server) == ["rejected"] * 6
    assert "No such model here" in calls.problems[0]


def test_a_batch_holds_no_more_than_the_budget_allows_at_every_cap(calls, server):
    """A call costs at most 50, and really 20. Batches of 1, 2 and 1 leave 40."""
    submitted = Batches(calls.home.records).open
    budget = Budget(120, lambda: 20 * len(server.batched) + sum(one.most_cost for one in submitted()))
    limited = replace(calls, budget=budget)
    found = statuses(limited, server, price={"output": 2e6, "input": 0})
    assert [(status, len([*run])) for status, run in itertools.groupby(found)] == [("ok", 4), ("over_budget", 2)]
    assert [len(server.files[one["input_file_id"]]) for one in server.batches.values()] == [1, 2, 1]


def test_the_wait_for_a_batch_outlasts_an_outage(calls, server, monkeypatch):
    monkeypatch.setattr(batch, "LONGEST_WAIT", 0.001)
    server.failing_polls = 70
    assert statuses(calls, server, retries=0) == ["ok"] * 6
    assert (len(server.batches), server.failing_polls) == (1, 0)


def test_a_useless_line_is_booked_and_a_batch_collected_twice_is_booked_once(calls, server, monkeypatch):
    server.script = lambda body: completion("", "error") if prompt_of(body).endswith("0") else None
    with monkeypatch.context() as patch:
        patch.setattr(Batches, "close", lambda *_: 1 / 0)
        statuses(calls, server, price={"input": 1e4})
    server.script = lambda body: None
    assert statuses(calls, server, price={"input": 1e4}) == ["ok"] * 6
    [spend] = calls.ledger.spend("trial")
    assert (spend.calls, spend.batched_calls, spend.cost) == (len(server.batched), 7, pytest.approx(3.5))


def test_lines_refused_for_an_optional_parameter_go_again_without_it(calls, server):
    server.script = lambda body: error(400, "Unknown property seed") if "seed" in body else None
    assert statuses(calls, server) == ["ok"] * 6
    assert ["seed" in body for body in server.batched] == [True] * 6 + [False] * 6
