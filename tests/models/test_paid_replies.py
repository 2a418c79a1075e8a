"""A reply that was paid for is used wherever it can be, and no call is made twice for it."""

import json
from pathlib import Path
from unittest.mock import patch

import pytest

from fakes.asking import ask_ideas, statuses
from fakes.batch_server import BatchServer
from fakes.openai_server import completion, error
from ideatrace.models.asking import ask, stored_reply
from ideatrace.models.idea_sets.cards import Card
from ideatrace.models.idea_sets.judges import CardJudge
from ideatrace.models.prompts import usual_sampling
from ideatrace.models.replies.parsing import MalformedError
from ideatrace.stages.judging.scores import VerdictPrompt
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.studies.schema import Prompts
from ideatrace.studies.sections.judging import BUILT_IN
from ideatrace.warehouse.records.studies import format_1_pins

CASES = [json.loads(line) for line in Path(__file__).with_name("replies.jsonl").read_text("utf-8").splitlines()]
IDEA = CASES[-1]["content"]


def booked(calls):
    return sum(spend.calls for spend in calls.ledger.spend("trial"))


@pytest.fixture(params=[False, True], ids=["direct", "in batches"])
def either(request, monkeypatch):
    """A server, and the settings of a model on it."""
    monkeypatch.setattr("ideatrace.models.served.batch.FIRST_WAIT", 0.01)
    with BatchServer() as server:
        yield server, server.model("writer", batch=request.param, concurrency=1)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_a_message_gives_its_idea_or_none(calls, server, case):
    def script(body):
        content = case.get("content_under_schema", case["content"]) if "response_format" in body else case["content"]
        return completion(content, reasoning_content=case.get("reasoning_content"))

    server.script = script
    [outcome] = ask_ideas(calls, server.model("writer"))
    assert (outcome.answer and outcome.answer.values["core_idea"]) == case["core_idea"]
    assert booked(calls) == len(server.requests)
    assert stored_reply(calls.ledger.get([outcome.key])[outcome.key]) == outcome.reply


@pytest.mark.parametrize(
    ("reply", "thought"),
    [
        (completion(None, reasoning=f"Tides, perhaps.\n```json\n{IDEA}\n```\n"), "Tides, perhaps."),
        (completion("\n", reasoning_content=f'Not {{"title": "Ebb"}} but {IDEA[:-1]},}}'), 'Not {"title": "Ebb"} but'),
        (completion("", reasoning_content=f"{IDEA} Hmm, too plain."), False),
        (completion("", reasoning_content=f"Let me write a first draft: {IDEA}"), False),
        (completion("", reasoning_content=f"{IDEA} or {IDEA[:40]}"), False),
        (completion("", "length", reasoning_content=IDEA), False),
        (completion("I would rather not.", reasoning_content=IDEA), False),
        (completion(f"<think>{IDEA}</think>"), False),
        (completion(f"<think>{IDEA}"), False),
    ],
)
def test_only_json_that_ends_a_finished_reasoning_is_its_answer(calls, server, reply, thought):
    server.script = lambda body: reply
    [outcome] = ask_ideas(calls, server.model("writer", reasoning="on", json_schema=True))
    assert (outcome.status == "ok" and outcome.reply.reasoning) == thought


@pytest.mark.parametrize(
    "nothing", [completion(""), completion(None), completion("{ }"), completion("\n" * 50, "length")]
)
def test_a_schema_under_which_nothing_is_answered_is_given_up_and_every_reply_is_booked(calls, either, nothing):
    server, model = either
    sent = []
    server.script = lambda body: sent.append(body) or (nothing if "response_format" in body else None)
    for _ in range(2):
        assert statuses(ask_ideas(calls, model, 4)) == ["ok"] * 4
    assert booked(calls) == len(sent) == (8 if model["batch"] else 6)
    assert "4 were written without a JSON schema" in calls.notes[0]


def test_one_empty_reply_does_not_cost_the_others_their_schema(calls, either):
    server, model = either
    first = iter([completion("")])
    server.script = lambda body: next(first, None)
    outcomes = ask_ideas(calls, model, 4, attempts=2)
    assert statuses(outcomes) == ["ok"] * 4 and booked(calls) == 5
    assert sum(bool(outcome.reply.schema_refused) for outcome in outcomes) == (not model["batch"])


def test_a_server_that_never_answers_is_not_asked_twice_for_each_call(calls, server):
    server.script = lambda body: completion("")
    assert statuses(ask_ideas(calls, server.model("writer", concurrency=1), 10)) == ["malformed"] * 10
    assert booked(calls) == len(server.requests) == 12


def refusing(*words):
    """Reads as a release did that could not use replies with these words."""
    from ideatrace.models.replies.parsing import parse

    def strict(text, *form):
        if any(word in text for word in words):
            raise MalformedError("not valid")
        return parse(text, *form)

    return patch("ideatrace.models.asking.parse", strict)


@pytest.mark.parametrize(
    ("replies", "kept"),
    [
        (["one", "good"], "good"),
        (["one", "two", "good"], "good"),
        (["one", None, "good"], "good"),
        (["one", None, None], "one"),
    ],
)
def test_a_stored_reply_that_has_become_usable_never_displaces_the_one_that_was_used(calls, server, replies, kept):
    remaining = iter(replies)
    server.script = lambda body: completion(IDEA.replace("Tide", f"#{name}") if (name := next(remaining)) else "No.")
    with refusing("#one", "#two"):
        [before] = ask_ideas(calls, server.model("writer"), attempts=3)
    used = set()
    with calls.ledger.noting(used):
        [after] = ask_ideas(calls, server.model("writer"), attempts=3)
    assert (after.answer.values["title"], after.attempts) == (f"#{kept} parsing", len(replies))
    assert after == before or before.status == "malformed"
    assert len(server.requests) == len(used) == len(replies)


def judge(calls, model, prompts=None, ideas=1):
    spec, prompts = ModelSpec(**model), prompts or Prompts()
    texts = ({"text": f"Idea {number}"} for number in range(ideas))
    return ask(
        calls, spec, [VerdictPrompt(prompts, spec, BUILT_IN["quality"], 99).request("T", t, []) for t in texts], 3
    )


def temperatures(server):
    return [body.get("temperature") for body in server.requests]


def test_every_judge_is_asked_at_temperature_0(calls, server):
    judge(calls, server.model("judge"))
    server.script = lambda body: completion('{"winner": 1}')
    CardJudge(calls, ModelSpec(**server.model("judge")), Prompts()).impact([(Card("a", "b", "c"), Card("d", "e", "f"))])
    assert temperatures(server) == [0, 0, 0]
    engine = ModelSpec(model="vllm/a/b")
    assert [usual_sampling(kind, Prompts(), engine).temperature for kind in ("judge", "card_judge")] == [0, 0]


@pytest.mark.parametrize(
    ("settings", "sent"),
    [({}, [0, 0.7]), ({"temperature": 0}, [0, 0, 0]), ({"extra_body": {"temperature": 0}}, [0, 0, 0])],
)
def test_an_unusable_verdict_is_asked_for_again_warmer_unless_the_user_set_the_temperature(
    calls, server, settings, sent
):
    server.script = lambda body: None if body["temperature"] else completion("Hmm.")
    for _ in range(2):
        judge(calls, server.model("judge", **settings))
    assert temperatures(server) == sent


def test_a_study_that_pinned_no_temperature_sends_none(calls, server):
    judge(calls, server.model("judge"), Prompts.model_validate({}, context={"pins": format_1_pins()}))
    assert temperatures(server) == [None]


@pytest.mark.parametrize("complaint", ["Unsupported value: 'temperature' does not support 0", "Bad request"])
def test_a_judge_that_refuses_our_temperature_goes_without_and_that_is_noted(calls, server, complaint):
    server.script = lambda body: error(400, complaint) if "temperature" in body else None
    assert statuses(judge(calls, server.model("judge", concurrency=1), ideas=3)) == ["ok"] * 3 and booked(calls) == 3
    assert {"seed", "response_format"} <= server.requests[-1].keys()
    assert "3 were written at the server's own temperature" in calls.notes[0]


def test_only_our_own_default_temperature_is_ever_left_out(calls, either):
    server, model = either
    server.script = lambda body: error(400, "temperature is not supported") if "temperature" in body else None
    assert statuses(judge(calls, model)) == ["ok"]
    assert statuses([*judge(calls, model | {"temperature": 0}), *ask_ideas(calls, model)]) == ["rejected"] * 2
