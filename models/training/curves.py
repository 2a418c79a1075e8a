"""What a training run measured, in a file that stays with its model, and the warnings when a measure collapses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import hypot, inf
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError
from scipy.special import stdtrit

from ...methods.statistics.inference import freedom
from ...methods.statistics.instance_means import FEWEST_INSTANCES
from ...studies.errors import IdeatraceError
from ...studies.sections.training import Monitor
from ...studies.shared_files import replacing

FILE = "ideatrace-curves.json"
# The chance of a false warning in a whole run. It is shared among the monitor's looks and the measures that must hold.
LEVEL = 0.05
LENGTH_FACTOR = 2
# Rounding alone leaves the mean importance ratio near 1.
LEAST_IMPORTANCE = 0.8
_MUST_HOLD = {
    "grounding": "the cards depend less on their sources; consider training.rewards.grounding_weight",
    "cross_prompt_diversity": "the model is coming to write the same ideas for every prompt",
    "held_out_utility": "the model may be learning to please its reward alone",
}


@dataclass(frozen=True)
class Point:
    """`value` is a mean, None where there was nothing to average, and `error` is its standard error.

    `count` is the number of values behind it.
    """

    step: int
    measure: str
    value: float | None
    error: float = 0.0
    count: int | None = None


_POINTS = TypeAdapter(list[Point])


def mean_point(step: int, measure: str, values: Iterable[float | None]) -> Point:
    """Leaves out None and NaN."""
    known = np.array(list(values), dtype=np.float64)
    known = known[~np.isnan(known)]
    error = float(known.std(ddof=1) / known.size**0.5) if known.size > 1 else 0.0
    return Point(step, measure, float(known.mean()) if known.size else None, error, known.size)


def read_curves(folder: Path) -> list[Point]:
    try:
        return _POINTS.validate_json((folder / FILE).read_bytes())
    except FileNotFoundError:
        return []
    except ValidationError:
        raise IdeatraceError(f"{folder / FILE} is damaged; remove it to go on without those curves") from None


def write_curves(folder: Path, points: Sequence[Point]) -> None:
    with replacing(folder / FILE) as draft:
        draft.write_bytes(_POINTS.dump_json(list(points)))


_WATCHED = (*_MUST_HOLD, "length", "validation_malformed")


@dataclass(frozen=True)
class Collapse:
    step: int
    measure: str
    message: str


def collapses(points: Sequence[Point], tolerance: float | None, looks: int = 1) -> list[Collapse]:
    """Each measure's first one. `points` come in the order of their steps. Without a monitor there is no tolerance.

    `looks` is how often the monitor measures after step 0.
    """
    first: dict[str, Point] = {}
    found: dict[str, Collapse] = {}
    for point in points:
        if point.value is not None and point.measure not in found:
            start = first.setdefault(point.measure, point)
            if message := _collapse(start, point, tolerance, looks):
                found[point.measure] = Collapse(point.step, point.measure, message)
    return list(found.values())


def _noise(start: Point, now: Point, looks: int) -> float:
    """The largest change that is put down to chance."""
    # The curves of an earlier release have no counts.
    counts = [point.count or Monitor().instances for point in (start, now)]
    if min(counts) < FEWEST_INSTANCES:
        return inf
    degrees = sum(map(freedom, counts))
    return float(stdtrit(degrees, 1 - LEVEL / (looks * len(_MUST_HOLD)))) * hypot(start.error, now.error)


def _collapse(start: Point, now: Point, tolerance: float | None, looks: int) -> str | None:
    assert start.value is not None
    assert now.value is not None
    if now.measure == "importance_ratio" and now.value < LEAST_IMPORTANCE:
        return (
            f"The rollouts are muted: vLLM and the trainer disagree on their probabilities, so they count with "
            f"{now.value:.0%} of their weight and the model may learn little. Set training.grpo.vllm: false."
        )
    if tolerance is None:
        return None
    if now.measure == "validation_malformed" and now.value == 1:
        return "No validation set is well formed, so rewards can hardly differ. Add SFT, or raise completion_tokens."
    if now.measure == "validation_unscored" and now.value > tolerance:
        return f"A judge's call failed for {now.value:.0%} of the validation sets, which the monitor leaves out."
    if now.measure.endswith("_order_decides"):
        judge = now.measure.removesuffix("_order_decides")
        return (
            f"The order of the cards decides a judge's verdicts, so {judge}_quality and {judge}_utility have no value."
        )
    if now.measure not in _WATCHED or abs(now.value - start.value) <= _noise(start, now, looks):
        return None
    change = f"{now.measure} went from {start.value:.2f} at step {start.step} to {now.value:.2f}"
    if now.measure in _MUST_HOLD and now.value < (1 - tolerance) * start.value:
        return f"{change}: {_MUST_HOLD[now.measure]}."
    if now.measure == "length" and not start.value / LENGTH_FACTOR <= now.value <= start.value * LENGTH_FACTOR:
        return f"{change} words a card: the reward may be following length."
    if now.measure == "validation_malformed" and now.value > start.value + tolerance:
        return f"{change}: the model is losing the form of a card."
    return None
