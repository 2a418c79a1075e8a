import numpy as np
import pytest
import torch

from fakes.families import VOCABULARY, tiny
from fakes.plain_passes import plain_jsd
from ideatrace.models import attribution
from ideatrace.models.attribution import leave_one_out_jsd
from ideatrace.models.hf import LocalModel
from ideatrace.models.interface import Request, Sampling
from ideatrace.models.local.engine.choice import Engines, NoMemoryError
from ideatrace.models.local.engine.devices import room_in_cgroups
from ideatrace.models.local.loading import load_causal_model
from ideatrace.models.replies.idea_form import IDEA_FORM
from ideatrace.studies.model_spec import ModelSpec

TOKENS = np.random.default_rng(0).integers(VOCABULARY, size=900).tolist()
PROMPT, RESPONSES = TOKENS[:400], [TOKENS[at : at + 90] for at in range(400, 850, 90)]
ABLATED = [PROMPT[:50] + PROMPT[200:], PROMPT[:300]]


def limit_rows(layer, most, error=torch.OutOfMemoryError):
    """Makes a layer run out of memory on more than `most` rows, and records the rows of each call."""
    seen = []

    def check(module, inputs):
        seen.append(inputs[0].shape[:-1].numel())
        if seen[-1] > most:
            raise error("DefaultCPUAllocator: can't allocate memory")

    layer.register_forward_pre_hook(check)
    return seen


@pytest.mark.parametrize("error", [torch.OutOfMemoryError, RuntimeError, MemoryError])
@pytest.mark.parametrize("layer", ["model.layers.1.mlp", "lm_head"])
def test_out_of_memory_halves_the_batch_and_gives_the_same_result(layer, error, caplog):
    model = tiny("llama")
    limit_rows(model.get_submodule(layer), 100, error)
    found = leave_one_out_jsd(model, PROMPT, ABLATED, RESPONSES)
    assert "half the size" in caplog.text and "slower" not in caplog.text
    for response, jsd in zip(RESPONSES, found, strict=True):
        np.testing.assert_allclose(jsd, plain_jsd(tiny("llama"), PROMPT, ABLATED, response), atol=1e-5)


def test_when_nothing_fits_the_error_says_what_to_do():
    model = tiny("llama")
    limit_rows(model.lm_head, 0)
    with pytest.raises(NoMemoryError, match="even in the smallest batches; use fewer papers"):
        leave_one_out_jsd(model, PROMPT, ABLATED, RESPONSES)


@pytest.mark.parametrize("family", ["llama", "nemotron_h"])
def test_the_setting_bounds_the_logits_held_whatever_the_vocabulary(family):
    model = tiny(family, vocab_size=30_000)
    sizes = []
    model.lm_head.register_forward_hook(lambda module, inputs, output: sizes.append(output.nbytes))
    leave_one_out_jsd(model, PROMPT[:40], [PROMPT[:30]], RESPONSES, memory_gb=0.1)
    assert sum(sizes) > 0.1e9 and max(sizes) < 0.1e9 / 64


def test_writing_goes_on_after_running_out_and_no_reply_changes(tiny_writer, caplog):
    spec, sampling = ModelSpec(model=f"hf/{tiny_writer}"), Sampling(temperature=1, sentences=1, field_tokens=99)
    requests = {f"{n:x}": Request("Propose an idea.", IDEA_FORM, sampling) for n in range(12)}
    roomy, cramped, loaded = [], [], load_causal_model(spec, None)
    LocalModel(spec, None, loaded).answer(requests, lambda *result: roomy.append(result))
    limit_rows(loaded[0].lm_head, 8)
    LocalModel(spec, None, loaded).answer(requests, lambda *result: cramped.append(result))
    assert "half the size" in caplog.text and len(cramped) == 12 and dict(cramped) == dict(roomy)


def test_a_response_whose_states_exceed_the_budget_is_scored_one_ablation_at_a_time(monkeypatch):
    held, compare = [], attribution._compare
    monkeypatch.setattr(attribution, "_compare", lambda *given: held.append(len(given[2])) or compare(*given))
    [found] = leave_one_out_jsd(tiny("llama"), PROMPT, ABLATED, RESPONSES[:1], memory_gb=0.0003)
    assert held == [1, 1]
    np.testing.assert_allclose(found, plain_jsd(tiny("llama"), PROMPT, ABLATED, RESPONSES[0]), atol=1e-5)


def test_a_batch_that_was_halved_once_shrinks_no_further(monkeypatch):
    tokens, compare, engines = [], attribution._compare, Engines(tiny("llama"))
    monkeypatch.setattr(attribution, "_compare", lambda *given: tokens.append(len(given[1])) or compare(*given))
    engines.budget.halve()
    attribution.leave_one_out_on(engines, [1, 2], [[1]], [[3]] * 20)
    assert tokens == [10, 10]


def test_a_jobs_memory_limit_counts_and_its_page_cache_does_not(tmp_path):
    assert list(room_in_cgroups(tmp_path)) == []
    files = {"proc/self/cgroup": "0::/job/step\n", "sys/fs/cgroup/job/step/memory.max": "max\n"}
    files |= {"sys/fs/cgroup/job/memory.max": "1000\n", "sys/fs/cgroup/job/memory.stat": "anon 300\nfile 600\n"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(room_in_cgroups(tmp_path)) == [700]
