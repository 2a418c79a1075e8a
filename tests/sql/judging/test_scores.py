"""Each model against plain loops over its inputs."""

from itertools import product

from fakes.study_tables import Analysed, and_pooled, by, idea, mean
from ideatrace.stages.judging.scores import metric_scales
from ideatrace.studies.sections.judging import Rubric
from ideatrace.warehouse.tables.judging import JUDGE_SCORES

CELL = ("generator", "topic", "strategy")


def test_a_cells_score_accounts_for_every_idea_asked_for(study):
    verdicts = by(study.about_ideas("judge_scores"), *CELL, "judge", "metric")
    cells = by([row for row in study.rows("ideas") if not row["top_up"]], *CELL)
    scales = by(study.rows("judge_scores"), "judge", "metric", "format")
    expected = {}
    for (key, cell), (judge, metric, written) in product(cells.items(), scales):
        scores = [row["score"] for row in verdicts.get((*key, judge, metric), [])]
        if (key[2], metric) != ("none", "local_novelty"):
            expected[*key, judge, metric] = {
                "format": written,
                "scored": len(scores) - scores.count(None),
                "unscored": scores.count(None),
                "not_judged": len(cell) - len(scores),
                "score": mean(scores),
            }
    study.assert_holds("cell_scores", expected)


def test_the_baseline_is_none_but_semantic_for_local_novelty(study):
    cells, expected = by(study.rows("cell_scores"), *CELL, "judge", "metric"), {}
    for (generator, topic, strategy, judge, metric), [cell] in cells.items():
        against = "semantic" if metric == "local_novelty" else "none"
        [control] = cells[generator, topic, against, judge, metric]
        value, baseline = cell["score"], control["score"]
        if strategy != against:
            expected[generator, topic, strategy, judge, metric] = {
                "baseline_strategy": against,
                "ideas": cell["scored"],
                "baseline_ideas": control["scored"],
                "value": value,
                "baseline": baseline,
                "difference": None if None in (value, baseline) else value - baseline,
            }
    study.assert_holds("score_contrasts", expected)


def test_topics_weigh_equally_in_a_strategys_score(study):
    rows, expected = and_pooled(study.rows("cell_scores"), "generator"), {}
    for key, cells in by(rows, "generator", "strategy", "judge", "metric").items():
        scored = [cell for cell in cells if cell["scored"]]
        topics = [mean(cell["score"] for cell in topic) for topic in by(scored, "topic").values()]
        expected[key] = {
            "topics": len(topics),
            "cells": len(scored),
            "cells_left_out": len(cells) - len(scored),
            "scored": sum(cell["scored"] for cell in cells),
            "unscored": sum(cell["unscored"] for cell in cells),
            "score": mean(topics),
        }
    study.assert_holds("strategy_scores", expected)


def test_neither_an_unscored_idea_nor_a_top_up_moves_the_mean():
    ideas = [idea(name, sample=n, top_up=name == "e") for n, name in enumerate("abcde", 1)]
    verdict = {"judge": "j", "metric": "quality", "format": "json"}
    scores = [
        verdict | {"idea_id": name, "score": score, "status": "ok" if score else "malformed"}
        for name, score in {"a": 4.0, "b": 7.0, "c": None, "e": 10.0}.items()
    ]
    study = Analysed({"ideas": ideas, "judge_scores": scores})
    assert study["cell_scores"].select("scored", "unscored", "not_judged", "score").rows() == [(2, 1, 1, 5.5)]
    assert study["score_contrasts"].is_empty()


def test_a_studys_own_metric_takes_its_baseline_and_its_scale_from_the_metrics_table():
    given = {"none": None, "semantic": 0.0, "chain": 20.0}
    verdict = {"judge": "j", "metric": "overlap", "format": "json", "status": "ok"}
    inputs = {
        "ideas": [idea(name, strategy=name) for name in given],
        "judge_scores": [verdict | {"idea_id": name, "score": s} for name, s in given.items() if s is not None],
    }
    study, narrower = (
        Analysed(inputs | {"metrics": metric_scales([Rubric("overlap", "Overlap", 0, high, against="papers")])})
        for high in (20, 19)
    )
    assert study["cell_scores"]["strategy"].to_list() == ["chain", "semantic"]
    contrasts = study["score_contrasts"].select("strategy", "baseline_strategy", "difference")
    assert contrasts.rows() == [("chain", "semantic", 20)]
    narrower.build("cell_scores")
    [check] = JUDGE_SCORES.rules
    assert [len(one.connection.sql(check.offenders).fetchall()) for one in (study, narrower)] == [0, 1]


def test_families_weigh_equally_in_a_pooled_score():
    cell = {"topic": "t", "strategy": "none", "judge": "j", "metric": "quality", "format": "json"}
    cell |= {"scored": 1, "unscored": 0, "not_judged": 0}
    scores = [cell | {"generator": name, "score": score} for name, score in (("a", 2.0), ("b", 4.0), ("c", 9.0))]
    families = [{"generator": name, "family": family} for name, family in (("a", "x"), ("b", "x"), ("c", "c"))]
    means = Analysed({"cell_scores": scores, "generator_families": families})["strategy_scores"]
    assert dict(means.select("generator", "score").rows()) == {"a": 2, "b": 4, "c": 9, None: 6}
