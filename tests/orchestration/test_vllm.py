"""A study on the `vllm` provider, with a stand-in for its engine."""

import sys

import pytest

from fakes import vllm_engine
from fakes.lab import served_study
from ideatrace.models import hf

pytestmark = pytest.mark.no_report


def test_vllm_writes_and_judges_and_is_gone_before_its_own_tokens_are_attributed(lab, server, tiny_writer, monkeypatch):
    engines, load = vllm_engine.install(monkeypatch), hf.load_causal_model
    running_at_load = []

    def watched(*arguments):
        running_at_load.append([engine.running for engine in engines])
        return load(*arguments)

    monkeypatch.setattr(hf, "load_causal_model", watched)
    model = {"model": f"vllm/{tiny_writer}", "label": "fast", "tensor_parallel_size": 2, "batch_size": 5}
    judging = {"judges": [model], "metrics": ["quality"], "max_tokens": 500}
    ideas = {"per_set": 2, "max_tokens": 900}
    lab.run(served_study(server, generators=[model], ideas=ideas, attribution={}, judging=judging))

    assert running_at_load and not any(map(any, running_at_load)) and not any(engine.running for engine in engines)
    assert (engines[0].settings["tensor_parallel_size"], engines[0].settings["enable_prefix_caching"]) == (2, True)
    assert [len(batch) for batch in engines[0].batches[:2]] == [5, 3]
    sent = [sampling for batch in engines[0].batches[:2] for _, sampling in batch]
    assert len({sampling.seed for sampling in sent}) == 8 and {sampling.max_tokens for sampling in sent} == {900}
    assert sent[0].structured_outputs.json["required"][-1] == "validation"
    assert lab.value("select count(score) from judge_scores where metric = 'quality'") == 8
    assert lab.rows("select distinct scorer, proxy, length(text) from token_attributions") == [("fast", False, 1)]


def test_a_prompt_too_long_and_a_reply_cut_off_are_rows(lab, server, tiny_writer, monkeypatch):
    vllm_engine.install(monkeypatch)
    model = {"model": f"vllm/{tiny_writer}", "context_length": 330, "max_tokens": 30}
    ended = lab.command("run", lab.write(served_study(server, generators=[model])))
    assert ended.code == 1 and "exceed the 330-token context" in ended.err
    statuses = lab.rows("select distinct strategy, status from ideas order by 1")
    assert statuses == [("none", "truncated"), ("semantic", "prompt_too_long")]


def test_a_context_longer_than_the_memory_is_fitted_to_it(lab, server, tiny_writer, monkeypatch):
    vllm_engine.install(monkeypatch)
    monkeypatch.setattr(vllm_engine.Engine, "fitting", 330)
    model = {"model": f"vllm/{tiny_writer}", "max_tokens": 30}
    ended = lab.command("run", lab.write(served_study(server, generators=[model])))
    assert "exceed the 330-token context" in ended.err
    assert lab.value("select count(*) from ideas where status = 'truncated'") == 4


def test_without_the_extra_the_error_says_what_to_install(lab, server, tiny_writer, monkeypatch):
    monkeypatch.setitem(sys.modules, "vllm", None)
    ended = lab.command("run", lab.write(served_study(server, generators=[f"vllm/{tiny_writer}"])))
    assert ended.code == 1 and "needs ideatrace's `vllm` extra" in ended.err
