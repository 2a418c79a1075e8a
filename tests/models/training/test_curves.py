import pytest
from scipy import stats

from fakes.card_server import card_script
from ideatrace.models.idea_sets.cards import Card, Instance, SourcePaper
from ideatrace.models.idea_sets.judges import CardEmbedder, CardJudge
from ideatrace.models.training.curves import Point, collapses, mean_point
from ideatrace.models.training.monitor import Evaluators, monitor_sets
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.studies.schema import Prompts


def curve(measure, *values, error=0.0):
    return [Point(10 * place, measure, value, error, 32) for place, value in enumerate(values)]


@pytest.mark.parametrize(
    ("measure", "values", "step"),
    [
        ("grounding", (0.9, 0.7, 0.61, 0.5), 20),
        ("grounding", (0.6, 0.9, 0.6), None),
        ("cross_prompt_diversity", (None, 0.8, 0.2), 20),
        ("held_out_utility", (0.4, 0.2), 10),
        ("length", (40, 79, 81), 20),
        ("length", (40, 19), 10),
        ("validation_malformed", (0.1, 0.3, 0.4), 20),
        ("validation_malformed", (1,), 0),
        ("reward", (1, 0), None),
    ],
)
def test_a_measure_warns_once_where_it_first_collapses(measure, values, step):
    assert [one.step for one in collapses(curve(measure, *values), 0.25)] == [step] * (step is not None)


def test_the_more_often_the_monitor_looks_the_larger_a_fall_must_be():
    # Two points of 32 instances have 17.5 degrees of freedom, and three measures share the level.
    for looks in (1, 24):
        error = 0.3 / stats.t.isf(0.05 / (3 * looks), 17.5) / 2**0.5
        assert collapses(curve("grounding", 0.9, 0.6, error=error * 1.01), 0.25, looks) == []
        [found] = collapses(curve("grounding", 0.9, 0.6, error=error * 0.99), 0.25, looks)
        assert found.message.startswith("grounding went from 0.90 at step 0 to 0.60")
    assert collapses([mean_point(0, "grounding", [1] * 4), mean_point(1, "grounding", [0] * 4)], 0.25) == []


def test_a_held_out_judge_that_goes_by_the_order_gives_no_utility_and_a_warning(calls, server):
    server.script = card_script
    judge, embedder = (
        CardJudge(calls, ModelSpec(**server.model("judge")), Prompts()),
        CardEmbedder(calls, ModelSpec(**server.model("embedder"))),
    )
    evaluators = Evaluators(dict.fromkeys(("quality", "distance"), embedder), embedder, embedder, judge)
    instance = Instance("one", (SourcePaper(1, "Zebras", ""),), Card("gold", "gold", "gold"))

    def measured(*claims):
        return monitor_sets(evaluators, 0, [(instance, [Card("gap", claim, "method", (1,)) for claim in claims])])

    # This judge picks the longer card, and the first of two that are as long.
    points = measured("Yaks", "Zebras", "Quails")
    assert [point.measure for point in points if point.value is None] == [
        "cross_prompt_diversity",
        "held_out_quality",
        "held_out_utility",
    ]
    assert "held_out_utility have no value" in collapses(points, 0.25)[0].message
    points = measured("Yaks", "Two zebras", "Two quails")
    assert {point.measure: point.value for point in points}["held_out_quality"] == pytest.approx(5 / 6)
    assert collapses(points, 0.25) == []


def test_a_mean_leaves_out_what_was_not_scored():
    assert mean_point(1, "reward", [1, None, float("nan"), 3]) == Point(1, "reward", 2, pytest.approx(1), 2)
    assert mean_point(1, "reward", [None]).value is None
