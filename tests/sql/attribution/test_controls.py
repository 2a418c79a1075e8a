"""The share of traced ideas, and the divergence's figures beside their controls, against plain Python."""

from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest

from fakes.study_tables import analysed, and_pooled, by, mean


@pytest.fixture(params=["rough", "sparse"])
def study(request):
    return analysed(request.param)


def test_the_share_of_traced_ideas_counts_those_with_any_source(study):
    ideas, controls = (
        by(and_pooled(and_pooled(study.rows(table), "generator"), "strategy"), "generator", "strategy", "proxy")
        for table in ("traced_ideas", "control_traces")
    )
    expected = {}
    for key, own in ideas.items():
        sources = [row["sources"] for row in own if row["status"] == "ok"]
        expected[key] = {
            "ideas": len(sources),
            "left_out": len(own) - len(sources),
            "share": mean(count > 0 for count in sources),
            "several": sum(count > 1 for count in sources),
            "controls": len(controls.get(key, ())),
            "controls_traced": sum(row["traced"] for row in controls.get(key, ())),
        }
    study.assert_holds("source_use", expected)


def figures(rows, words):
    found, leaders = defaultdict(list), defaultdict(dict)
    for (idea, component), own in by([row for row in rows if row["share"] is not None], "idea_id", "component").items():
        shares = [row["share"] for row in sorted(own, key=lambda row: row["position"])]
        leaders[idea][component] = np.argmax(shares)
        found["leader_jsd"].append(max(row["jsd"] for row in own))
        places = {"leader": np.argmax(shares), "first": 0, "last": -1, "longest": np.argmax(words)}
        for name, at in places.items():
            found[f"{name}_share"].append(shares[at])
    for led in (own for own in leaders.values() if len(own) == 4):
        found["one_leader"].append(len(set(led.values())) == 1)
        found["few_leaders"].append(len(set(led.values())) <= 2)
    for one, other in combinations(leaders.values(), 2):
        found["reuse"] += [one[component] == other[component] for component in one.keys() & other.keys()]
    return {name: mean(values) for name, values in found.items() if values}


def test_each_figure_is_paired_with_its_controls_set_by_set(study):
    own, pairs = by(study.about_ideas("attributions"), "generator", "set_id"), []
    papers = study["literature_sets"].join(study["set_papers"], on=["set_id", "paper_id"])
    for (generator, name, proxy), rows in by(
        study.rows("control_attributions"), "generator", "set_id", "proxy"
    ).items():
        words = papers.filter(set_id=name).sort("position")["words"].to_list()
        ideas, controls = figures(own[generator, name], words), figures(rows, words)
        pairs += [
            {"generator": generator, "proxy": proxy, "measure": measure, "own": ideas[measure], "control": value}
            for measure, value in controls.items()
            if measure in ideas
        ]
    expected = {
        key: {
            "sets": len(rows),
            "value": mean(row["own"] for row in rows),
            "control": mean(row["control"] for row in rows),
            "difference": mean(row["own"] - row["control"] for row in rows),
        }
        for key, rows in by(and_pooled(pairs, "generator"), "generator", "proxy", "measure").items()
    }
    assert len({measure for *_, measure in expected}) == 8
    study.assert_holds("control_contrasts", expected)
