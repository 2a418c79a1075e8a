import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from fakes.families import VOCABULARY, tiny
from fakes.plain_passes import plain_jsd
from ideatrace.models.attribution import leave_one_out_on
from ideatrace.models.local.engine import shared_prefix
from ideatrace.models.local.engine.choice import Engines
from ideatrace.models.local.engine.devices import in_lanes

TOKENS = np.random.default_rng(0).integers(VOCABULARY, size=260).tolist()
PROMPT, RESPONSES = TOKENS[:200], [TOKENS[200:230], TOKENS[230:]]
ABLATED = [PROMPT[:20] + PROMPT[90:], PROMPT[:90] + PROMPT[150:]]


def test_lanes_run_together_on_half_of_the_threads_and_give_them_back():
    gate = threading.Barrier(2, timeout=20)
    assert in_lanes(2, lambda item: (item, gate.wait() >= 0, torch.get_num_threads()), "ab") == [
        ("a", True, 1),
        ("b", True, 1),
    ]
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == 2


@pytest.mark.parametrize("failing", [0, 3, 10])
@pytest.mark.parametrize("error", [torch.OutOfMemoryError, ZeroDivisionError])
def test_a_failure_in_one_lane_leaves_the_other_not_waiting_and_the_model_as_it_was(failing, error, monkeypatch):
    model = tiny("llama")
    engines, count, causal = Engines(model), itertools.count(), shared_prefix._causal
    engines.budget.halvings = 4
    assert engines.budget.lanes == 2 and engines.hindrance(300) is None

    def faulty(*arguments):
        if next(count) == failing:
            raise error
        return causal(*arguments)

    monkeypatch.setattr(shared_prefix, "_causal", faulty)
    if error is ZeroDivisionError:
        with pytest.raises(error):
            leave_one_out_on(engines, PROMPT, ABLATED, RESPONSES)
    for response, found in zip(RESPONSES, leave_one_out_on(engines, PROMPT, ABLATED, RESPONSES), strict=True):
        assert not found.requires_grad
        np.testing.assert_allclose(found, plain_jsd(model, PROMPT, ABLATED, response), atol=1e-5)
    assert model.config._attn_implementation == "eager"


def test_a_model_with_hooks_keeps_to_one_lane():
    model = tiny("llama")
    model.lm_head.register_forward_hook(lambda *_: None)
    assert Engines(model).budget.lanes == 1
