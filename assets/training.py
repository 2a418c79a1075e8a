"""What training left behind. Making these tables trains nothing."""

from dataclasses import replace

import polars as pl

from ..stages.training.tables import curve_rows, curves_edition, warning_rows
from ..studies.schema import Study
from ..warehouse.tables.training import TRAINING_CURVES, TRAINING_WARNINGS
from .table_asset import table_asset


def _trains(study: Study) -> bool:
    return study.training is not None


@table_asset(TRAINING_CURVES, settings=("training",), wanted=_trains)
def training_curves(study: Study) -> pl.DataFrame:
    return curve_rows(study)


@table_asset(TRAINING_WARNINGS, settings=("training",), wanted=_trains)
def training_warnings(study: Study) -> pl.DataFrame:
    return warning_rows(study)


RECIPES = tuple(replace(recipe, edition=curves_edition) for recipe in (training_curves, training_warnings))
