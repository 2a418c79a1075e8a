"""The `openai` provider against `transformers serve`, which runs a real model and ignores JSON schemas."""

import sys
from pathlib import Path

import pytest
import transformers

from fakes.lab import Lab
from fakes.processes import free_port, serving
from fakes.verdict_forms import FORMS
from ideatrace.models.asking import ask
from ideatrace.models.interface import Request, Sampling
from ideatrace.models.replies.idea_form import IDEA_FORM
from ideatrace.studies.model_spec import ModelSpec

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    port, command = free_port(), [Path(sys.executable).with_name("transformers"), "serve", MODEL]
    options = ["--host", "127.0.0.1", "--port", port, "--dtype", "float32", "--max-model-len", 400]
    with serving(Lab(tmp_path_factory.mktemp("serve")), command, port, *options) as url:
        yield ModelSpec(model=f"openai/{MODEL}", base_url=f"{url}/v1", retries=0)


def test_a_reply_is_parsed_counted_and_kept(calls, spec):
    prompt = 'Copy this JSON exactly: {"rationale": "good", "novelty": 4}'
    request = Request(prompt, FORMS["local_novelty"], Sampling(temperature=0, max_tokens=60))
    [outcome] = ask(calls, spec, [request], attempts=1)
    assert (outcome.status, outcome.answer and outcome.answer.values["novelty"]) == ("ok", 4), outcome
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    sent = tokenizer.apply_chat_template([{"role": "user", "content": prompt}], add_generation_prompt=True).input_ids
    assert ask(calls, spec, [request], attempts=1) == [outcome]
    assert [(spend.calls, spend.input_tokens) for spend in calls.ledger.spend("trial")] == [(1, len(sent))]


def test_a_reply_cut_off_is_tried_again_and_then_truncated(calls, spec):
    sampling = Sampling(temperature=1, max_tokens=3)
    outcomes = ask(
        calls, spec, [Request("Write a long essay.", IDEA_FORM, sampling, (n,)) for n in range(2)], attempts=2
    )
    assert [(outcome.status, outcome.attempts) for outcome in outcomes] == [("truncated", 2)] * 2


def test_a_prompt_too_long_for_the_server_is_named_so(calls, spec):
    [outcome] = ask(calls, spec, [Request("word " * 900, IDEA_FORM, Sampling(max_tokens=10))], attempts=2)
    assert outcome.status == "prompt_too_long" and "400" in outcome.detail, outcome
