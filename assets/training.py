"""What training left behind. Making these tables trains nothing."""

import polars as pl

from ..stages.training.folders import curve_rows, curves_version, warning_rows
from ..studies.schema import Study
from ..warehouse.tables.training import TRAINING_CURVES, TRAINING_WARNINGS
from .table_asset import table_asset


@table_asset(TRAINING_CURVES, data_version=curves_version)
def training_curves(study: Study) -> pl.DataFrame:
    return curve_rows(study)


@table_asset(TRAINING_WARNINGS, data_version=curves_version)
def training_warnings(study: Study) -> pl.DataFrame:
    return warning_rows(study)
