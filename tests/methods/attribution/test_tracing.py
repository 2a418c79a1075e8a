"""The evidence against a sum over every way to cut a text into passages, and the threshold against its promise."""

from itertools import pairwise, product

import numpy as np
import pytest

from ideatrace.methods.tracing import calibration_factor, standard_threshold, token_evidence, traced_parts

RARE = 1e-5


def ratio_over_all_cuts(own, others):
    gains = own / np.sqrt((np.array(others) ** 2).mean(axis=0))
    return sum(
        0.5 * np.prod([RARE if a != b else 1 - RARE for a, b in pairwise(follows)]) * gains[list(follows)].prod()
        for follows in product([False, True], repeat=len(own))
    )


@pytest.mark.parametrize("papers", [1, 2, 3, 5])
def test_the_evidence_is_the_likelihood_ratio_over_all_cuts(papers):
    log_p = -np.random.default_rng(papers).exponential(6, (papers + 1, 7))
    bare, *alone = np.exp(log_p)
    for at, evidence in enumerate(token_evidence(log_p).sum(axis=1)):
        others = sorted(alone[:at] + alone[at + 1 :], key=np.prod)
        ratio = ratio_over_all_cuts(alone[at], [bare, *others])
        if papers > 2:
            ratio = (1 - RARE) * ratio + RARE * ratio_over_all_cuts(alone[at], [bare, *others[:-1]])
        assert evidence == pytest.approx(np.log(ratio), abs=1e-9)


def text(*passages, papers=4, seed=0):
    """Each passage has 60 tokens, and every third is far likelier after the papers that it names."""
    log_p = np.random.default_rng(seed).normal(-8, 0.3, (papers + 1, 60 * len(passages)))
    for number, sources in enumerate(passages):
        log_p[list(sources), 60 * number : 60 * (number + 1) : 3] += 6
    return log_p


def traced(log_p):
    return (np.flatnonzero(token_evidence(log_p).sum(axis=1) > standard_threshold(*log_p[1:].shape)) + 1).tolist()


def test_a_text_may_have_no_source_or_several_and_a_twin_hides_none():
    assert traced(text([], [])) == []
    assert traced(text([], [3])) == [3]
    assert traced(text([1], [4], [2])) == [1, 2, 4]
    assert traced(text([2, 3])) == [2, 3]
    # What every paper foretells is the topic's, and what the bare prompt does is the model's own.
    assert traced(text([1, 2, 3, 4])) == []
    assert traced(text([0, 1], papers=1)) == []
    assert traced(text([1], papers=1)) == [1]


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_the_papers_changes_nothing(seed):
    log_p, order = text([2], [5], papers=6, seed=seed), np.random.default_rng(seed).permutation(6)
    assert token_evidence(log_p[[0, *(order + 1)]]) == pytest.approx(token_evidence(log_p)[order])


def test_a_text_without_tokens_and_one_of_impossible_tokens_have_finite_evidence():
    assert token_evidence(np.zeros((4, 0))).sum(axis=1).tolist() == [0, 0, 0]
    assert np.isfinite(token_evidence([[-60] * 500, [0] * 500, [-60] * 500, [-60] * 500])).all()


@pytest.mark.parametrize("controls", [19, 20, 38, 39, 150])
def test_at_most_one_further_control_in_twenty_passes_however_wrong_the_standard_threshold_is(controls):
    # Each of the texts in turn is the further one.
    drawn = np.random.default_rng(controls).lognormal(3, 2, controls + 1)
    passed = sum(one > calibration_factor(np.delete(drawn, at).tolist()) for at, one in enumerate(drawn))
    assert passed == (controls + 1) // 20


def test_controls_never_lower_the_threshold_and_of_a_few_none_passes():
    assert calibration_factor([]) == calibration_factor([0.1] * 100) == 1
    assert calibration_factor([2, 3, 0.1]) == 3


def test_a_traced_paper_shows_in_the_parts_that_do_their_share_and_always_in_one():
    parts = np.array([[3, 0.5, 2, -1], [0.2, 0.4, 0, 0], [3, 0, 0, 0]])
    assert traced_parts(parts, np.array([4.5, 9, 3]), 4).astype(int).tolist() == [[1, 0, 1, 0], [0, 1, 0, 0], [0] * 4]
