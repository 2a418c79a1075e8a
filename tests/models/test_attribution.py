import math

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from fakes.plain_passes import next_token_probabilities, plain_jsd
from ideatrace.models.attribution import jensen_shannon, leave_one_out_jsd, log_probabilities
from ideatrace.models.local.engine.choice import Engines

VOCABULARY = 300


@pytest.fixture(scope="module")
def model():
    torch.manual_seed(0)
    # Wide enough for its linear layers to be packed.
    sizes = {"hidden_size": 256, "intermediate_size": 256, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.LlamaConfig(vocab_size=VOCABULARY, num_hidden_layers=2, initializer_range=0.08, **sizes)
    return transformers.LlamaForCausalLM(config).eval()


def tokens(count, seed):
    return np.random.default_rng(seed).integers(VOCABULARY, size=count).tolist()


def test_eight_papers_agree_with_nine_plain_passes(model):
    head, *papers, tail = (tokens(count, seed) for seed, count in enumerate([20, 90, 60, 150, 80, 1, 70, 99, 64, 9]))
    prompt = [*head, *(token for paper in papers for token in paper), *tail]
    ablated = [[*head, *(t for paper in papers if paper is not gone for t in paper), *tail] for gone in papers]
    responses = [tokens(count, 50 + count) for count in (1, 40, 130)]
    for response, found in zip(responses, leave_one_out_jsd(model, prompt, ablated, responses), strict=True):
        expected = plain_jsd(model, prompt, ablated, response)
        assert (found.dtype, found.shape) == (torch.float32, (8, len(response)))
        assert expected.mean() > 0.01
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("memory_gb", [2, 0.001])
def test_log_probabilities_agree_with_plain_passes(model, memory_gb):
    prompts, responses = [tokens(1, 0), tokens(90, 1), tokens(200, 1)], [tokens(n, 9 + n) for n in (130, 0, 1, 40)]
    for response, found in zip(
        responses, log_probabilities(Engines(model, memory_gb), prompts, responses), strict=True
    ):
        passes = (next_token_probabilities(model, prompt, response) for prompt in prompts)
        np.testing.assert_allclose(found, np.log([p[range(len(response)), response] for p in passes]), atol=1e-4)


def short(least):
    """Few distinct tokens, so that prompts often are prefixes or copies of each other."""
    return st.lists(st.integers(0, 2), min_size=least, max_size=5)


@given(short(1), st.lists(short(1), min_size=1, max_size=3), st.lists(short(1), min_size=1, max_size=3))
def test_any_prompts_agree_with_plain_passes(model, prompt, ablated, responses):
    for response, found in zip(responses, leave_one_out_jsd(model, prompt, ablated, responses), strict=True):
        np.testing.assert_allclose(found, plain_jsd(model, prompt, ablated, response), atol=1e-5)


def test_nothing_to_score_gives_empty_tensors(model):
    assert leave_one_out_jsd(model, [1, 2], [[1]], []) == []
    assert [found.shape for found in leave_one_out_jsd(model, [1, 2], [[1]], [[], [3]])] == [(1, 0), (1, 1)]
    assert leave_one_out_jsd(model, [1, 2], [], [[3, 4]])[0].shape == (0, 2)


@pytest.mark.parametrize(("prompt", "message"), [([], "at least one token"), ([VOCABULARY], "outside the model's")])
def test_an_impossible_prompt_is_refused(model, prompt, message):
    with pytest.raises(ValueError, match=message):
        leave_one_out_jsd(model, prompt, [[1]], [[2]])


def test_the_model_is_left_as_it_was_found_even_after_a_failure():
    config = transformers.GPT2Config(vocab_size=VOCABULARY, n_embd=256, n_layer=1, n_head=2, n_positions=32)
    model = transformers.GPT2LMHeadModel(config).train()

    def state():
        attributes = [(module.training, sorted(vars(module))) for module in model.modules()]
        weights = [(p.data_ptr(), p.requires_grad, p.sum().item()) for p in model.parameters()]
        return attributes, weights, model.config.to_dict(), model.config._attn_implementation, torch.is_grad_enabled()

    before = state()
    [found] = leave_one_out_jsd(model, [1, 2, 3], [[1, 3]], [[4, 5]])
    with pytest.raises(IndexError):
        leave_one_out_jsd(model, [1] * 40, [[1]], [[4, 5]])
    assert state() == before
    np.testing.assert_allclose(found, plain_jsd(model.eval(), [1, 2, 3], [[1, 3]], [4, 5]), atol=1e-6)


def test_the_divergence_of_cases_worked_by_hand():
    sure = torch.tensor([[0.999, 0.001], [1, 0], [0.3, 0.7]]).log()
    other = torch.tensor([[0.001, 0.999], [0, 1], [0.3, 0.7]]).log()
    mirrored, disjoint, same = jensen_shannon(sure, [other])[0].tolist()
    assert (mirrored, disjoint, same) == pytest.approx((0.68524, math.log(2), 0), abs=1e-5)
    assert disjoint <= math.log(2)
