"""Each audited paper's citation graph, and popularity along an ideation study."""

import polars as pl

from ..stages.audit_graphs import (
    average_measures,
    class_nodes,
    describe_classes,
    measure_graphs,
    read_graphs,
    read_links,
)
from ..stages.popularity import follow_popularity
from ..stages.topic_means import families
from ..studies.schema import Study
from ..warehouse.tables.audit_graphs import GRAPH_CLASSES, GRAPH_MEANS, GRAPH_MEASURES, GRAPH_NODES, POPULARITY_STEPS
from .table_asset import table_asset


@table_asset(GRAPH_NODES, settings=("seed", "citation_audit"))
def graph_nodes(
    study: Study,
    focal_references: pl.DataFrame,
    suggestions: pl.DataFrame,
    reference_checks: pl.DataFrame,
    audit_works: pl.DataFrame,
    audit_citations: pl.DataFrame,
) -> pl.DataFrame:
    assert study.citation_audit
    graphs = read_graphs(focal_references, suggestions, reference_checks)
    return class_nodes(graphs, read_links(audit_works, audit_citations), study.citation_audit.rule, study.seed)


@table_asset(GRAPH_MEASURES, settings=("seed",))
def graph_measures(
    study: Study,
    focal_references: pl.DataFrame,
    suggestions: pl.DataFrame,
    reference_checks: pl.DataFrame,
    audit_works: pl.DataFrame,
    audit_citations: pl.DataFrame,
) -> pl.DataFrame:
    graphs = read_graphs(focal_references, suggestions, reference_checks)
    return measure_graphs(graphs, read_links(audit_works, audit_citations), study.seed)


@table_asset(GRAPH_MEANS)
def graph_means(graph_measures: pl.DataFrame) -> pl.DataFrame:
    return average_measures(graph_measures)


@table_asset(GRAPH_CLASSES)
def graph_classes(graph_nodes: pl.DataFrame, audit_works: pl.DataFrame) -> pl.DataFrame:
    return describe_classes(graph_nodes, audit_works)


@table_asset(POPULARITY_STEPS, settings=("seed", "generators"))
def popularity_steps(study: Study, idea_popularity: pl.DataFrame) -> pl.DataFrame:
    return follow_popularity(idea_popularity, study.seed, families(study))


RECIPES = (graph_nodes, graph_measures, graph_means, graph_classes, popularity_steps)
