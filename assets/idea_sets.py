"""The assets of the subject `idea_sets`."""

from typing import Annotated

import polars as pl

from ..models.calls import Calls
from ..stages.idea_sets.cards.measures import (
    judge_impact,
    label_cards,
    measure_distances,
    measure_grounding,
    measure_similarity,
)
from ..stages.idea_sets.cards.writing import WrittenCard, describe_generators, usable_cards, with_stand_ins, write_cards
from ..stages.idea_sets.execution.executing import execute_cards, plan_execution
from ..stages.idea_sets.impact_checks import both_orders, check_impact
from ..stages.idea_sets.instances.building import (
    build_instances,
    instance_sources_table,
    instances_of,
    source_roles_table,
)
from ..stages.idea_sets.instances.leakage import cutoff_notes, require_unseen
from ..stages.idea_sets.leaderboard import compare_entries, rank_entries
from ..stages.idea_sets.taxonomy import measure_spread
from ..stages.idea_sets.utilities import measure_utilities
from ..studies.errors import IdeatraceError
from ..studies.schema import Study, required
from ..warehouse.tables.idea_sets import (
    CARD_DISTANCES,
    CARD_GENERATORS,
    CARD_GROUNDING,
    CARD_IMPACT,
    CARD_LABELS,
    CARD_SIMILARITY,
    CARD_WINS,
    CARDS,
    EXECUTIONS,
    IMPACT_CHECKS,
    INSTANCE_SOURCES,
    INSTANCES,
    LEADERBOARD,
    LEADERBOARD_DIFFERENCES,
    SET_UTILITIES,
    SOURCE_ROLES,
    TAXONOMY_SPREAD,
)
from .table_asset import table_asset


@table_asset(SOURCE_ROLES)
def source_roles(study: Study, calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame) -> pl.DataFrame:
    return source_roles_table(study, calls, papers, citations)


def _plan_instances(
    study: Study, calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame, source_roles: pl.DataFrame
) -> pl.DataFrame:
    """A source whose role is not yet known counts as kept, so later tables' counts are upper bounds."""
    rows, _, leaking = build_instances(study, calls, papers, citations, source_roles)
    if leaking:
        raise IdeatraceError(f"instances: {' '.join(leaking)}")
    return rows


@table_asset(INSTANCES, plan=_plan_instances)
def instances(
    study: Study, calls: Calls, papers: pl.DataFrame, citations: pl.DataFrame, source_roles: pl.DataFrame
) -> pl.DataFrame:
    """Names the instances that leak, and stays open to queries. The checks that block are on `instance_sources`."""
    rows, _, leaking = build_instances(study, calls, papers, citations, source_roles)
    calls.problems.extend(leaking)
    return rows


@table_asset(INSTANCE_SOURCES)
def instance_sources(
    study: Study, papers: pl.DataFrame, citations: pl.DataFrame, source_roles: pl.DataFrame, instances: pl.DataFrame
) -> pl.DataFrame:
    return instance_sources_table(study, papers, citations, source_roles, instances)


def _usable(cards: pl.DataFrame, instances: pl.DataFrame, instance_sources: pl.DataFrame) -> list[WrittenCard]:
    return usable_cards(cards, instances_of(instances, instance_sources, "test"))


UsableCards = Annotated[list[WrittenCard], _usable]


def _write(
    study: Study, calls: Calls, notes: list[str], instances: pl.DataFrame, sources: pl.DataFrame
) -> pl.DataFrame:
    assert study.idea_sets
    require_unseen(study.idea_sets.generators, instances)
    notes += cutoff_notes(study.idea_sets.generators, instances)
    return write_cards(study, calls, instances_of(instances, sources, "test"))


def _plan_cards(
    study: Study, calls: Calls, warnings: list[str], instances: pl.DataFrame, instance_sources: pl.DataFrame
) -> pl.DataFrame:
    return with_stand_ins(study, _write(study, calls, warnings, instances, instance_sources), calls.typical)


@table_asset(CARDS, plan=_plan_cards)
def cards(study: Study, calls: Calls, instances: pl.DataFrame, instance_sources: pl.DataFrame) -> pl.DataFrame:
    return _write(study, calls, calls.notes, instances, instance_sources)


@table_asset(CARD_GENERATORS)
def card_generators(study: Study) -> pl.DataFrame:
    return describe_generators(study)


@table_asset(CARD_IMPACT)
def card_impact(study: Study, calls: Calls, usable: UsableCards) -> pl.DataFrame:
    return judge_impact(study, calls, usable)


@table_asset(CARD_DISTANCES)
def card_distances(study: Study, calls: Calls, usable: UsableCards) -> pl.DataFrame:
    return measure_distances(study, calls, usable)


@table_asset(CARD_SIMILARITY)
def card_similarity(study: Study, calls: Calls, usable: UsableCards) -> pl.DataFrame:
    return measure_similarity(study, calls, usable)


@table_asset(CARD_GROUNDING)
def card_grounding(study: Study, calls: Calls, usable: UsableCards) -> pl.DataFrame:
    return measure_grounding(study, calls, usable)


@table_asset(CARD_LABELS)
def card_labels(
    study: Study, calls: Calls, cards: pl.DataFrame, instances: pl.DataFrame, instance_sources: pl.DataFrame
) -> pl.DataFrame:
    tested = instances_of(instances, instance_sources, "test")
    return label_cards(study, calls, usable_cards(cards, tested), tested)


@table_asset(CARD_WINS)
def card_wins(card_impact: pl.DataFrame) -> pl.DataFrame:
    return both_orders(card_impact).select(CARD_WINS.schema.names()).sort(CARD_WINS.key)


@table_asset(SET_UTILITIES)
def set_utilities(study: Study, card_scores: pl.DataFrame, card_distances: pl.DataFrame) -> pl.DataFrame:
    return measure_utilities(required(study.idea_sets), card_scores, card_distances)


@table_asset(LEADERBOARD)
def leaderboard(
    instances: pl.DataFrame, cards: pl.DataFrame, card_impact: pl.DataFrame, set_scores: pl.DataFrame
) -> pl.DataFrame:
    return rank_entries(instances, cards, card_impact, set_scores)


@table_asset(LEADERBOARD_DIFFERENCES)
def leaderboard_differences(set_scores: pl.DataFrame) -> pl.DataFrame:
    return compare_entries(set_scores)


@table_asset(IMPACT_CHECKS)
def impact_checks(cards: pl.DataFrame, card_impact: pl.DataFrame) -> pl.DataFrame:
    return check_impact(cards, card_impact)


@table_asset(TAXONOMY_SPREAD)
def taxonomy_spread(cards: pl.DataFrame, card_labels: pl.DataFrame) -> pl.DataFrame:
    return measure_spread(cards, card_labels)


def _plan_executions(
    study: Study,
    calls: Calls,
    warnings: list[str],
    instances: pl.DataFrame,
    instance_sources: pl.DataFrame,
    cards: pl.DataFrame,
) -> list[pl.DataFrame]:
    if runs := plan_execution(study, calls, instances, instance_sources, cards):
        warnings.append(runs.text)
    return []


@table_asset(EXECUTIONS, plan=_plan_executions)
def executions(
    study: Study, calls: Calls, instances: pl.DataFrame, instance_sources: pl.DataFrame, cards: pl.DataFrame
) -> pl.DataFrame:
    return execute_cards(study, calls, instances, instance_sources, cards)
