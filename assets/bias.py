"""The audit's statistics that SQL cannot express."""

import polars as pl

from ..stages.audit_bias import compare_cutoffs, estimate_gaps
from ..studies.schema import Study
from ..warehouse.tables.bias import AUDIT_CUTOFFS, GAP_INTERVALS
from .table_asset import table_asset


def _has_models(study: Study) -> bool:
    return bool(study.citation_audit and study.citation_audit.models)


@table_asset(GAP_INTERVALS)
def gap_intervals(gap_samples: pl.DataFrame) -> pl.DataFrame:
    return estimate_gaps(gap_samples)


@table_asset(AUDIT_CUTOFFS, settings=("citation_audit",), wanted=_has_models)
def audit_cutoffs(study: Study, focal_papers: pl.DataFrame) -> pl.DataFrame:
    models = study.citation_audit.models if study.citation_audit else ()
    return compare_cutoffs({model.title: model.cutoff for model in models}, focal_papers)


RECIPES = (gap_intervals, audit_cutoffs)
