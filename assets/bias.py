"""The audit's statistics that SQL cannot express."""

import polars as pl

from ..stages.audit_bias import compare_cutoffs, estimate_gaps
from ..stages.title_matches import match_titles
from ..studies.schema import Study
from ..warehouse.tables.bias import AUDIT_CUTOFFS, GAP_INTERVALS, TITLE_MATCHES
from .table_asset import table_asset


def _has_models(study: Study) -> bool:
    return bool(study.citation_audit and study.citation_audit.models)


@table_asset(TITLE_MATCHES)
def title_matches(
    suggestions: pl.DataFrame, focal_references: pl.DataFrame, reference_checks: pl.DataFrame, audit_works: pl.DataFrame
) -> pl.DataFrame:
    return match_titles(suggestions, focal_references, reference_checks, audit_works)


@table_asset(GAP_INTERVALS)
def gap_intervals(gap_samples: pl.DataFrame) -> pl.DataFrame:
    return estimate_gaps(gap_samples)


@table_asset(AUDIT_CUTOFFS, settings=("citation_audit",), wanted=_has_models)
def audit_cutoffs(study: Study, focal_papers: pl.DataFrame) -> pl.DataFrame:
    models = study.citation_audit.models if study.citation_audit else ()
    return compare_cutoffs({model.title: model.cutoff for model in models}, focal_papers)


RECIPES = (title_matches, gap_intervals, audit_cutoffs)
