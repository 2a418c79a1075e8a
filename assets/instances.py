"""Instances, and the check for leakage."""

import polars as pl

from ..models.calls import Calls
from ..stages.idea_sets.instances import build_instances, instance_sources_table, source_roles_table
from ..studies.schema import Study
from ..warehouse.tables.instances import INSTANCE_SOURCES, INSTANCES, SOURCE_ROLES
from .table_asset import table_asset

_SETTINGS = ("seed", "instances")


def _has_instances(study: Study) -> bool:
    return study.instances is not None


@table_asset(
    SOURCE_ROLES,
    "instances",
    (*_SETTINGS, "prompts"),
    lambda study: bool(study.instances and study.instances.labels_roles),
)
def source_roles(study: Study, calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame) -> pl.DataFrame:
    return source_roles_table(study, calls, papers, citations)


@table_asset(INSTANCES, "instances", (*_SETTINGS, "prompts", "corpus", "embedder"), _has_instances)
def instances(
    study: Study, calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame, source_roles: pl.DataFrame
) -> pl.DataFrame:
    """Names the instances that leak, and stays open to queries. The checks that block are on `instance_sources`."""
    rows, _, leaking = build_instances(study, calls, papers, citations, source_roles)
    calls.problems.extend(leaking)
    return rows


@table_asset(INSTANCE_SOURCES, "instances", _SETTINGS, _has_instances)
def instance_sources(
    study: Study, papers: pl.DataFrame, citations: pl.DataFrame, source_roles: pl.DataFrame, instances: pl.DataFrame
) -> pl.DataFrame:
    return instance_sources_table(study, papers, citations, source_roles, instances)


RECIPES = (source_roles, instances, instance_sources)
