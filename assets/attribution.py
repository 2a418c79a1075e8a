"""The attribution stage."""

from collections.abc import Callable, Iterator

import polars as pl

from ..models.calls import Calls
from ..stages.attribution import attribute_ideas, token_rows
from ..stages.decoys import score_decoys
from ..stages.idea_groups import chosen_groups, scored_groups
from ..stages.precision import rescore_sample
from ..stages.reported_sources import report_sources
from ..stages.share_regression import describe_papers
from ..stages.shuffling import score_shuffled, write_shuffled
from ..studies.schema import Study
from ..warehouse.tables.trust import SHUFFLED_IDEAS, REPORTED_SOURCES, SHUFFLED_ATTRIBUTIONS, DECOY_ATTRIBUTIONS, FLOAT32_ATTRIBUTIONS, SET_PAPERS
from ..warehouse.tables.ideas import ATTRIBUTED_IDEAS, TOKEN_ATTRIBUTIONS
from .table_asset import table_asset

_SETTINGS = ("seed", "topics", "generators", "imports", "retrieval", "ideas", "attribution", "prompts")


def _attributes(study: Study) -> bool:
    return study.attribution is not None


def _sets(setting: str) -> Callable[[Study], bool]:
    return lambda study: bool(study.attribution and getattr(study.attribution, setting))


def _asks_for_sources(study: Study) -> bool:
    return _attributes(study) and any(generator.reports_sources for generator in study.generators)


@table_asset(ATTRIBUTED_IDEAS, "attribution", _SETTINGS, _attributes)
def attributed_ideas(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    literature_sets: pl.DataFrame,
    ideas: pl.DataFrame,
    imported_ideas: pl.DataFrame,
) -> pl.DataFrame:
    return attribute_ideas(calls, chosen_groups(study, calls, papers, literature_sets, ideas, imported_ideas))


@table_asset(TOKEN_ATTRIBUTIONS, "attribution")
def token_attributions(calls: Calls, ideas: pl.DataFrame, attributed_ideas: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return token_rows(calls, ideas, attributed_ideas)


# This table and the next call the generator, so they belong to the stage that needs its server.
@table_asset(SHUFFLED_IDEAS, "ideas", _SETTINGS, _sets("shuffled_ideas"))
def shuffled_ideas(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    literature_sets: pl.DataFrame,
    ideas: pl.DataFrame,
    imported_ideas: pl.DataFrame,
) -> pl.DataFrame:
    return write_shuffled(study, calls, chosen_groups(study, calls, papers, literature_sets, ideas, imported_ideas))


@table_asset(REPORTED_SOURCES, "ideas", _SETTINGS, _asks_for_sources)
def reported_sources(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    literature_sets: pl.DataFrame,
    ideas: pl.DataFrame,
    imported_ideas: pl.DataFrame,
) -> pl.DataFrame:
    return report_sources(study, calls, chosen_groups(study, calls, papers, literature_sets, ideas, imported_ideas))


@table_asset(SHUFFLED_ATTRIBUTIONS, "attribution", _SETTINGS, _sets("shuffles"))
def shuffled_attributions(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    literature_sets: pl.DataFrame,
    ideas: pl.DataFrame,
    imported_ideas: pl.DataFrame,
    attributed_ideas: pl.DataFrame,
    shuffled_ideas: pl.DataFrame,
) -> Iterator[pl.DataFrame]:
    groups = chosen_groups(study, calls, papers, literature_sets, ideas, imported_ideas)
    return score_shuffled(study, calls, scored_groups(groups, attributed_ideas), shuffled_ideas)


@table_asset(DECOY_ATTRIBUTIONS, "attribution", _SETTINGS, _sets("decoy"))
def decoy_attributions(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    literature_sets: pl.DataFrame,
    ideas: pl.DataFrame,
    imported_ideas: pl.DataFrame,
    attributed_ideas: pl.DataFrame,
) -> Iterator[pl.DataFrame]:
    assert study.attribution and study.attribution.decoy
    groups = chosen_groups(study, calls, papers, literature_sets, ideas, imported_ideas)
    return score_decoys(calls, scored_groups(groups, attributed_ideas), study.attribution.decoy)


@table_asset(FLOAT32_ATTRIBUTIONS, "attribution", _SETTINGS, _sets("rescore"))
def float32_attributions(
    study: Study,
    calls: Calls,
    papers: pl.DataFrame,
    literature_sets: pl.DataFrame,
    ideas: pl.DataFrame,
    imported_ideas: pl.DataFrame,
    attributed_ideas: pl.DataFrame,
) -> Iterator[pl.DataFrame]:
    groups = chosen_groups(study, calls, papers, literature_sets, ideas, imported_ideas)
    return rescore_sample(study, calls, scored_groups(groups, attributed_ideas), attributed_ideas)


@table_asset(SET_PAPERS, "ideas", ("embedder",), _attributes)
def set_papers(study: Study, calls: Calls, papers: pl.DataFrame, literature_sets: pl.DataFrame) -> pl.DataFrame:
    return describe_papers(calls, study.embedder, papers, literature_sets)


RECIPES = (
    attributed_ideas,
    token_attributions,
    shuffled_ideas,
    reported_sources,
    shuffled_attributions,
    decoy_attributions,
    float32_attributions,
    set_papers,
)
