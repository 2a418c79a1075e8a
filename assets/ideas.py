"""The assets of the subject `ideas`."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from ..methods.statistics.topic_means import families
from ..models.asking import PLANNED
from ..models.calls import Calls
from ..models.embedding import embed, planned_embeddings
from ..stages.attribution import plan_steering
from ..stages.corpus import own_corpus
from ..stages.ideas.closest_papers import find_closest
from ..stages.ideas.generation import generate_ideas, generators_version, idea_vectors, idea_views, with_stand_ins
from ..stages.ideas.generator_checks import check_generators
from ..stages.ideas.importing import load_imports
from ..stages.ideas.pilot import places, without_deferred
from ..stages.ideas.set_papers import describe_papers
from ..stages.ideas.shortlist import choose_shortlist
from ..studies.schema import Study, required
from ..warehouse.rows import Rows
from ..warehouse.tables.ideas import (
    CLOSEST_PAPERS,
    GENERATOR_CHECKS,
    GENERATOR_FAMILIES,
    IDEA_EMBEDDINGS,
    IDEAS,
    IMPORTED_IDEAS,
    SET_PAPERS,
    SHORTLIST,
)
from .table_asset import table_asset


def _plan_ideas(
    study: Study,
    calls: Calls,
    warnings: list[str],
    papers: pl.DataFrame,
    literature_sets: pl.DataFrame,
    deferred_ideas: pl.DataFrame,
) -> pl.DataFrame:
    listed = generate_ideas(study, calls, papers, literature_sets, places(deferred_ideas))
    to_come = listed.filter(status=PLANNED)["generator"]
    warnings += [
        f"{code} was run on stand-ins for the replies to come. If its calls depend on what those say, so does the cost."
        for code in dict.fromkeys(one.code for one in study.generators if one.code and one.title in to_come)
    ]
    written = with_stand_ins(study, calls, listed)
    plan_steering(study, calls, papers, literature_sets, written)
    return pl.concat([written, without_deferred(load_imports(study.imports, papers).ideas, deferred_ideas)])


@table_asset(IDEAS, plan=_plan_ideas, data_version=generators_version)
def ideas(
    study: Study, calls: Calls, papers: pl.DataFrame, literature_sets: pl.DataFrame, deferred_ideas: pl.DataFrame
) -> pl.DataFrame:
    written = generate_ideas(study, calls, papers, literature_sets, places(deferred_ideas))
    return pl.concat([written, without_deferred(load_imports(study.imports, papers).ideas, deferred_ideas)])


@table_asset(IMPORTED_IDEAS)
def imported_ideas(study: Study, papers: pl.DataFrame, deferred_ideas: pl.DataFrame) -> pl.DataFrame:
    rows = load_imports(study.imports, papers)
    return rows.origins.join(without_deferred(rows.ideas, deferred_ideas), "idea_id", "semi", maintain_order="left")


def _plan_idea_embeddings(study: Study, calls: Calls, ideas: pl.DataFrame) -> pl.DataFrame:
    views = idea_views(ideas)
    return pl.concat(planned_embeddings(calls, embedder, views, read=False) for embedder in study.embedders)


@table_asset(IDEA_EMBEDDINGS, plan=_plan_idea_embeddings)
def idea_embeddings(study: Study, calls: Calls, ideas: pl.DataFrame) -> Iterator[pl.DataFrame]:
    views = idea_views(ideas)
    for embedder in study.embedders:
        yield from embed(calls, embedder, views)


def _plan_generator_checks(study: Study, warnings: list[str], papers: pl.DataFrame) -> pl.DataFrame:
    return check_generators(study, own_corpus(papers)["published"], warnings)


@table_asset(GENERATOR_CHECKS, plan=_plan_generator_checks)
def generator_checks(study: Study, notes: list[str], papers: Rows) -> pl.DataFrame:
    """In the first stage, so that `--until corpus` gives its warnings before anything is paid for."""
    return check_generators(study, own_corpus(papers.select(["published", "source"]))["published"], notes)


def _plan_shortlist(
    study: Study,
    calls: Calls,
    ideas: pl.DataFrame,
    papers: pl.DataFrame,
    literature_sets: pl.DataFrame,
    paper_embeddings: pl.DataFrame,
) -> pl.DataFrame:
    """Until every candidate is written and embedded, any of them may be listed."""
    usable = ideas.filter(status="ok")
    embedded = idea_vectors(replace(calls, estimates={}), required(study.embedder), usable, ["full"])
    if len(embedded) == usable.height and not paper_embeddings["embedding"].has_nulls():
        return choose_shortlist(study, calls, ideas, papers, literature_sets, paper_embeddings)
    return usable.select("idea_id", number=pl.int_range(1, pl.len() + 1))


@table_asset(SHORTLIST, plan=_plan_shortlist)
def shortlist(
    study: Study,
    calls: Calls,
    ideas: pl.DataFrame,
    papers: pl.DataFrame,
    literature_sets: pl.DataFrame,
    idea_embeddings: Rows,
    paper_embeddings: pl.DataFrame,
) -> pl.DataFrame:
    return choose_shortlist(study, calls, ideas, papers, literature_sets, paper_embeddings)


@table_asset(CLOSEST_PAPERS)
def closest_papers(
    study: Study, calls: Calls, shortlist: pl.DataFrame, ideas: pl.DataFrame, paper_embeddings: pl.DataFrame
) -> pl.DataFrame:
    return find_closest(study, calls, shortlist, ideas, paper_embeddings)


@table_asset(GENERATOR_FAMILIES)
def generator_families(study: Study) -> pl.DataFrame:
    return pl.DataFrame(list(families(study).items()), GENERATOR_FAMILIES.schema, orient="row")


@table_asset(SET_PAPERS)
def set_papers(study: Study, calls: Calls, papers: pl.DataFrame, literature_sets: pl.DataFrame) -> pl.DataFrame:
    return describe_papers(calls, study.embedder, papers, literature_sets)
