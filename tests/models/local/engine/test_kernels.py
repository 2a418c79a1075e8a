import pytest
import torch

from ideatrace.models.local.engine import kernels
from ideatrace.models.local.engine.kernels import AttentionRule, attend, attend_by_matmul, attend_fused, hiding

QUERY, KEY, VALUE = torch.randn(3, 2, 3, 37, 8, generator=torch.Generator().manual_seed(0))
VISIBLE = torch.ones(37, 37, dtype=torch.bool).tril().triu(-4)


@pytest.mark.parametrize("kernel", [attend, attend_by_matmul])
@pytest.mark.parametrize("how", [{}, {"causal": True}, {"mask": hiding(VISIBLE, torch.float32)}])
def test_a_kernel_equals_the_definition_even_a_few_scores_at_a_time(kernel, how, monkeypatch):
    monkeypatch.setattr(kernels, "_MOST_SCORES", 1000)
    seen = VISIBLE if "mask" in how else torch.ones_like(VISIBLE).tril(0 if how else 37)
    scores = (0.3 * QUERY @ KEY.mT).masked_fill(~seen, -torch.inf)
    output, total = kernel(QUERY, KEY, VALUE, AttentionRule(0.3), **how)
    torch.testing.assert_close((output, total), (scores.softmax(-1) @ VALUE, scores.logsumexp(-1)))


def test_the_cuda_kernel_takes_our_arguments_and_its_padding_is_cut():
    """Shapes only: the meta device runs the operator's checks without a GPU."""
    query = torch.empty(2, 3, 37, 8, device="meta", dtype=torch.bfloat16)
    output, total = attend_fused(query, query, query, AttentionRule(0.3), causal=True)
    assert (output.shape, total.shape, output.dtype) == (query.shape, (2, 3, 37), torch.float32)


def test_a_fused_kernel_that_cannot_run_is_not_used():
    assert not kernels.fuses(torch.device("cpu"), torch.float32, 8)
