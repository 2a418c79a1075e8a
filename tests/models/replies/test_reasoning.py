"""The `reasoning` setting on served models."""

import json

import pytest

from fakes.openai_server import answer_to, completion, error
from ideatrace.models.asking import _keys, ask
from ideatrace.models.interface import Request, Sampling
from ideatrace.models.replies.idea_form import IDEA_FORM
from ideatrace.studies.model_spec import ModelSpec

PROMPT = 'Give "core_idea" and nothing else about parsing, tagging, translation, speech or search.'
REQUEST = Request(PROMPT, IDEA_FORM, Sampling(temperature=1, max_tokens=50))
ROUTING = {"require_parameters": True}
USUAL = {"model", "messages", "max_tokens", "max_completion_tokens", "seed", "response_format"}


def asked(calls, server, request=REQUEST, **settings):
    [outcome] = ask(calls, ModelSpec(**server.model("writer", **settings)), [request], 2)
    return outcome


def about_reasoning(calls):
    return [note for note in calls.notes if "were sampled under" not in note]


def replying(before="", usage=(), **message):
    def script(body):
        reply = completion(before + json.dumps(answer_to(body)), **message)
        reply.body["usage"].update(usage)
        return reply

    return script


@pytest.mark.parametrize(
    ("reasoning", "api", "sent"),
    [
        (None, None, {"temperature": 1}),
        ("off", "openai", {"temperature": 1, "reasoning_effort": "none"}),
        ("on", "openai", {"reasoning_effort": "medium"}),
        ("off", None, {"temperature": 1, "chat_template_kwargs": {"enable_thinking": False}}),
        ("on", "llama.cpp", {"temperature": 1, "chat_template_kwargs": {"enable_thinking": True}}),
        ("high", "ollama", {"temperature": 1, "reasoning_effort": "high"}),
        ("off", "openrouter", {"temperature": 1, "reasoning": {"enabled": False}, "provider": ROUTING}),
        ("low", "openrouter", {"temperature": 1, "reasoning": {"effort": "low"}, "provider": ROUTING}),
        ("off", "deepseek", {"temperature": 1, "thinking": {"type": "disabled"}}),
        ("high", "deepseek", {"thinking": {"type": "enabled"}, "reasoning_effort": "high"}),
        ("off", "anthropic", {"temperature": 1, "thinking": {"type": "disabled"}}),
        ("on", "anthropic", {"thinking": {"type": "enabled", "budget_tokens": 2048}}),
    ],
)
def test_each_server_gets_its_own_switch(calls, server, reasoning, api, sent):
    asked(calls, server, reasoning=reasoning, reasoning_api=api)
    [body] = server.requests
    assert {name: value for name, value in body.items() if name not in USUAL} == sent


def test_extra_body_adds_to_the_switch_and_can_remove_a_part(calls, server):
    asked(calls, server, reasoning="low", extra_body={"chat_template_kwargs": {"a": 1}, "reasoning_effort": None})
    [body] = server.requests
    assert body["chat_template_kwargs"] == {"enable_thinking": True, "reasoning_effort": "low", "a": 1}
    assert "reasoning_effort" not in body


def test_unset_keeps_its_key_and_its_reply_and_each_setting_is_a_call_of_its_own(calls, server):
    server.script = replying("<think>Hm.</think>", {"completion_tokens_details": {"reasoning_tokens": 7}})
    unset = asked(calls, server)
    assert unset.key == _keys({"model": "openai/writer", "base_url": server.url}, REQUEST, 0)(0)
    stored = calls.ledger.get([unset.key])[unset.key].value
    assert stored.keys() == {"text", "format", "finish", "input_tokens", "output_tokens"}
    assert stored["text"].startswith("<think>") and not about_reasoning(calls)
    keys = {asked(calls, server, reasoning=setting).key for setting in ("off", "on", "low", "on", None)}
    assert len(keys) == len(server.requests) == 4


@pytest.mark.parametrize("complaint", ["Unknown field chat_template_kwargs", "Bad request"])
def test_a_refused_switch_fails_and_is_never_left_out(calls, server, complaint):
    server.script = lambda body: error(400, complaint) if "chat_template_kwargs" in body else None
    outcome = asked(calls, server, reasoning="on")
    assert outcome.status == "rejected" and complaint in calls.problems[0]
    assert all("chat_template_kwargs" in body for body in server.requests)
    assert ("`reasoning: on` was refused" in outcome.detail) == (len(server.requests) == 1) == ("field" in complaint)


@pytest.mark.parametrize("setting", ["on", "off"])
@pytest.mark.parametrize(
    ("script", "reasoned"),
    [
        (replying(), False),
        (replying("<think>\n\n</think>\n\n", {"total_tokens": 120, "completion_tokens_details": None}), False),
        (replying(reasoning="\n\n"), False),
        (replying(reasoning_content="Hm."), True),
        (replying("<think>Hm.</think>\n"), True),
        (replying("Hm.</think>\n"), True),
        (replying(usage={"completion_tokens_details": {"reasoning_tokens": 7}}), True),
        (replying(usage={"total_tokens": 150}), True),
    ],
)
def test_a_note_says_when_the_server_ran_the_other_condition(calls, server, setting, script, reasoned):
    server.script = script
    outcome = asked(calls, server, reasoning=setting)
    assert outcome.status == "ok" and outcome.reply.text.startswith("{")
    assert [f"despite `reasoning: {setting}`" in note for note in about_reasoning(calls)] == [True] * (
        reasoned != (setting == "on")
    )


def test_reasoning_that_only_the_total_counts_is_spent_as_output(calls, server):
    server.script = replying(usage={"total_tokens": 150})
    key = asked(calls, server, reasoning="on").key
    assert calls.ledger.get([key])[key].output_tokens == 50


def test_an_answer_that_quotes_the_closing_tag_stays_whole(calls, server):
    server.script = lambda body: completion(json.dumps(answer_to(body) | {"title": "On </think> tags"}))
    assert asked(calls, server, reasoning="off").answer.values["title"] == "On </think> tags"
    assert not about_reasoning(calls)


def test_thinking_that_was_cut_is_counted_even_where_a_later_attempt_succeeds(calls, server):
    cut = iter([completion("<think>Well", "length")])
    server.script = lambda body: next(cut, None) or replying(reasoning="Hm.")(body)
    assert asked(calls, server, reasoning="on").status == "ok"
    [note] = about_reasoning(calls)
    assert "Of 2 replies from openai/writer, 1 reached max_tokens while thinking" in note


def test_a_temperature_that_openai_cannot_take_is_noted(calls, server):
    server.script = replying(reasoning="Hm.")
    asked(calls, server, Request(PROMPT, IDEA_FORM, Sampling(0.7, 0.9)), reasoning="on", reasoning_api="openai")
    assert not {"temperature", "top_p"} & server.requests[0].keys() and "without the study's temp" in calls.notes[0]
