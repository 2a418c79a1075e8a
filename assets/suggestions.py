"""The audit's suggested references, and whether they exist."""

import polars as pl

from ..models.calls import Calls
from ..stages.audit_index import Index
from ..stages.importing import own_corpus
from ..stages.reference_checks import Resolved, recall, resolve
from ..stages.suggesting import suggest
from ..studies.schema import Study
from ..warehouse.rows import Rows
from ..warehouse.tables.audit import AUDIT_CITATIONS, AUDIT_WORKS, REFERENCE_CHECKS, SUGGESTIONS
from .table_asset import table_asset

_SETTINGS = ("citation_audit", "services")


def _suggests(study: Study) -> bool:
    return bool(study.citation_audit and study.citation_audit.has_suggestions)


def _looks_up(study: Study) -> bool:
    return bool(study.citation_audit and study.citation_audit.index)


def _index(study: Study, calls: Calls, papers: Rows, citations: Rows) -> Index:
    return Index(study, calls, lambda: (own_corpus(papers.where("true")), citations.where("true")))


def _recalled(study: Study, calls: Calls, papers: Rows, citations: Rows, *audited: Rows) -> Resolved:
    index = _index(study, calls, papers, citations)
    return recall(calls, lambda: resolve(calls, index, *(rows.where("true") for rows in audited)))


@table_asset(SUGGESTIONS, "audit", (*_SETTINGS, "seed", "prompts"), _suggests)
def suggestions(
    study: Study,
    calls: Calls,
    papers: Rows,
    citations: Rows,
    focal_papers: pl.DataFrame,
    focal_references: pl.DataFrame,
) -> pl.DataFrame:
    return suggest(study, calls, _index(study, calls, papers, citations), focal_papers, focal_references)


@table_asset(REFERENCE_CHECKS, "audit", _SETTINGS, _looks_up)
def reference_checks(
    study: Study,
    calls: Calls,
    papers: Rows,
    citations: Rows,
    focal_papers: pl.DataFrame,
    focal_references: pl.DataFrame,
    suggestions: pl.DataFrame,
) -> pl.DataFrame:
    return resolve(calls, _index(study, calls, papers, citations), focal_papers, focal_references, suggestions).checks


@table_asset(AUDIT_WORKS, "audit", _SETTINGS, _looks_up)
def audit_works(
    study: Study,
    calls: Calls,
    papers: Rows,
    citations: Rows,
    focal_papers: Rows,
    focal_references: Rows,
    suggestions: Rows,
    reference_checks: Rows,
) -> pl.DataFrame:
    works = _recalled(study, calls, papers, citations, focal_papers, focal_references, suggestions).works
    return works.join(reference_checks.select(["work_id"]), on="work_id", how="semi", maintain_order="left")


@table_asset(AUDIT_CITATIONS, "audit", _SETTINGS, _looks_up)
def audit_citations(
    study: Study,
    calls: Calls,
    papers: Rows,
    citations: Rows,
    focal_papers: Rows,
    focal_references: Rows,
    suggestions: Rows,
    audit_works: Rows,
) -> pl.DataFrame:
    links = _recalled(study, calls, papers, citations, focal_papers, focal_references, suggestions).citations
    return links.filter(pl.all_horizontal(pl.all().is_in(audit_works.select(["work_id"]).to_series().implode())))


RECIPES = (suggestions, reference_checks, audit_works, audit_citations)
