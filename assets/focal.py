"""The audit's papers and their true references."""

import polars as pl

from ..models.calls import Calls
from ..stages.focal_papers import read_focal
from ..studies.schema import Study
from ..warehouse.tables.audit import FOCAL_PAPERS, FOCAL_REFERENCES
from .table_asset import table_asset

_SETTINGS = ("citation_audit", "services")


def _audits(study: Study) -> bool:
    return study.citation_audit is not None


@table_asset(FOCAL_PAPERS, "audit", _SETTINGS, _audits)
def focal_papers(study: Study, calls: Calls) -> pl.DataFrame:
    return read_focal(study, calls)[0]


@table_asset(FOCAL_REFERENCES, "audit", _SETTINGS, _audits)
def focal_references(study: Study, calls: Calls, focal_papers: pl.DataFrame) -> pl.DataFrame:
    """`focal_papers` has fetched what can be had, so an outage is not waited through twice."""
    return read_focal(study, calls, ask=False)[1].join(focal_papers, on="focal_id", how="semi", maintain_order="left")


RECIPES = (focal_papers, focal_references)
