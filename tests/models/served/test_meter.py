"""What is booked and what a budget allows, against the server's own bill."""

import json
import threading
import time
from dataclasses import replace

import pytest
from tenacity import wait_none

from fakes.asking import ask_ideas, statuses
from fakes.openai_server import HANG_UP, Http, answer_to, completion, error, usual_reply
from fakes.unruly_server import PRICE, Unruly
from ideatrace.models.embedding import fill_embeddings
from ideatrace.models.served import server as served
from ideatrace.models.served.meter import Meter
from ideatrace.models.served.web_search import search_each
from ideatrace.models.study_calls import committed, study_calls
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.studies.schema import Study
from ideatrace.warehouse.ledger import Account
from ideatrace.warehouse.records.batches import Batch, Batches

BY_THE_TOKEN = {"input": 1e6, "output": 1e6}


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(served, "_BACKOFF", wait_none())


def within(calls, budget):
    """As a new run would begin."""
    return study_calls(calls.home, Study(name="trial", budget=float(budget)), calls.ledger, "ideas")


def spent(calls):
    [spend] = calls.ledger.spend("trial")
    return spend


def with_usage(**usage):
    def script(body):
        reply = usual_reply(body)
        reply.body["usage"] |= usage
        return reply

    return script


@pytest.mark.parametrize("seed", range(12))
def test_spend_is_the_servers_bill_and_a_budget_is_passed_by_one_call_at_most(calls, server, seed):
    server.script = bill = Unruly(seed, overruns=(0, 0.2, 1)[seed % 3])
    # The context holds the longest reply, and leaves the budget room for several calls at once.
    model = server.model("writer", price=PRICE, most_failures=1, context_length=1600 if bill.overruns else 100)
    budget = bill.draw.uniform(3, 30)
    for _ in range(3):
        outcomes = ask_ideas(within(calls, budget), model, 300, attempts=2)
    assert "over_budget" in statuses(outcomes)
    spend = spent(calls)
    assert (spend.calls, spend.input_tokens, spend.output_tokens) == (len(bill.costs), bill.read, bill.written)
    assert spend.cost == pytest.approx(sum(bill.costs))
    assert sum(bill.costs) <= budget + (max(bill.costs) if bill.overruns else 0)
    assert sum(bill.costs) > budget - (8 if bill.overruns else 1.5)


def test_the_first_call_goes_alone_and_later_ones_hold_what_was_seen(calls, server):
    def script(body):
        time.sleep(0.02)
        return with_usage(prompt_tokens=10, completion_tokens=3990)(body)

    server.script = script
    for _ in range(2):
        ask_ideas(within(calls, 10_000), server.model("writer", price=BY_THE_TOKEN), 20)
    assert (len(server.requests), spent(calls).cost) == (2, 8000)


def test_short_first_replies_do_not_let_many_long_ones_pass_the_budget(calls, server):
    def script(body):
        time.sleep(0.02)
        return with_usage(prompt_tokens=10, completion_tokens=20 if len(server.requests) < 3 else 3990)(body)

    server.script = script
    ask_ideas(within(calls, 10_000), server.model("writer", price=BY_THE_TOKEN), 20)
    assert spent(calls).cost == 2 * 30 + 2 * 4000


def test_calls_go_together_where_the_budget_has_room_and_a_lost_one_keeps_only_its_cap(calls, server):
    together = threading.Barrier(4)

    def script(body):
        if len(server.requests) > 1:
            together.wait(timeout=30)
            return HANG_UP
        return None

    server.script = script
    model = server.model("writer", price={"output": 1e6}, context_length=1000, retries=0, most_failures=1)
    ask_ideas(within(calls, 4100), model, 5)
    assert not together.broken and calls.ledger.reserved("trial") == (4, 200)


def test_a_batch_that_was_given_up_keeps_its_place_in_the_budget(calls, lab):
    account = Account("trial", "ideas", "openai/writer")
    sent = {"file_id": "f", "batch_id": "b", "identity": "i", "submitted_at": 0, "prompt_tokens": {"key": 1}}
    Batches(lab.home.records).save(Batch(account=account, most_cost=7, **sent))
    assert lab.command("prune", "--batch", "b", "--yes").code == 0
    assert committed(lab.home, Study(name="trial"), calls.ledger) == 7


def test_embeddings_that_are_thrown_away_are_booked_and_stop_at_the_budget(calls, server):
    server.script = lambda body: Http(200, {"data": [{"embedding": [0, 0]}], "usage": {"prompt_tokens": 30}})
    with pytest.raises(IdeatraceError, match="raise `budget`"):
        fill_embeddings(within(calls, 120), ModelSpec(**server.model("embedder", price=BY_THE_TOKEN)), ["parsing"])
    assert (len(server.requests), spent(calls).cost, spent(calls).failed_attempts) == (3, 90, 0)


def test_a_web_search_that_failed_is_booked(calls, server):
    output = [{"type": "web_search_call", "status": "failed"}]
    server.script = lambda body: Http(200, {"output": output, "usage": {"input_tokens": 700, "output_tokens": 9}})
    meter, ended = calls.meter(ModelSpec(**server.model("searcher", retries=1))), {}
    search_each(meter, {"a": "Find it"}, 1, 100, ended.__setitem__)
    assert ended["a"].status == "unavailable"
    assert (spent(calls).calls, spent(calls).input_tokens, spent(calls).output_tokens) == (2, 1400, 18)


@pytest.mark.parametrize("count", [-500, 10**30, "many", float("nan"), None, [1]])
def test_an_impossible_count_is_estimated(calls, server, count):
    server.script = with_usage(prompt_tokens=count, completion_tokens=count)
    assert statuses(ask_ideas(calls, server.model("writer"))) == ["ok"]
    assert spent(calls).input_tokens == 21 and 50 < spent(calls).output_tokens < 150


@pytest.mark.parametrize(("price", "cost"), [({}, 110), ({"cache_write": 2}, 140)])
def test_a_token_written_to_the_cache_costs_more(calls, server, price, cost):
    server.script = with_usage(prompt_tokens_details={"cache_write_tokens": 40})
    ask_ideas(calls, server.model("writer", price={"input": 1e6} | price))
    assert spent(calls).cost == cost


@pytest.mark.parametrize("lost", [HANG_UP, error(504, "Gateway timeout"), Http(200, '{"choices": [{"mess')])
def test_a_call_whose_reply_was_lost_keeps_its_place_in_the_budget(calls, server, lost):
    server.script = lambda body: lost
    ask_ideas(within(calls, 170), server.model("writer", price={"output": 1e6}, retries=20))
    assert (len(server.requests), spent(calls).cost, calls.ledger.reserved("trial")) == (3, 0, (3, 150))


def test_a_refusal_takes_nothing_from_the_budget(calls, server):
    server.script = lambda body: error(503, "Overloaded") if len(server.requests) < 5 else None
    assert statuses(ask_ideas(within(calls, 50), server.model("writer", price={"output": 1e6}))) == ["ok"]
    assert committed(calls.home, Study(name="trial"), calls.ledger) == 20


def test_calls_without_a_price_take_the_first_that_their_model_gets(calls, server):
    def study(name, price):
        return Study(name="trial", topics=["A"], retrieval={"strategies": ["none"]}, generators=[model(name, price)])

    def model(name, price=None):
        return server.model(name, label="writer", price=price)

    ask_ideas(calls, model("large"))
    study_calls(calls.home, study("small", {"input": 1}), calls.ledger)
    assert committed(calls.home, study("large", {"input": 3e6}), calls.ledger) == 300
    assert spent(calls).whole_cost is None
    for price in (1e6, 2e6):
        study_calls(calls.home, study("large", {"input": price}), calls.ledger)
        assert spent(calls).whole_cost == 100


def answering_as(model, **more):
    return lambda body: Http(200, usual_reply(body).body | {"model": model} | more)


def test_another_model_behind_the_name_stops_the_calls_and_is_named(calls, server):
    server.script = answering_as("large-2026-01")
    ask_ideas(calls, server.model("writer"), 2)
    server.script = answering_as("large-2026-06")
    later = replace(calls, study="later", problems=[])
    assert statuses(ask_ideas(later, server.model("writer", concurrency=1), 9)) == ["ok"] * 2 + ["rejected"] * 7
    assert 'was "large-2026-01" and is now "large-2026-06"' in later.problems[0]
    assert [(one.calls, one.answered_by) for one in calls.ledger.spend("later")] == [(1, {"large-2026-06"})]
    assert statuses(ask_ideas(later, server.model("writer", revision="June"), 2)) == ["ok"] * 2


def test_embeddings_of_another_size_are_not_kept_even_for_another_table(calls, server):
    spec = ModelSpec(**server.model("embedder"))
    fill_embeddings(calls, spec, ["parsing"])
    server.script = lambda body: Http(200, {"data": [{"embedding": [1, 2]}]})
    with pytest.raises(IdeatraceError, match='embedding size was "96" and is now "2"'):
        fill_embeddings(replace(calls, table="topic_embeddings"), spec, ["tagging"])
    server.script = lambda body: None
    [key] = fill_embeddings(calls, spec, ["tagging"])
    assert len(calls.ledger.get([key])[key].data) == 4 * 96


def test_embeddings_from_before_sizes_were_remembered_set_the_size(calls, server, monkeypatch):
    spec = ModelSpec(**server.model("embedder"))
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Meter, "require_same", lambda *_: None)
        fill_embeddings(calls, spec, ["parsing"])
    fill_embeddings(calls, spec, ["parsing"])
    server.script = lambda body: Http(200, {"data": [{"embedding": [1, 2]}]})
    with pytest.raises(IdeatraceError, match='embedding size was "96" and is now "2"'):
        fill_embeddings(replace(calls, table="topic_embeddings"), spec, ["tagging"])


def test_the_providers_that_a_router_chose_are_recorded_and_told(calls, server):
    server.script = lambda body: answering_as("open-8b", provider="AB"[len(server.requests) % 2])(body)
    ask_ideas(calls, server.model("writer", reasoning_api="openrouter", concurrency=1), 3)
    assert spent(calls).answered_by == {"open-8b via A", "open-8b via B"}
    assert calls.notes[0].endswith("may differ: A (1), B (2).")


def test_a_router_without_a_provider_for_the_schema_is_asked_without_it(calls, server):
    none = error(404, "No endpoints found that can handle the requested parameters.")
    server.script = lambda body: none if "response_format" in body else completion(json.dumps(answer_to(body)))
    [outcome] = ask_ideas(calls, server.model("writer", reasoning_api="openrouter"))
    assert (outcome.status, outcome.reply.schema_refused) == ("ok", True)
    assert all(body["provider"] == {"require_parameters": True} for body in server.requests)


def test_under_a_budget_a_model_without_a_price_is_not_called_even_if_no_table_declared_it(calls, server):
    within = study_calls(calls.home, Study(name="trial", budget=5), calls.ledger, "ideas")
    with pytest.raises(IdeatraceError, match="without a `price` for openai/embedder"):
        fill_embeddings(within, ModelSpec(**server.model("embedder")), ["A text."])
    assert server.requests == []
