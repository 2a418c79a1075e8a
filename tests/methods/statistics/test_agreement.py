from itertools import combinations

import numpy as np
import pandas as pd
import pingouin
import polars as pl
import pytest
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import cohen_kappa_score, f1_score, mean_absolute_error

from ideatrace.methods.statistics.agreement import Units, agreement, macro_f1, mean, mean_of_pairs


def items(scores):
    return Units.of(None, np.arange(len(scores)))


def values(scores):
    scores = np.asarray(scores, dtype=float)
    return {name: measured.value for name, measured in agreement(scores, items(scores)).items()}


def assert_matches_oracles(scores, steps=1):
    """`steps` are the levels to a point."""
    found, pairs = values(scores), list(combinations(scores.T, 2))
    long = pd.DataFrame(scores).reset_index().melt("index")
    icc = pingouin.intraclass_corr(long, targets="index", raters="variable", ratings="value")["ICC"]
    assert [found["icc_a1"], found["icc_c1"]] == pytest.approx([icc[1], icc[2]], abs=1e-9)
    assert found["spearman"] == pytest.approx(np.mean([stats.spearmanr(*pair).statistic for pair in pairs]))
    assert found["mae"] == pytest.approx(np.mean([mean_absolute_error(*pair) for pair in pairs]))
    if len(pairs) == 1:
        levels = (scores.T * steps).astype(int)
        assert found["kappa"] == pytest.approx(cohen_kappa_score(*levels, labels=range(41), weights="quadratic"))
        rounded = np.floor(scores.T + 0.5)
        assert macro_f1(*scores.T, items(scores), 10).value == pytest.approx(f1_score(*rounded, average="macro"))


@pytest.mark.parametrize(("raters", "steps"), [(2, 1), (2, 4), (3, 1), (5, 4)])
def test_statistics_match_pingouin_and_scikit_learn(raters, steps):
    rng = np.random.default_rng(raters + steps)
    scores = rng.normal(5, 1.5, (60, 1)) + rng.normal(0, 1, (60, raters)) + np.linspace(-1, 1, raters)
    assert_matches_oracles(np.clip((scores * steps).round() / steps, 1, 10), steps)


def test_statistics_match_them_on_real_ratings(shared_data):
    moose = pl.read_parquet(shared_data / "human_ratings/moose/hypotheses.parquet").drop_nulls()
    for name in ("validness", "novelty", "helpfulness"):
        assert_matches_oracles(moose.select(name, f"{name}_second_rater").to_numpy().astype(float))
    reviews = pl.read_parquet(shared_data / "human_ratings/ai_researcher/ideation_reviews.parquet")
    for name in ("novelty_score", "overall_score"):
        given = reviews.group_by("idea_id", maintain_order=True).agg(name)[name].to_list()
        for raters in (2, 3):
            assert_matches_oracles(np.array([own[:raters] for own in given if len(own) >= raters], dtype=float))


def test_kappa_keeps_the_distance_across_an_unused_level():
    # The mean squared distance is 9/4 as rated, and 96/16 over all pairings. Renumbering 5 as 3 would lose that.
    assert values([[1, 1], [2, 2], [5, 2], [5, 5]])["kappa"] == pytest.approx(1 - (9 / 4) / (96 / 16))


def test_kappa_of_continuous_scores_and_many_raters_is_one_minus_observed_over_expected():
    scores = np.random.default_rng(0).uniform(1, 5, (30, 1)) + np.random.default_rng(1).uniform(0, 2, (30, 3))
    pairs = list(combinations(scores.T, 2))
    observed = sum(((x - y) ** 2).mean() for x, y in pairs)
    expected = sum(((x[:, None] - y) ** 2).mean() for x, y in pairs)
    assert values(scores)["kappa"] == pytest.approx(1 - observed / expected)


def test_what_is_undefined_has_a_reason_and_no_number():
    for scores, reason in (([[3.3, 3.3]] * 7, "do not vary"), ([[1, 2], [2, 3]], "fewer than three")):
        found = agreement(np.array(scores, dtype=float), items(scores))
        assert all(found[name].value is None and reason in found[name].reason for name in found if name != "mae")
    flat = np.array([[3.0, 1], [3, 2], [3, 5], [3, 4]])
    assert values(flat) == {"kappa": 0, "icc_a1": 0, "icc_c1": 0, "spearman": None, "mae": 1.5}
    perfect = agreement(flat[:, [1, 1]], items(flat))["kappa"]
    assert (perfect.value, perfect.low, perfect.reason) == (1, None, "the same without any one item")


def test_the_interval_is_students_on_leaving_out_each_topic():
    rng = np.random.default_rng(0)
    topics = rng.integers(0, 6, 90)
    scores = (rng.normal(5, 1, (90, 1)) + rng.normal(0, 1, (90, 2))).round()
    for name, found in agreement(scores, Units.of(topics, np.arange(90))).items():
        partial = [values(scores[topics != topic])[name] for topic in range(6)]
        margin = stats.t.ppf(0.975, 9 / 4) * np.sqrt(5 * np.var(partial))
        ends = (
            np.tanh(np.arctanh(found.value) + np.array([-1, 1]) * margin / (1 - found.value**2))
            if name != "mae"
            else found.value * np.exp(np.array([-margin, margin]) / found.value)
        )
        assert [found.low, found.high] == pytest.approx(ends)
        if name != "mae":
            ratio = np.arctanh(found.value) * (1 - found.value**2) / np.sqrt(5 * np.var(partial))
            assert found.p == pytest.approx(2 * stats.t.sf(ratio, 9 / 4))
        assert (found.boot_low is None) == (name in ("mae", "spearman"))


def test_two_topics_give_no_interval_however_many_ideas_they_have():
    scores = np.random.default_rng(0).integers(1, 6, (90, 2)).astype(float)
    found = agreement(scores, Units.of(np.arange(90) % 2, np.arange(90))).values()
    assert {(one.value is None, one.low, one.reason) for one in found} == {(False, None, "fewer than three topics")}


def test_a_share_has_students_interval_and_test_on_the_logits_scale():
    hits = np.array([1.0, 0, 1, 1, 0, 0, 1, 0, 1, 1, 0, 1])
    found, student = mean(hits, items(hits), chance=0.25), stats.t(15 / 4, logit(7 / 12), stats.sem(hits) / hits.var())
    expected = *expit(student.interval(0.95)), 2 * student.cdf(logit(0.25))
    assert (found.low, found.high, found.p) == pytest.approx(expected)


def test_macro_f1_has_an_interval_only_where_every_level_is_common():
    labels, predicted = np.random.default_rng(0).integers(1, 4, (2, 90)).astype(float)
    assert macro_f1(labels, predicted, items(labels), 3).low is not None
    labels[0] = 4
    assert "fewer than 30 times" in macro_f1(labels, predicted, items(labels), 4).reason


def test_pairs_weigh_what_they_share():
    scores = np.random.default_rng(0).integers(1, 6, (30, 3)).astype(float)
    scores[:10, 2] = scores[10:, 0] = np.nan
    expected = (10 * values(scores[:10, :2])["kappa"] + 20 * values(scores[10:, 1:])["kappa"]) / 30
    assert mean_of_pairs(scores, items(scores))["kappa"].value == pytest.approx(expected)
