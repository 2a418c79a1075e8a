import copy
import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from fakes.families import VOCABULARY, tiny
from fakes.plain_passes import next_token_probabilities, plain_jsd
from ideatrace.models.attribution import leave_one_out_jsd
from ideatrace.models.local.engine.choice import Engines
from ideatrace.models.local.engine.int8 import Int8Product, obstacle_to_int8, to_int8

TOKENS = np.random.default_rng(0).integers(3, VOCABULARY, size=70).tolist()
PROMPT, RESPONSE = TOKENS[:50], TOKENS[50:]


def layers_and_inputs():
    torch.manual_seed(0)
    return [torch.nn.Linear(256, 64), torch.nn.Linear(256, 32, bias=False)], torch.randn(9, 256)


def error(found, expected):
    return float((found - expected).norm() / expected.norm())


@torch.no_grad()
def test_a_product_is_that_of_its_layers_even_with_an_outlier_or_a_row_of_zeros():
    layers, inputs = layers_and_inputs()
    inputs[1, 7], inputs[2] = 300, 0
    found, exact = Int8Product(layers)(inputs), torch.cat([layer(inputs) for layer in layers], 1)
    assert max(map(error, found, exact)) < 0.025


def test_a_row_does_not_depend_on_the_others():
    layers, inputs = layers_and_inputs()
    product, louder = Int8Product(layers), torch.cat([inputs[:1], 1000 * inputs[1:]])
    assert torch.equal(product(inputs)[0], product(louder)[0])


@torch.no_grad()
def test_only_inputs_in_two_parts_keep_a_small_difference():
    [layer, _], inputs = layers_and_inputs()
    product, moved = Int8Product([layer]), inputs + 0.01 * torch.randn_like(inputs)
    exact = layer(moved) - layer(inputs)
    assert error(product(moved, finely=True) - product(inputs, finely=True), exact) < 0.03
    assert error(product(moved) - product(inputs), exact) > 0.3


def test_sums_do_not_saturate_on_a_processor_without_vnni():
    script = """
import torch
from ideatrace.models.local.engine.int8 import Int8Product, _rotation
layer = torch.nn.Linear(64, 64, bias=False).requires_grad_(False)
worst = _rotation(64).sum(1).expand(64, 64)
layer.weight.copy_(worst)
assert torch.allclose(Int8Product([layer])(worst), layer(worst), rtol=1e-3)
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True)


@pytest.mark.parametrize("family", ["llama", "qwen2", "gemma2", "phi3", "gpt_neox"])
def test_a_model_scores_and_writes_nearly_as_in_float32_on_the_fast_path(family, caplog):
    exact = tiny(family, initializer_range=0.15)
    to_int8(model := copy.deepcopy(exact))
    ablated = [PROMPT[9:], PROMPT[:30] + PROMPT[45:]]
    [found] = leave_one_out_jsd(model, PROMPT, ablated, [RESPONSE])
    np.testing.assert_allclose(found.mean(1), plain_jsd(exact, PROMPT, ablated, RESPONSE).mean(1), rtol=0.05, atol=1e-6)
    batch = Engines(model).for_length(100).batch()
    for length in (3, 4, 9):
        rows = {"a": (PROMPT, RESPONSE[:length]), "b": (PROMPT[:20], RESPONSE[: 2 * length])}
        written = batch.advance(rows)
        assert written
        for key, logits in written.items():
            expected = next_token_probabilities(exact, [*rows[key][0], *rows[key][1]], [0])[0]
            assert np.abs(logits.softmax(-1).numpy() - np.asarray(expected)).sum() < 0.08
    assert "slower" not in caplog.text


@pytest.mark.parametrize("family", ["mixtral", "gpt2"])
def test_a_model_whose_weights_would_stay_in_float32_is_refused(family):
    assert "not in plain linear layers" in obstacle_to_int8(tiny(family))
