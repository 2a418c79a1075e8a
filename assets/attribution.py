"""The assets of the subject `attribution`."""

from collections.abc import Iterator
from typing import Annotated

import polars as pl

from ..methods.statistics.topic_means import families
from ..models.calls import Calls
from ..stages.attribution.controls import attribute_controls, rescore_sample, score_decoys, with_expected_dtypes
from ..stages.attribution.groups import IdeaGroup, chosen_groups, control_groups, listed_groups, scored_groups
from ..stages.attribution.popularity import follow_popularity
from ..stages.attribution.reported_sources import compare_reports, report_sources, strongest_sources
from ..stages.attribution.scoring import attribute_ideas, token_rows
from ..stages.attribution.share_regression import regress_shares
from ..stages.attribution.shortlist import papers_behind
from ..stages.attribution.shuffling import score_shuffled, write_shuffled
from ..stages.attribution.tracing import source_rows, trace_controls, trace_ideas, traced_token_rows
from ..stages.attribution.variation import correlate_variation
from ..stages.ideas import generators_version, with_stand_ins
from ..studies.schema import Study
from ..warehouse.tables.attribution import (
    ATTRIBUTED_IDEAS,
    CONTROL_ATTRIBUTIONS,
    CONTROL_TRACES,
    DECOY_ATTRIBUTIONS,
    FLOAT32_ATTRIBUTIONS,
    IDEA_SOURCES,
    POPULARITY_STEPS,
    REPORTED_SOURCES,
    SHARE_REGRESSIONS,
    SHORTLIST_PAPERS,
    SHUFFLED_ATTRIBUTIONS,
    SHUFFLED_IDEAS,
    SOURCE_AGREEMENT,
    TOKEN_ATTRIBUTIONS,
    TRACED_AGREEMENT,
    TRACED_IDEAS,
    TRACED_TOKENS,
    VARIATION_CORRELATIONS,
)
from .table_asset import table_asset

Groups = Annotated[list[IdeaGroup], chosen_groups]


@table_asset(ATTRIBUTED_IDEAS)
def attributed_ideas(study: Study, calls: Calls, groups: Groups, shortlist: pl.DataFrame) -> pl.DataFrame:
    listed_only = study.attribution and study.attribution.listed_only
    return attribute_ideas(calls, listed_groups(groups, shortlist) if listed_only else groups)


@table_asset(TOKEN_ATTRIBUTIONS)
def token_attributions(calls: Calls, ideas: pl.DataFrame, attributed_ideas: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return token_rows(calls, ideas, attributed_ideas)


@table_asset(CONTROL_ATTRIBUTIONS)
def control_attributions(calls: Calls, groups: Groups, attributed_ideas: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return attribute_controls(calls, control_groups(groups, attributed_ideas))


@table_asset(CONTROL_TRACES)
def control_traces(calls: Calls, groups: Groups, attributed_ideas: pl.DataFrame) -> pl.DataFrame:
    return trace_controls(calls, control_groups(groups, attributed_ideas))


@table_asset(TRACED_IDEAS)
def traced_ideas(
    calls: Calls, groups: Groups, attributed_ideas: pl.DataFrame, control_traces: pl.DataFrame
) -> pl.DataFrame:
    return trace_ideas(calls, scored_groups(groups, attributed_ideas), control_traces)


@table_asset(IDEA_SOURCES)
def idea_sources(
    calls: Calls, ideas: pl.DataFrame, literature_sets: pl.DataFrame, traced_ideas: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    return source_rows(calls, ideas, literature_sets, traced_ideas)


@table_asset(TRACED_TOKENS)
def traced_tokens(calls: Calls, ideas: pl.DataFrame, traced_ideas: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return traced_token_rows(calls, ideas, traced_ideas)


def _plan_shuffled_ideas(study: Study, calls: Calls, groups: Groups) -> pl.DataFrame:
    return with_stand_ins(study, calls, write_shuffled(study, calls, groups))


@table_asset(SHUFFLED_IDEAS, plan=_plan_shuffled_ideas, data_version=generators_version)
def shuffled_ideas(study: Study, calls: Calls, groups: Groups) -> pl.DataFrame:
    return write_shuffled(study, calls, groups)


@table_asset(REPORTED_SOURCES)
def reported_sources(study: Study, calls: Calls, groups: Groups) -> pl.DataFrame:
    return report_sources(study, calls, groups)


@table_asset(SHUFFLED_ATTRIBUTIONS)
def shuffled_attributions(
    study: Study, calls: Calls, groups: Groups, attributed_ideas: pl.DataFrame, shuffled_ideas: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    return score_shuffled(study, calls, scored_groups(groups, attributed_ideas), shuffled_ideas)


@table_asset(DECOY_ATTRIBUTIONS)
def decoy_attributions(
    study: Study, calls: Calls, groups: Groups, attributed_ideas: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    assert study.attribution and study.attribution.decoy
    return score_decoys(calls, scored_groups(groups, attributed_ideas), study.attribution.decoy)


def _rescorable(groups: Groups, attributed_ideas: pl.DataFrame, deferred_ideas: pl.DataFrame) -> list[IdeaGroup]:
    """The sample is drawn from all of the ideas, so that of a pilot would not be the full run's."""
    return [] if len(deferred_ideas) else scored_groups(groups, attributed_ideas)


Rescorable = Annotated[list[IdeaGroup], _rescorable]


def _plan_float32_attributions(
    study: Study, calls: Calls, groups: Rescorable, attributed_ideas: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    return rescore_sample(study, calls, groups, with_expected_dtypes(calls, groups, attributed_ideas))


@table_asset(FLOAT32_ATTRIBUTIONS, plan=_plan_float32_attributions)
def float32_attributions(
    study: Study, calls: Calls, groups: Rescorable, attributed_ideas: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    return rescore_sample(study, calls, groups, attributed_ideas)


@table_asset(SHORTLIST_PAPERS)
def shortlist_papers(
    study: Study,
    calls: Calls,
    shortlist: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
    literature_sets: pl.DataFrame,
    ideas: pl.DataFrame,
    groups: Groups,
    attributed_ideas: pl.DataFrame,
    idea_sources: pl.DataFrame,
) -> pl.DataFrame:
    return papers_behind(
        study, calls, shortlist, ideas, literature_sets, paper_embeddings, groups, attributed_ideas, idea_sources
    )


@table_asset(VARIATION_CORRELATIONS)
def variation_correlations(source_variation: pl.DataFrame) -> pl.DataFrame:
    return correlate_variation(source_variation)


@table_asset(SHARE_REGRESSIONS)
def share_regressions(prompt_shares: pl.DataFrame) -> pl.DataFrame:
    return regress_shares(prompt_shares)


@table_asset(SOURCE_AGREEMENT)
def source_agreement(
    study: Study, idea_leaders: pl.DataFrame, leading_papers: pl.DataFrame, reported_sources: pl.DataFrame
) -> pl.DataFrame:
    return compare_reports(study.seed, idea_leaders, leading_papers, reported_sources)


@table_asset(TRACED_AGREEMENT)
def traced_agreement(
    study: Study, traced_ideas: pl.DataFrame, idea_sources: pl.DataFrame, reported_sources: pl.DataFrame
) -> pl.DataFrame:
    return compare_reports(study.seed, traced_ideas, strongest_sources(idea_sources), reported_sources)


@table_asset(POPULARITY_STEPS)
def popularity_steps(study: Study, idea_popularity: pl.DataFrame) -> pl.DataFrame:
    return follow_popularity(idea_popularity, study.seed, families(study))
