"""Each model against plain loops over its inputs, and against cases worked by hand."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import entropy

from fakes.study_tables import VIEWS, Analysed, and_pooled, by, idea, mean

MEASURES = ("within_set", "between_set", "overall", "nearest_neighbour", "vendi")
EMBEDDER = "hf/embedder"


def vectors_of(study):
    return {(row["idea_id"], row["view"]): row["embedding"] for row in study.rows("idea_embeddings")}


def headline(study):
    return [row for row in study.rows("ideas") if not row["top_up"]]


def in_a_plane(ideas, **vectors):
    rows = [{"idea_id": name, "embedder": "e", "view": "full", "embedding": v} for name, v in vectors.items()]
    return Analysed({"ideas": ideas, "idea_embeddings": rows})


def test_group_diversity_is_the_mean_over_usable_pairs(study):
    vectors, expected = vectors_of(study), {}
    for (key, group), view in product(by(headline(study), "generator", "set_id").items(), VIEWS):
        usable = [vectors[row["idea_id"], view] for row in group if row["status"] == "ok"]
        distances = pdist(usable, "cosine") if usable else []
        expected[*key, EMBEDDER, view] = {"asked": len(group), "pairs": len(distances), "diversity": mean(distances)}
    study.assert_holds("group_diversity", expected)


def test_every_measure_of_a_cell_follows_from_its_vectors(study):
    vectors, expected = vectors_of(study), {}
    for (key, cell), view in product(by(headline(study), "generator", "topic", "strategy").items(), VIEWS):
        usable = [row for row in cell if row["status"] == "ok"]
        values = dict.fromkeys(MEASURES)
        within = []
        if len(usable) > 1:
            square = squareform(pdist([vectors[row["idea_id"], view] for row in usable], "cosine"))
            pairs = [
                (usable[i]["set_id"], usable[j]["set_id"], square[i, j]) for i, j in combinations(range(len(usable)), 2)
            ]
            sets = {one for one, other, _ in pairs if one == other}
            within = [mean(d for one, other, d in pairs if one == other == name) for name in sets]
            values = {
                "within_set": mean(within),
                "between_set": mean(d for one, other, d in pairs if one != other),
                "overall": mean(d for _, _, d in pairs),
                "nearest_neighbour": mean(sorted(row)[1] for row in square),
                "vendi": np.exp(entropy(np.linalg.svd(1 - square, compute_uv=False))),
            }
        counts = {"ideas": len(usable), "left_out": len(cell) - len(usable), "groups": len(within)}
        expected[*key, EMBEDDER, view] = values | counts | {"groups_left_out": len(by(cell, "set_id")) - len(within)}
    study.assert_holds("diversity", expected)


def test_a_contrast_pairs_a_cell_with_none_for_its_own_generator_and_topic(study):
    cells, expected = by(study.rows("diversity"), "generator", "topic", "strategy", "embedder", "view"), {}
    subsamples = by(study.rows("subsampled_diversity"), "generator", "topic", "strategy", "embedder", "view", "size")
    for ((generator, topic, strategy, *rest), [cell]), measure in product(cells.items(), MEASURES):
        [control] = cells[generator, topic, "none", *rest]
        value, baseline, size = cell[measure], control[measure], None
        if measure in MEASURES[3:]:
            size = min(cell["ideas"], control["ideas"])
            both = (subsamples.get((generator, topic, side, *rest, size)) for side in (strategy, "none"))
            value, baseline = (rows and rows[0][measure] for rows in both)
        if strategy != "none":
            expected[generator, topic, strategy, *rest, measure] = {
                "ideas": cell["ideas"],
                "baseline_ideas": control["ideas"],
                "size": size,
                "value": value,
                "baseline": baseline,
                "difference": None if None in (value, baseline) else value - baseline,
            }
    study.assert_holds("diversity_contrasts", expected)


def test_a_subsampled_measure_is_the_mean_over_all_subsamples(study):
    vectors = vectors_of(study)
    cells = by([row for row in headline(study) if row["status"] == "ok"], "generator", "topic", "strategy")
    smaller = 0
    for row in study["subsampled_diversity"].filter(view="full").to_dicts():
        own = [vectors[one["idea_id"], "full"] for one in cells[row["generator"], row["topic"], row["strategy"]]]
        squares = [squareform(pdist(drawn, "cosine")) for drawn in combinations(own, row["size"])]
        assert row["nearest_neighbour"] == pytest.approx(np.mean([np.sort(square)[:, 1] for square in squares]))
        vendi = mean(np.exp(entropy(np.linalg.svd(1 - square, compute_uv=False))) for square in squares)
        assert row["vendi"] == pytest.approx(vendi, rel=0.025)
        smaller += len(squares) > 1
    assert smaller


def test_topics_weigh_equally_in_a_strategys_diversity(study):
    rows, expected = and_pooled(study.rows("diversity"), "generator"), {}
    for (key, cells), measure in product(by(rows, "generator", "strategy", "embedder", "view").items(), MEASURES):
        measured = [cell for cell in cells if cell[measure] is not None]
        topics = [mean(cell[measure] for cell in topic) for topic in by(measured, "topic").values()]
        expected[*key, measure] = {
            "topics": len(topics),
            "cells": len(measured),
            "cells_left_out": len(cells) - len(measured),
            "ideas": sum(cell["ideas"] for cell in measured),
            "value": mean(topics),
        }
    study.assert_holds("strategy_diversity", expected)


def test_groups_weigh_equally_and_top_ups_and_failures_stay_out():
    first = [idea(name, sample=n) for n, name in enumerate("abc", 1)] + [idea("extra", sample=4, top_up=True)]
    second = [idea(name, "t/semantic/2", n) for n, name in enumerate(["d", "e", "unembedded"], 1)]
    second.append(idea("failed", "t/semantic/2", 4, status="refused"))
    study = in_a_plane(first + second, a=[1, 0], b=[1, 0], c=[0, 1], d=[1, 0], e=[-1, 0], extra=[0, -1])
    [cell] = study["diversity"].filter(view="full").to_dicts()
    # The groups' distances are (0, 1, 1) and (2); across the groups they are 0, 0, 1, 2, 2 and 1.
    expected = {"ideas": 5, "left_out": 2, "within_set": (2 / 3 + 2) / 2, "between_set": 1, "overall": 1}
    assert {name: cell[name] for name in expected} == pytest.approx(expected)


def test_one_idea_has_a_row_with_no_diversity():
    cell = in_a_plane([idea("a")], a=[1, 0])["diversity"].filter(view="full")
    assert cell.select("ideas", "left_out", *MEASURES).rows() == [(1, 0, *[None] * 5)]


def test_cells_whose_ideas_all_failed_keep_their_rows():
    study = in_a_plane([idea("a", status="refused"), idea("b", "t/none/1", status="refused")])
    assert study["diversity"].filter(view="full").select("ideas", "left_out", "overall").rows() == [(0, 1, None)] * 2
    effect = study["diversity_effects"].filter(view="full", measure="overall", generator="g")
    assert effect.select("cells_left_out", "effect", "reason").rows() == [(1, None, "no topic has both conditions")]


def test_a_study_without_none_has_levels_but_no_contrasts():
    study = in_a_plane([idea("a"), idea("b", sample=2)], a=[1, 0], b=[0, 1])
    assert study["strategy_diversity"].filter(view="full", measure="overall")["value"].to_list() == [1, 1]
    assert study["diversity_contrasts"].is_empty() and study["diversity_effects"].is_empty()
