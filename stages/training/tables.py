"""The curves and the warnings, from the files that training leaves with each model."""

import polars as pl

from ...models.training.collapse import collapses
from ...models.training.curves import FILE, Point, read_curves
from ...studies.schema import Study
from ...studies.training import SFT
from ...warehouse.fingerprints import file_hash
from ...warehouse.ledger import digest
from ...warehouse.tables.training import TRAINING_CURVES, TRAINING_WARNINGS
from .folders import ModelFolder


def _curves(study: Study) -> dict[str, list[Point]]:
    assert study.training
    return {name: read_curves(ModelFolder(path).current) for name, path in study.training.folders.items()}


def curves_edition(study: Study) -> str:
    """Changes whenever training measures something."""
    assert study.training
    files = (ModelFolder(path).current / FILE for path in study.training.folders.values())
    return digest([file_hash(file) if file.is_file() else None for file in files])


def curve_rows(study: Study) -> pl.DataFrame:
    rows = [
        (name, SFT if name == SFT else "grpo", point.step, point.measure, point.value)
        for name, points in _curves(study).items()
        for point in points
    ]
    return pl.DataFrame(rows, TRAINING_CURVES.schema, orient="row")


def warning_rows(study: Study) -> pl.DataFrame:
    assert study.training
    monitor = study.training.monitor
    rows = [
        (name, collapse.step, collapse.measure, collapse.message)
        for name, points in _curves(study).items()
        for collapse in collapses(points, monitor.tolerance if monitor else None, study.training.looks)
    ]
    return pl.DataFrame(rows, TRAINING_WARNINGS.schema, orient="row")
