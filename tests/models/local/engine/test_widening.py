import numpy as np
import pytest
import torch

from fakes.families import SETTINGS, VOCABULARY, rounded
from fakes.plain_passes import plain_jsd
from ideatrace.models.attribution import leave_one_out_jsd
from ideatrace.models.hf import LocalModel
from ideatrace.models.interface import Response
from ideatrace.models.local.engine.widening import wide_product
from ideatrace.models.local.loading import load_causal_model
from ideatrace.studies.model_spec import ModelSpec

TOKENS = np.random.default_rng(0).integers(3, VOCABULARY, size=70).tolist()
PROMPT, RESPONSE = TOKENS[:50], TOKENS[50:]
ABLATED = [PROMPT[9:], PROMPT[:30] + PROMPT[45:]]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_a_product_keeps_sixteen_bits_of_its_inputs(dtype):
    inputs, weight = torch.randn(2, 64, 64, generator=torch.Generator().manual_seed(0))
    exact = inputs.double() @ weight.to(dtype).double()
    assert (wide_product(inputs, weight.to(dtype)) - exact).norm() < 2**-16 * exact.norm()


@pytest.mark.parametrize("family", SETTINGS)
def test_bfloat16_weights_score_as_float32_ones_and_are_left_as_they_were(family, caplog):
    model = rounded(family, torch.bfloat16)
    [found] = leave_one_out_jsd(model, PROMPT, ABLATED, [RESPONSE])
    assert {parameter.dtype for parameter in model.parameters()} == {torch.bfloat16}
    assert ("slower" in caplog.text) == (family in ("nemotron_h", "mamba2", "bloom"))
    np.testing.assert_allclose(found, plain_jsd(model.float(), PROMPT, ABLATED, RESPONSE), atol=1e-4)


@pytest.mark.parametrize("measure", ["divergence", "likelihood"])
def test_the_provider_widens_both_measures(tiny_writer, measure):
    spec = ModelSpec(model=f"hf/{tiny_writer}", dtype="bfloat16")
    model, tokenizer = load_causal_model(spec, None)
    asked = "Propose an idea on images.", ["Propose an idea."], [Response("Attention to images.")], None, measure
    [half] = LocalModel(spec, None, (model, tokenizer)).attribute(*asked)
    [full] = LocalModel(spec, None, (model.float(), tokenizer)).attribute(*asked)
    assert (half.dtype, full.dtype) == ("bfloat16", "float32")
    np.testing.assert_allclose(half.values, full.values, atol=5e-4)


def test_a_model_that_takes_only_its_own_precision_is_scored_in_that(caplog):
    model = rounded("llama", torch.bfloat16)
    halves = torch.ones(32, 32, dtype=torch.bfloat16)
    model.model.norm.register_forward_hook(lambda module, inputs, output: output + 0 * output[0].mm(halves))
    [found] = leave_one_out_jsd(model, PROMPT, ABLATED, [RESPONSE])
    assert "scoring in half precision" in caplog.text
    np.testing.assert_allclose(found.mean(1), plain_jsd(model, PROMPT, ABLATED, RESPONSE).mean(1), atol=0.01)
