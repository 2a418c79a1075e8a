"""Distances and directions against SciPy, statsmodels and plain loops."""

from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy.spatial.distance import cosine, pdist

from fakes.inference_rows import SIZE, add_distances, embedded_study, vectors_of
from fakes.intervals import correlation, t_interval, t_test
from fakes.lab import served_study
from fakes.openai_server import bag_of_words
from fakes.study_tables import ROUGH, Analysed, and_pooled, by, frame, idea, mean, synthesize
from ideatrace.models.embedding import fill_embeddings
from ideatrace.stages.diversity.distances import compare_directions, measure_ideas, plan_distances
from ideatrace.stages.literature.pools import paper_texts
from ideatrace.studies.schema import Study

FAMILIES = {"hf/large": "open", "hf/small": "open"}


@pytest.fixture(scope="module")
def tables():
    return synthesize(replace(ROUGH, sets=3, attribution=False, judges={}))


@pytest.fixture
def study(tables, server, calls):
    return Analysed(add_distances(tables, embedded_study(server), calls, FAMILIES))


def papers_of(study):
    texts = {row["paper_id"]: f"{row['title']} {row['abstract']}" for row in study.rows("papers")}
    return {
        name: np.array([unit(bag_of_words(texts[row["paper_id"]], SIZE)) for row in rows])
        for (name,), rows in by(study.rows("literature_sets"), "set_id").items()
    }


def unit(vector):
    return vector / np.linalg.norm(vector)


def headline(study):
    return [row for row in study.about_ideas("idea_embeddings") if row["view"] == "full" and not row["top_up"]]


def over_families(rows, value, family=lambda row: FAMILIES.get(row["author"], row["author"])):
    groups = by([row | {"family": family(row)} for row in rows], "family").values()
    return mean(mean(row[value] for row in group) for group in groups)


def close(found, expected):
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_each_idea_is_measured_against_its_own_papers_and_a_failure_is_counted(study):
    papers, vectors = papers_of(study), {row["idea_id"]: row["embedding"] for row in headline(study)}
    asked = [row for row in study.rows("ideas") if row["strategy"] != "none" and not row["top_up"]]
    found = {row["idea_id"]: row for row in study.rows("idea_distances")}
    assert found.keys() == {row["idea_id"] for row in asked}
    for row in asked:
        expected = dict.fromkeys(("centroid", "nearest", "mean"))
        if vector := vectors.get(row["idea_id"]):
            each = [cosine(vector, paper) for paper in papers[row["set_id"]]]
            centre = cosine(vector, papers[row["set_id"]].mean(axis=0))
            expected = {"centroid": centre, "nearest": min(each), "mean": mean(each)}
        close(found[row["idea_id"]], expected)

    own = [row for row in found.values() if row["strategy"] == "chain"]
    cells = [
        {"author": generator, "topic": topic, "value": mean(row["nearest"] for row in rows)}
        for (generator, topic), rows in by(own, "generator", "topic").items()
    ]
    topics = [over_families(rows, "value") for rows in by(cells, "topic").values()]
    [pooled] = (
        study["strategy_distances"]
        .filter(pl.col("generator").is_null(), strategy="chain", measure="nearest")
        .to_dicts()
    )
    lost = sum(row["nearest"] is None for row in own)
    counts = {"ideas": len(own) - lost, "left_out": lost, "value": mean(topics)}
    close(pooled, counts | t_interval(topics))


def test_separation_is_correlated_with_diversity_once_per_topic_and_strategy(study):
    papers, cells = papers_of(study), []
    diversity = by(study["diversity"].filter(view="full").to_dicts(), "generator", "topic", "strategy")
    for key, rows in by(
        [row for row in headline(study) if row["strategy"] != "none"], "generator", "topic", "strategy"
    ).items():
        [cell], centroids = diversity[key], [papers[name].mean(axis=0) for (name,) in by(rows, "set_id")]
        if len(centroids) > 1 and cell["within_set"] is not None:
            figures = {"separation": pdist(centroids, "cosine").mean(), "gap": cell["overall"] - cell["within_set"]}
            cells.append(cell | figures | {"author": key[0]})
    points = pl.DataFrame(
        {"topic": topic, "strategy": strategy} | {name: over_families(rows, name) for name in ("separation", "gap")}
        for (topic, strategy), rows in by(cells, "topic", "strategy").items()
    ).to_pandas()
    found = study["separation_correlations"].filter(pl.col("generator").is_null(), measure="gap")
    both = points["separation"], points["gap"], points["topic"]
    close(found.row(0, named=True), {"points": 8, "topics": 4} | correlation(*both))
    fit = smf.ols("gap ~ separation + topic + strategy", points).fit()
    r = fit.tvalues["separation"] / np.hypot(fit.tvalues["separation"], fit.df_resid**0.5)
    assert found["r"][1] == pytest.approx(r, abs=1e-4)
    close(found.row(1, named=True), correlation(*both, points["topic"], points["strategy"]))


def test_directions_are_compared_for_the_sets_that_both_generators_have(study):
    def means(rows, *columns):
        return {key: np.mean([row["embedding"] for row in own], axis=0) for key, own in by(rows, *columns).items()}

    origins = means([row for row in headline(study) if row["strategy"] == "none"], "generator", "topic")
    groups, cells = means(headline(study), "generator", "set_id"), []
    for (topic, strategy), sets in by(study.rows("literature_sets"), "topic", "strategy").items():
        for pair in combinations(ROUGH.generators[:3], 2):
            shared = [name for (name,) in by(sets, "set_id") if all((one, name) in groups for one in pair)]
            one, other = ([groups[g, name] - origins[g, topic] for name in shared] for g in pair)
            same = mean(1 - cosine(*both) for both in zip(one, other, strict=True))
            different = mean(1 - cosine(one[i], other[j]) for i, j in permutations(range(len(shared)), 2))
            cells.append({"pair": pair, "topic": topic, "strategy": strategy, "same": same, "different": different})
    found = study["set_directions"]
    for (pair, strategy), rows in by(and_pooled(cells, "pair"), "pair", "strategy").items():
        topics = by([c for c in cells if c["strategy"] == strategy and pair in (None, c["pair"])], "topic").values()
        same, different = (
            [over_families(topic, side, lambda row: "openai/closed" in row["pair"]) for topic in topics]
            for side in ("same", "different")
        )
        first, second = pair or (None, None)
        where = pl.col("generator").eq_missing(first), pl.col("other_generator").eq_missing(second)
        [row] = found.filter(*where, strategy=strategy).to_dicts()
        close(row, {"same_set": mean(same), "different_sets": mean(different), "cells": len(rows)})
        assert row["p"] == pytest.approx(t_test(np.subtract(same, different)), rel=1e-3)
    down = found.filter(generator="hf/large", other_generator="openai/down", strategy="chain")
    assert down.select("cells", "cells_left_out", "difference").rows() == [(0, 4, None)]


def test_a_shared_none_mean_makes_any_two_sets_agree_but_leaves_no_difference():
    rng, ideas, vectors = np.random.default_rng(0), [], []
    for topic in range(12):
        # The generators wrote the same ideas without literature, and no set has a direction of its own.
        drawn = {("none", 1): [unit(rng.normal(size=64))] * 2}
        drawn |= {("chain", n): [unit(rng.normal(size=64)) for _ in "ab"] for n in range(4)}
        for (strategy, number), pair in drawn.items():
            for generator, vector in zip("ab", pair, strict=True):
                ideas.append(idea(str(len(ideas)), f"{topic}/{strategy}/{number}", generator=generator))
                vectors.append(ideas[-1] | {"embedder": "e", "view": "full", "embedding": vector.tolist()})
    found = compare_directions(frame("ideas", ideas), vectors_of({"idea_embeddings": vectors}), ["e"], 0, {})
    row = found.row(0, named=True)
    assert row["different_sets"] == pytest.approx(0.5, abs=0.05)
    assert row["low"] < 0 < row["high"] < 0.04


def test_the_main_embedder_costs_nothing_new_and_the_plan_counts_the_others(tables, server, calls):
    study = Study.model_validate(served_study(server, other_embedders=[server.model("second")]))
    papers, sets = tables["papers"], tables["literature_sets"]
    fill_embeddings(calls, study.embedder, paper_texts(papers)["text"].to_list())
    server.requests.clear()
    plan_distances(study, dry := replace(calls, estimates={}), papers, sets)
    assert not server.requests
    measure_ideas(study, calls, papers, sets, tables["ideas"], vectors_of({}))
    sent = [body["model"] for body in server.requests for _ in body["input"]]
    assert sent == [estimate.spec.name for estimate in dry.estimates.values()]
    assert sent == ["second"] * sets["paper_id"].n_unique()


@pytest.mark.parametrize(
    ("settings", "measured"), [({}, False), ({"price": {"input": 1}}, False), ({"price": {}}, True)]
)
def test_a_study_is_not_charged_unasked_for_imported_sources(tables, server, calls, settings, measured):
    study = embedded_study(server, **settings)
    sets = tables["literature_sets"].with_columns(reason=pl.lit("imported"))
    found = measure_ideas(study, calls, tables["papers"], sets, tables["ideas"], vectors_of(tables))
    assert bool(server.requests) == bool(found["mean"].count()) == measured
    assert len(found) and ["would charge" in note for note in calls.notes] == [True] * (not measured)


def test_a_study_without_sets_has_empty_tables(server, calls):
    tables = add_distances(synthesize(replace(ROUGH, strategies=("none",))), embedded_study(server), calls)
    assert [len(tables[name]) for name in ("strategy_distances", "separation_correlations", "set_directions")] == [
        0
    ] * 3
