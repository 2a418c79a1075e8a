"""Our calls against the real vllm package's classes. Opt in by installing the `vllm` extra; no GPU is needed."""

import dataclasses
import inspect
import json
from types import SimpleNamespace
from unittest.mock import create_autospec

import pytest

from fakes.verdict_forms import FORMS
from ideatrace.models.interface import Request, Sampling, json_schema
from ideatrace.models.replies.idea_form import citing_form
from ideatrace.models.vllm import VllmModel, engine_arguments
from ideatrace.studies.model_spec import ModelSpec

vllm = pytest.importorskip("vllm", reason="needs the vllm extra")


def test_the_engine_takes_our_arguments(tiny_writer):
    spec = ModelSpec(model=f"vllm/{tiny_writer}", dtype="bfloat16", context_length=900, gpu_memory_utilization=0.5)
    arguments = engine_arguments(spec, "abc")
    assert len(arguments) == 10
    # LLM hands on to EngineArgs whatever it does not name itself.
    assert set(arguments) <= {field.name for field in dataclasses.fields(vllm.EngineArgs)}
    inspect.signature(vllm.LLM).bind(**arguments)


def test_requests_and_replies_pass_through_the_real_classes(tiny_writer, monkeypatch):
    from vllm.config import ModelConfig
    from vllm.v1.engine.core_client import EngineCoreClient
    from vllm.v1.engine.llm_engine import LLMEngine

    assert "self.model_config =" in inspect.getsource(vllm.LLM) and "self.llm_engine =" in inspect.getsource(vllm.LLM)
    assert "self.engine_core =" in inspect.getsource(LLMEngine) and "max_model_len" in ModelConfig.__dataclass_fields__
    engine, core = (create_autospec(kind, instance=True) for kind in (vllm.LLM, EngineCoreClient))
    engine.model_config, engine.llm_engine = SimpleNamespace(max_model_len=900), SimpleNamespace(engine_core=core)
    completion = vllm.CompletionOutput(0, "", [70, 71, 2], None, None, finish_reason="stop")
    engine.generate.return_value = [vllm.RequestOutput("0", None, [1], None, [completion], True)]
    monkeypatch.setattr(vllm, "LLM", lambda **settings: engine)

    model, kept = VllmModel(ModelSpec(model=f"vllm/{tiny_writer}"), None), {}
    model.answer({"f" * 64: Request("Hi", FORMS["quality"], Sampling(0.5, 0.9, 77))}, kept.__setitem__)
    model.close()
    [prompt], [sampling] = engine.generate.call_args.args
    assert prompt.keys() == vllm.TokensPrompt.__required_keys__
    assert (sampling.temperature, sampling.top_p, sampling.max_tokens, sampling.seed) == (0.5, 0.9, 77, 2**60 - 1)
    assert sampling.structured_outputs.json == json_schema(FORMS["quality"])
    assert (kept["f" * 64].token_ids, core.shutdown.call_count) == ((70, 71), 1)


@pytest.mark.parametrize("form", [citing_form(8), *FORMS.values()])
def test_its_grammar_engine_takes_our_schemas(form):
    from vllm.sampling_params import StructuredOutputsParams
    from vllm.v1.structured_output.backend_xgrammar import validate_xgrammar_grammar

    def validate(schema):
        validate_xgrammar_grammar(vllm.SamplingParams(structured_outputs=StructuredOutputsParams(json=schema)))

    validate(json_schema(form))
    with pytest.raises(Exception, match=r"(?i)schema|grammar"):
        validate(json.dumps({"type": "no such type"}))
