"""What follows from a table's declaration: its plan, budget, spend, stage, group and entry in the reference."""

import inspect
import json
import sys
from dataclasses import asdict, replace
from pathlib import Path

import dagster as dg
import duckdb
import pytest
from reference_pages import page

from fakes.lab import served_study
from fakes.whole_study import whole_study
from ideatrace import assets
from ideatrace.assets.graph import recipes
from ideatrace.orchestration.definitions import build_definitions
from ideatrace.report.elements.study_view import StudyView
from ideatrace.report.page.parts import parts_to_keep, sections
from ideatrace.stages.running.planning import plan
from ideatrace.studies.loading import load_study
from ideatrace.warehouse.recipe import wanted_tables
from ideatrace.warehouse.subjects import ANALYSIS, SUBJECTS

ROOT = Path(__file__).parents[2]
NEW_TABLE = """
import polars as pl

from ideatrace.models.calls import Calls
from ideatrace.models.embedding import fill_embeddings
from ideatrace.studies.schema import Study
from ideatrace.warehouse.declaration import Column, Table, known
from ideatrace.assets.table_asset import table_asset

SHOUTED_TITLES = Table(
    "shouted_titles",
    "One row per usable idea: the key of its title's embedding, in capitals.",
    (*known("idea_id"), Column("call_key", "VARCHAR", "The ledger's key.")),
    key=("idea_id",),
    subject="judging",
    tier="result",
    stage="judging",
    settings=("judging",),
    models=lambda study: [study.judging.judges[0].model_copy(update={"model": "openai/shouter", "price": None})],
    wanted=lambda study: study.judging is not None,
)


@table_asset(SHOUTED_TITLES)
def shouted_titles(study: Study, calls: Calls, ideas: pl.DataFrame) -> pl.DataFrame:
    [model], usable = SHOUTED_TITLES.models(study), ideas.filter(status="ok")
    keys = fill_embeddings(calls, model, usable["title"].str.to_uppercase().to_list())
    return usable.select("idea_id", call_key=pl.Series(keys))
"""


@pytest.fixture
def one_more_file(tmp_path, monkeypatch):
    (tmp_path / "added").mkdir()
    (tmp_path / "added" / "shouting.py").write_text(NEW_TABLE)
    monkeypatch.setattr(assets, "__path__", [*assets.__path__, str(tmp_path / "added")])
    recipes.cache_clear()
    yield
    recipes.cache_clear()
    sys.modules.pop("ideatrace.assets.shouting", None)


@pytest.mark.dagster
def test_a_new_table_that_pays_is_one_file(lab, server, one_more_file):
    free = {role: server.model(role, price={}) for role in ("writer", "judge")}
    study = served_study(server, embedder="none", generators=[free["writer"]], judging={"judges": [free["judge"]]})
    study |= {"retrieval": {"strategies": ["none"], "sets": 2}}
    refused = lab.command("run", lab.write(study | {"budget": 5}))
    assert "budget: cannot be kept without a `price` for openai/shouter" in refused.err and server.requests == []

    planned = {one.table: one.calls for one in plan(lab.home, load_study(lab.write(study)), recipes()).costs}
    assert planned["shouted_titles"] == 4
    lab.run(study, "--until", "attribution")
    assert (lab.states()["ideas"], lab.states()["shouted_titles"]) == ("fresh", "stale")
    lab.run(study)
    assert lab.value("select count(*) from shouted_titles") == 4
    assert lab.rows("select stage, calls from spend where model = 'openai/shouter'") == [("judging", 4)]

    graph = build_definitions(lab.home, lab.folder).resolve_asset_graph()
    asset, [recipe] = graph.get(dg.AssetKey("shouted_titles")), [r for r in recipes() if r.name == "shouted_titles"]
    assert (asset.group_name, asset.tags["tier"], asset.code_version) == ("judging", "result", recipe.code_version)
    assert "`shouted_titles`" in page("tables.md")


def test_a_table_stands_in_the_files_of_its_subject():
    assert {recipe.table.subject for recipe in recipes()} == set(SUBJECTS)
    for recipe in recipes():
        subject = recipe.table.subject
        if callable(recipe.make):
            assert Path(inspect.getfile(recipe.make)) == ROOT / "assets" / f"{subject}.py"
            assert f'"{recipe.name}",' in (ROOT / "warehouse" / "tables" / f"{subject}.py").read_text(encoding="utf-8")
        assert not (recipe.table.models and recipe.table.stage == ANALYSIS) or subject == "training", recipe.name


@pytest.mark.slow
@pytest.mark.dagster
@pytest.mark.no_report
def test_a_study_of_every_section_pays_only_for_what_was_declared_and_planned(lab, server, tiny_writer):
    study = load_study(lab.write(whole_study(lab.folder, server, tiny_writer)))
    planned = {(one.table, one.model): one.calls for one in plan(lab.home, study, recipes()).costs}
    assert server.requests == [] and lab.command("run", lab.folder / "study.yaml").code == 0
    assert lab.unbuilt() == [] and plan(lab.home, study, recipes()).costs == []

    paid = {(table, model): calls for table, model, calls in lab.rows("select table_name, model, calls from spend")}
    wanted = wanted_tables(recipes(), study)
    paying = [recipe.table for recipe in recipes() if recipe.table.models and wanted[recipe.name]]
    assert paid.pop(("executions", "coding agent")) and len(paid) > 30
    assert paid.keys() <= {(table.name, model.title) for table in paying for model in table.models(study) if model}
    for model in {model for _, model in paid}:
        made, listed = (sum(n for (_, one), n in calls.items() if one == model) for calls in (paid, planned))
        assert made <= listed, model

    with duckdb.connect(lab.home.warehouse, read_only=True) as warehouse:
        view, kept = StudyView(warehouse, study.name), parts_to_keep(warehouse, study.name, SUBJECTS)
        drawn = [block for section in sections(view) for block in section.blocks]
        view.kept = {name: {"report": part} for name, part in kept.items()}
        # Every subject's part of the report comes back from JSON as it was drawn.
        again = [replace(block, outdated=False) for section in sections(view) for block in section.blocks]
        assert json.dumps(list(map(asdict, again))) == json.dumps(list(map(asdict, drawn)))
