"""The audit's papers, from wherever the study names, as rows."""

import polars as pl

from ..models.calls import Calls
from ..studies.schema import Study
from ..warehouse.tables.audit import FOCAL_PAPERS, FOCAL_REFERENCES


def read_focal(study: Study, calls: Calls) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of `focal_papers` and of `focal_references`."""
    return pl.DataFrame(schema=FOCAL_PAPERS.schema), pl.DataFrame(schema=FOCAL_REFERENCES.schema)
