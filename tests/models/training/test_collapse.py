import pytest

from ideatrace.models.training.collapse import collapses
from ideatrace.models.training.curves import Point, mean_point


def curve(measure, *values, error=0.0):
    return [Point(10 * place, measure, value, error) for place, value in enumerate(values)]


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


def test_a_fall_within_two_standard_errors_is_noise():
    assert collapses(curve("grounding", 0.9, 0.6, error=0.11), 0.25) == []
    [found] = collapses(curve("grounding", 0.9, 0.6, error=0.1), 0.25)
    assert found.message.startswith("grounding went from 0.90 at step 0 to 0.60")


def test_a_mean_leaves_out_what_was_not_scored():
    assert mean_point(1, "reward", [1, None, float("nan"), 3]) == Point(1, "reward", 2, pytest.approx(1))
    assert mean_point(1, "reward", [None]).value is None
