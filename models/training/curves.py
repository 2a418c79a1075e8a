"""What a training run measured, in a file that stays with its model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from ...studies.errors import IdeatraceError
from ...studies.shared_files import replacing

FILE = "ideatrace-curves.json"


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
