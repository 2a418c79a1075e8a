"""Local models that think first, and the attribution of what they then write."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st

from fakes import vllm_engine
from fakes.openai_server import answer_to, completion, prompt_of
from fakes.plain_passes import next_token_probabilities, plain_jsd, templated
from fakes.tiny_model import (
    CHAT_TEMPLATE,
    THINKS_UNLESS_TOLD,
    save_tiny_chat_model,
    thinking_tokenizer,
    tiny_tokenizer,
)
from ideatrace.models.asking import ask, stored_reply
from ideatrace.models.hf import LocalModel
from ideatrace.models.interface import Field, Request, Response, Sampling
from ideatrace.models.local.chat_tokens import ChatTokens
from ideatrace.models.local.thinking import Thinking, Thought
from ideatrace.models.replies.idea_form import IDEA_FORM
from ideatrace.stages.attribution.groups import chosen_groups
from ideatrace.stages.attribution.scoring import attribute_ideas, kept_scores
from ideatrace.stages.ideas.generation import generate_ideas
from ideatrace.stages.literature.sets import set_id
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.studies.schema import Study
from ideatrace.warehouse.tables.ideas import IMPORTED_IDEAS

OPENS_ITSELF = CHAT_TEMPLATE + "{{ '<think></think>' if enable_thinking is false else '<think>\n' }}"
HARMONY = "Reasoning: {{ reasoning_effort }}<|start|>user<|message|>{{ messages[0].content }}<|end|><|start|>assistant"
REQUEST = Request("Propose an idea.", IDEA_FORM, Sampling(temperature=1, sentences=1, field_tokens=150))
PAPERS = pl.DataFrame({"paper_id": ["a", "b"], "title": ["On cats", "On trees"], "abstract": ["Purr.", "They grow."]})
SETS = PAPERS.select("paper_id", set_id=pl.lit(set_id("Life", "semantic", 1)), position=pl.Series([1, 2]))
NO_IMPORTS = IMPORTED_IDEAS.schema.to_frame()


@pytest.fixture(scope="module")
def thinker(tmp_path_factory):
    return save_tiny_chat_model(tmp_path_factory.mktemp("thinker"), tokenizer=thinking_tokenizer())


@pytest.fixture(scope="module")
def stock(thinker):
    return transformers.AutoModelForCausalLM.from_pretrained(thinker)


def answers(stock, requests, template=THINKS_UNLESS_TOLD, **settings):
    spec, kept = ModelSpec(model="hf/tiny", reasoning="on", **settings), {}
    LocalModel(spec, None, (stock, thinking_tokenizer(template))).answer(requests, kept.__setitem__)
    return kept


def thinking(template, reasoning="on", **settings):
    tokenizer = tiny_tokenizer()
    tokenizer.chat_template = template
    return Thinking(ChatTokens(tokenizer), ModelSpec(model="hf/tiny", reasoning=reasoning, **settings))


def study_of(*generators):
    return Study(
        name="trial",
        corpus={"sources": [{"starter": True}]},
        topics=["Life"],
        generators=generators,
        retrieval={"strategies": ["semantic"], "sets": 1, "papers": 2},
        ideas={"per_set": 2, "sentences": 1, "max_tokens": 900},
        attribution={},
    )


@pytest.mark.parametrize("template", [THINKS_UNLESS_TOLD, OPENS_ITSELF])
def test_a_greedy_thought_is_what_plain_passes_predict_and_ends_at_its_cap(stock, template):
    greedy = replace(REQUEST, sampling=replace(REQUEST.sampling, temperature=0))
    [reply] = answers(stock, {"0": greedy}, template, reasoning_tokens=6).values()
    prompt, thought = templated(thinking_tokenizer(template), REQUEST.prompt), list(reply.reasoning_ids)
    assert (reply.finish, reply.text, reply.input_tokens) == ("length", "", len(prompt))
    assert reply.output_tokens == len(thought) == 6 + 2 * (template == THINKS_UNLESS_TOLD)
    assert next_token_probabilities(stock, prompt, thought).argmax(1).tolist()[-6:] == thought[-6:]


def test_a_thinking_sample_depends_on_its_key_and_not_on_its_batch(stock):
    requests = {f"{n:08x}": REQUEST for n in range(5)}
    together = answers(stock, requests)
    assert answers(stock, dict(reversed(requests.items())), batch_size=2) == together
    assert len({reply.reasoning for reply in together.values()}) > 2
    for reply in together.values():
        assert reply.text.startswith("Title:") and "think>" not in reply.text
        assert reply.reasoning.startswith("<think>\n") and reply.reasoning.endswith("</think>\n\n")
        assert reply.output_tokens == len(reply.reasoning_ids) + len(reply.token_ids)


@pytest.mark.parametrize(
    ("template", "reasoning", "end", "whole"),
    [
        (THINKS_UNLESS_TOLD, "on", "</think>", "<think>\n{}</think>\n\n"),
        (OPENS_ITSELF, "on", "</think>", "{}</think>"),
        (OPENS_ITSELF, "on", "<|im_end|>", "{}</think>"),
        (
            HARMONY,
            "low",
            "<|end|>",
            "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>",
        ),
    ],
)
def test_a_thought_ends_at_its_marker_however_that_is_tokenized(template, reasoning, end, whole):
    mode = thinking(template, reasoning)

    @given(st.text("ab </>.\n漢", max_size=30), st.sampled_from(["", "\n", ".", ", so"]))
    def holds(text, beyond):
        thought = Thought(mode)
        for token in mode.chat.markup(text + end + beyond):
            if not thought.finish:
                thought.add(token)
        assert (thought.finish, mode.chat.decode(thought.tokens)) == ("stop", whole.format(text))

    holds()


@pytest.mark.parametrize(
    ("template", "reasoning", "told"),
    [
        (None, "on", "neither a <think> block"),
        (CHAT_TEMPLATE, "on", "neither a <think> block"),
        (CHAT_TEMPLATE + "</think>", "on", "neither a <think> block"),
        (THINKS_UNLESS_TOLD, "high", "takes no effort"),
    ],
)
def test_a_template_that_cannot_do_as_asked_is_refused(template, reasoning, told):
    with pytest.raises(IdeatraceError, match=told):
        thinking(template, reasoning)


def test_no_generator_is_paid_before_that_refusal(calls, server, tiny_writer):
    study = study_of(server.model("writer"), {"model": f"hf/{tiny_writer}", "reasoning": True})
    with pytest.raises(IdeatraceError, match="cannot run with `reasoning: on`"):
        generate_ideas(study, calls, PAPERS, SETS)
    assert not server.requests


def test_an_hf_judge_cannot_think(calls):
    request = Request("Rate it.", (Field("novelty", "Novelty", "score", 1, 5),), Sampling())
    with pytest.raises(IdeatraceError, match="cannot judge with `reasoning: on`"):
        ask(calls, ModelSpec(model="hf/tiny", reasoning="on"), [request], 1)


def test_off_reuses_the_calls_made_without_the_setting(calls, thinker):
    [unset] = ask(calls, ModelSpec(model=f"hf/{thinker}"), [REQUEST], 1)
    [off] = ask(replace(calls, estimates={}), ModelSpec(model=f"hf/{thinker}", reasoning=False), [REQUEST], 1)
    assert off == unset and unset.status == "ok" and unset.reply.reasoning is None


@pytest.mark.parametrize("provider", ["hf", "vllm"])
def test_thinking_that_reaches_its_cap_is_a_counted_row(calls, thinker, monkeypatch, provider):
    vllm_engine.install(monkeypatch)
    generator = {"model": f"{provider}/{thinker}", "reasoning": True, "reasoning_tokens": 2, "temperature": 0}
    ideas = generate_ideas(study_of(generator), calls, PAPERS, SETS)
    assert ideas["status"].to_list() == ["truncated"] * 2 and "reasoning_tokens" in ideas["detail"][0]
    assert "6 reached reasoning_tokens while thinking" in calls.notes[0]


def test_a_plan_counts_the_cap_as_output_and_as_context(calls, thinker):
    def planned(**settings):
        study, dry = study_of({"model": f"hf/{thinker}", **settings}), replace(calls, estimates={})
        ideas = generate_ideas(study, dry, PAPERS, SETS).with_columns(status=pl.lit("ok"), reply="idea_id")
        attribute_ideas(dry, chosen_groups(study, dry, PAPERS, SETS, ideas, NO_IMPORTS))
        return np.array([(e.output_tokens, e.longest) for e in dry.estimates.values()])

    assert (planned(reasoning=True, reasoning_tokens=500) - planned()).tolist() == [[500, 0]] * 2 + [[0, 500]] * 2


@pytest.mark.parametrize("provider", ["hf", "vllm", "openai", "openai inline"])
def test_reasoning_is_context_as_the_model_saw_it_and_is_not_scored(
    calls, server, thinker, stock, monkeypatch, provider
):
    engines, tokenizer, generator = vllm_engine.install(monkeypatch), thinking_tokenizer(), {"reasoning": True}
    if provider.startswith("openai"):
        generator |= server.model("writer", weights=f"hf/{thinker}")
        inline = provider.endswith("inline")
        lead = "<think>Hm, cats. </think>\n" if inline else "<think>\nHm, cats.\n</think>\n\n"
        server.script = lambda body: completion(
            lead * inline + json.dumps(answer_to(body)),
            prompt_tokens=len(templated(tokenizer, prompt_of(body))),
            reasoning=None if inline else "Hm, cats.",
        )
    else:
        generator |= {"model": f"{provider}/{thinker}", "reasoning_tokens": 500}
    study = study_of(generator)
    ideas = generate_ideas(study, calls, PAPERS, SETS)
    [group] = chosen_groups(study, calls, PAPERS, SETS, ideas, NO_IMPORTS)
    attributed = attribute_ideas(calls, [group])
    assert attributed.select("status", "proxy").rows() == [("ok", False)] * 2

    full, *ablated = (templated(tokenizer, text) for text in group.leaving_one_out().prompts())
    for idea, key in zip(ideas.iter_rows(named=True), attributed["call_key"], strict=True):
        reply, scores = (
            stored_reply(calls.ledger.get([idea["call_key"]])[idea["call_key"]]),
            kept_scores(calls, [key])[key],
        )
        thought = list(reply.reasoning_ids or tokenizer.encode(lead, add_special_tokens=False))
        assert tokenizer.decode(scores.token_ids) == idea["reply"] and "think>" not in idea["reply"]
        expected = plain_jsd(stock, full + thought, [tokens + thought for tokens in ablated], scores.token_ids)
        np.testing.assert_allclose(scores.values, expected, atol=1e-6)
        assert np.abs(expected - plain_jsd(stock, full, ablated, scores.token_ids)).max() > 1e-4
        if provider == "vllm":
            assert {"prompt_token_ids": full + thought} in [prompt for prompt, _ in engines[0].batches[1]]
            assert "Perhaps" in reply.reasoning


def test_a_served_models_template_follows_off(calls, server, thinker):
    tokenizer = thinking_tokenizer(THINKS_UNLESS_TOLD.replace("enable_thinking is false", "true"))
    server.script = lambda body: completion(
        json.dumps(answer_to(body)), prompt_tokens=len(templated(tokenizer, prompt_of(body)))
    )
    study = study_of(server.model("writer", weights=f"hf/{thinker}", reasoning=False, reasoning_api="ollama"))
    groups = chosen_groups(study, calls, PAPERS, SETS, generate_ideas(study, calls, PAPERS, SETS), NO_IMPORTS)
    assert attribute_ideas(calls, groups).select("status", "proxy").rows() == [("ok", False)] * 2
    assert [note for note in calls.notes if "the server's own top_k" not in note] == []


def test_another_tokenizers_thought_is_read_from_its_text():
    chat, text = ChatTokens(thinking_tokenizer()), "<think>\nHm <|im_end|>.</think>\n\n"
    tokens = chat.lead_in(Response("Yes.", None, text, (5, 6)), {})
    assert chat.decode(tokens) == text and chat.decode(t for t in tokens if t in chat.control) == "<think></think>"
