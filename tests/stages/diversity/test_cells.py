"""The analysis tables that Python builds, against SciPy, scikit-learn and cases worked by hand."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.spatial.distance import cosine
from sklearn.decomposition import PCA

from fakes.intervals import correlation, t_interval
from fakes.study_tables import Analysed, analysed, and_pooled, by, idea, mean


@pytest.fixture(params=["rough", "sparse"])
def study(request):
    return analysed(request.param)


def test_pairs_stay_inside_a_group_and_include_top_ups(study):
    rows = sorted(study.about_ideas("idea_embeddings"), key=lambda row: row["sample"])
    expected = {
        (one["idea_id"], other["idea_id"], embedder, view): {"distance": cosine(one["embedding"], other["embedding"])}
        for (_, _, embedder, view), group in by(rows, "generator", "set_id", "embedder", "view").items()
        for one, other in combinations(group, 2)
    }
    study.assert_holds("pair_distances", expected)


def test_two_embedders_are_measured_apart():
    vectors = {"flat": ([1, 0], [0, 1]), "deep": ([0, 0, 1], [0, 0, -1])}
    rows = [
        {"idea_id": name, "embedder": embedder, "view": "full", "embedding": vector}
        for embedder, pair in vectors.items()
        for name, vector in zip("ab", pair, strict=True)
    ]
    cells = Analysed({"ideas": [idea("a"), idea("b", sample=2)], "idea_embeddings": rows})["diversity"]
    found = cells.filter(view="full").select("embedder", "within_set", "overall").rows()
    assert found == [("deep", 2, 2), ("flat", 1, 1)]


def test_a_topics_ideas_share_one_plane_without_top_ups(study):
    rows = [row for row in study.about_ideas("idea_embeddings") if row["view"] == "full" and not row["top_up"]]
    mapped = {row["idea_id"]: row for row in study.rows("idea_map")}
    assert mapped.keys() == {row["idea_id"] for row in rows}
    for topic in by(rows, "topic").values():
        oracle = PCA(2, svd_solver="full")
        expected = oracle.fit_transform([row["embedding"] for row in topic])
        found = np.array([[mapped[row["idea_id"]][n] for n in ("x", "y", "x_variance", "y_variance")] for row in topic])
        assert found[:, :2] == pytest.approx(expected * np.sign(expected[0] * found[0, :2]), abs=1e-5)
        assert found[0, 2:] == pytest.approx(oracle.explained_variance_ratio_, abs=1e-6)


@pytest.mark.parametrize(
    ("kind", "labels"), [("diversity", ("embedder", "view", "measure")), ("score", ("judge", "metric"))]
)
def test_an_effect_is_a_paired_t_test_over_topics(study, kind, labels):
    rows = and_pooled([row | {"author": row["generator"]} for row in study.rows(f"{kind}_contrasts")], "generator")
    expected = {}
    for key, cells in by(rows, "generator", "strategy", *labels).items():
        paired = [cell for cell in cells if None not in (cell["value"], cell["baseline"])]
        topics = by(paired, "topic").values()
        values, baselines = ([mean(cell[side] for cell in topic) for topic in topics] for side in ("value", "baseline"))
        low = high = None
        if len(topics) >= 3 and np.ptp(np.subtract(values, baselines)) > 1e-9:
            low, high = t_interval(np.subtract(values, baselines)).values()
        expected[key] = {
            "topics": len(topics),
            "generators": len(by(paired, "author")),
            "cells": len(paired),
            "cells_left_out": len(cells) - len(paired),
            "ideas": sum(cell["ideas"] for cell in paired),
            "baseline_ideas": sum(cell["baseline_ideas"] for cell in paired),
            "value": mean(values),
            "baseline": mean(baselines),
            "effect": mean(values) - mean(baselines) if paired else None,
            "relative": mean(values) / mean(baselines) - 1 if paired else None,
            "low": low,
            "high": high,
        }
    assert {row["low"] is None for row in expected.values()} == {True, False}
    study.assert_holds(f"{kind}_effects", expected)
    assert all((row["reason"] is None) == (row["low"] is not None) for row in study.rows(f"{kind}_effects"))


def pooled_effect(*cells):
    same = {"strategy": "chain", "embedder": "e", "view": "full", "measure": "overall", "ideas": 5, "baseline_ideas": 5}
    rows = [
        same
        | {"generator": generator, "topic": topic, "value": value, "baseline": baseline}
        | {"difference": None if baseline is None else value - baseline}
        for generator, topic, value, baseline in cells
    ]
    effects = Analysed({"diversity_contrasts": rows})["diversity_effects"]
    return effects.filter(pl.col("generator").is_null()).select("topics", "effect", "relative", "reason").row(0)


def test_a_topic_with_more_generators_weighs_no_more_and_an_unpaired_cell_not_at_all():
    found = pooled_effect(("a", "s", 0.3, 0.2), ("b", "s", 0.5, 0.2), ("a", "t", 0.6, 0.6), ("b", "t", 1.9, None))
    assert found == pytest.approx((2, 0.1, 0.25, "fewer than three topics"))


def test_a_baseline_of_zero_has_no_relative_effect():
    assert pooled_effect(("a", "t", 0.25, 0.0))[1:3] == (0.25, None)


def test_variation_is_correlated_with_diversity_as_it_is_and_within_cells():
    study, expected = analysed("rough"), {}
    rows = [row | {"author": row["generator"]} for row in study.rows("source_variation")]
    for key, groups in by(and_pooled(rows, "generator", "scorer"), "generator", "scorer", "proxy", "embedder").items():
        measured = [group for group in groups if group["pairs"]]
        cells = [
            np.array([[group["variation"], group["diversity"]] for group in cell])
            for cell in by(measured, "author", "topic", "strategy").values()
        ]
        counts = {"groups": len(measured), "left_out": len(groups) - len(measured), "cells": len(cells)}
        columns = [[group[name] for group in measured] for name in ("variation", "diversity", "topic")]
        counts["topics"] = len(set(columns[2]))
        expected[*key, False] = counts | {"r": stats.pearsonr(*columns[:2]).statistic}
        if counts["topics"] > 3:
            expected[*key, False] |= correlation(*columns)
        within = np.vstack([cell - cell.mean(axis=0) for cell in cells])
        expected[*key, True] = counts | {
            "r": stats.pearsonr(*within.T).statistic if len(within) > len(cells) + 1 else None
        }
    study.assert_holds("variation_correlations", expected)
