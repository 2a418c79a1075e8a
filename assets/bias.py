"""The audit's statistics that SQL cannot express."""

import polars as pl

from ..stages.audit_bias import bootstrap_gaps, compare_cutoffs
from ..studies.schema import Study
from ..warehouse.tables.bias import AUDIT_CUTOFFS, GAP_INTERVALS
from .table_asset import table_asset


def _has_models(study: Study) -> bool:
    return bool(study.citation_audit and study.citation_audit.models)


@table_asset(GAP_INTERVALS, settings=("seed",))
def gap_intervals(study: Study, gap_samples: pl.DataFrame) -> pl.DataFrame:
    return bootstrap_gaps(gap_samples, study.seed)


@table_asset(AUDIT_CUTOFFS, settings=("citation_audit",), wanted=_has_models)
def audit_cutoffs(study: Study, focal_papers: pl.DataFrame) -> pl.DataFrame:
    models = study.citation_audit.models if study.citation_audit else ()
    return compare_cutoffs({model.title: model.cutoff for model in models}, focal_papers)


RECIPES = (gap_intervals, audit_cutoffs)
