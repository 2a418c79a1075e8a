"""The audit's suggested references, and whether they exist."""

import polars as pl

from ..studies.schema import Study
from ..warehouse.rows import Rows
from ..warehouse.tables.audit import AUDIT_CITATIONS, AUDIT_WORKS, REFERENCE_CHECKS, SUGGESTIONS
from .table_asset import table_asset


def _suggests(study: Study) -> bool:
    return bool(study.citation_audit and study.citation_audit.has_suggestions)


def _looks_up(study: Study) -> bool:
    return bool(study.citation_audit and study.citation_audit.index)


@table_asset(SUGGESTIONS, "audit", ("citation_audit",), _suggests)
def suggestions(papers: Rows) -> pl.DataFrame:
    raise NotImplementedError


@table_asset(REFERENCE_CHECKS, "audit", ("citation_audit",), _looks_up)
def reference_checks(suggestions: Rows) -> pl.DataFrame:
    raise NotImplementedError


@table_asset(AUDIT_WORKS, "audit")
def audit_works(reference_checks: Rows) -> pl.DataFrame:
    raise NotImplementedError


@table_asset(AUDIT_CITATIONS, "audit")
def audit_citations(audit_works: Rows) -> pl.DataFrame:
    raise NotImplementedError


RECIPES = (suggestions, reference_checks, audit_works, audit_citations)
