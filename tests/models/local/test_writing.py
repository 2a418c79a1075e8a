import numpy as np
import pytest
import torch
from scipy.stats import chisquare

from ideatrace.models.interface import Sampling
from ideatrace.models.local.writing import Sampler

CHANCES = np.array([0.05, 0.4, 0.3, 0.15, 0.1])
LOGITS = torch.tensor(CHANCES).log().float()


@pytest.mark.parametrize(
    ("sampling", "banned", "weights"),
    [
        (Sampling(), (), CHANCES),
        (Sampling(temperature=0.5), (), CHANCES**2),
        (Sampling(top_p=0.8), (), CHANCES * [0, 1, 1, 1, 0]),
        (Sampling(), (1,), CHANCES * [1, 0, 1, 1, 1]),
    ],
)
def test_the_first_allowed_candidate_follows_the_distribution(sampling, banned, weights):
    sampler = Sampler("ab", sampling)
    drawn = [next(token for token in sampler.candidates(LOGITS) if token not in banned) for _ in range(3000)]
    counts, possible = np.bincount(drawn, minlength=5), weights > 0
    assert not counts[~possible].any()
    assert chisquare(counts[possible], 3000 * weights[possible] / weights.sum()).pvalue > 0.001


def test_at_temperature_zero_candidates_come_likeliest_first():
    assert list(Sampler("ab", Sampling(temperature=0)).candidates(LOGITS)) == [1, 2, 3, 4, 0]
